#include "lib/Api/Keras/Call.h"
#include "lib/Api/Keras/Tensors.h"

namespace kiln::keras {
namespace {

/// The conjunction of the masks that are added to it.
struct Mask {
  void add(const Output &more) {
    all = all ? *all & cast(more, DType::Bool) : cast(more, DType::Bool);
  }
  std::optional<Output> all;
};

/// How far each of the query's steps lies after each of the key's.
Output distances(const Output &query, const Output &key) {
  Ops ops(query);
  auto steps = [&](const Output &x) {
    return ops.Range(0, sizesOf(x).at(1), 1);
  };
  return ops.ExpandDims(ops.ExpandDims(steps(query), 1) - steps(key), 0);
}

/// With `zeroes`, a row that is masked whole gives zeros and not a mean.
Output weigh(const Output &scores, const Shape &axes, const Mask &mask,
             bool zeroes) {
  if (!mask.all)
    return softmax(scores, axes);
  Output weights = softmax(
      where(*mask.all, scores, scores.dtype() == DType::Float16 ? -3e4 : -1e9),
      axes);
  return zeroes ? where(*mask.all, weights, 0) : weights;
}

Output dropped(const Call &call, const Output &weights) {
  return call.training ? dropout(weights, call.config["dropout"].number(0),
                                 sizesOf(weights))
                       : weights;
}

Value withScores(const Call &call, const Value &result, const Output &weights) {
  return call.keyword("return_attention_scores").constant.flag()
             ? Value({result, weights})
             : result;
}

/// Subscripts for `count` axes. Capitals are kept for axes with other roles.
std::string letters(int64_t count) {
  constexpr std::string_view kAll = "abcdefghijklm";
  if (count < 0 || count > std::ssize(kAll))
    throw Error(Code::InvalidArgument, "its inputs have an unusable rank");
  return std::string(kAll.substr(0, count));
}

/// The subscripts of a query, a key and their scores, without the features.
struct Axes {
  Axes(const Call &call, const Output &given)
      : query(letters(rankOf(given) - 1)), key(query) {
    Config chosen = call.config["attention_axes"];
    Shape attended = chosen ? axesOf(given, chosen.integers()) : Shape();
    std::string own, other;
    for (auto [axis, letter] : llvm::enumerate(query))
      if (chosen ? llvm::is_contained(attended, axis) : axis > 0) {
        own += letter;
        other += key[axis] = static_cast<char>(letter + 13);
        softmax.push_back(-std::ssize(own));
      } else {
        scores += letter;
      }
    scores += "N" + own + other;
  }

  std::string query, key, scores;
  Shape softmax;
};

Mask maskOfHeads(const Call &call, const Value &query, const Value &value,
                 const Value &key, const Axes &axes) {
  const Ops &ops = call.ops;
  Mask mask;
  auto add = [&](const Value &input, const char *name, int axis) {
    std::optional<Output> given = call.keyword(name).tensor;
    if (given || input.mask)
      mask.add(ops.ExpandDims(given ? *given : *input.mask, axis));
  };
  add(query, "query_mask", -1);
  add(value, "value_mask", -2);
  add(key, "key_mask", -2);
  if (call.keyword("use_causal_mask").constant.flag())
    mask.add(distances(*query.tensor, *value.tensor) >= 0);
  if (Config window = call.config["sliding_window"])
    mask.add(ops.Abs(distances(*query.tensor, *value.tensor)) <
             window.integer());
  if (Value given = call.argument(call.isKeras3() ? 6 : 3, {"attention_mask"});
      !given.isNull())
    mask.add(given.tensor ? *given.tensor : ops.Const(given.constant.tensor()));
  while (mask.all && rankOf(*mask.all) < std::ssize(axes.scores))
    mask.all = ops.ExpandDims(*mask.all, -2 * std::ssize(axes.softmax) - 1);
  return mask;
}

/// With fewer heads for the keys than for the queries, it is grouped.
Value multiHead(Call &call) {
  const Ops &ops = call.ops;
  Value query = call.argument(0, {"query"}),
        value = call.argument(1, {"value"}), key = call.argument(2, {"key"});
  if (!query.tensor || !value.tensor)
    throw Error(Code::InvalidArgument, "it needs a query and a value");
  if (!key.tensor)
    key = *value.tensor;
  // Keras takes the masks off the tensors themselves.
  if (call.isSince3(8))
    for (const Value &input : {query, value, key})
      if (input.mask)
        call.run.unmasked.push_back(*input.tensor);
  Axes axes(call, *query.tensor);
  auto heads = [&](const Value &x, const char *place) {
    return call.biased(ops.Einsum({*x.tensor, call.weight("kernel", place)},
                                  axes.query + "F,FNH->" + axes.query + "NH"),
                       place);
  };
  Output q = heads(query, "query_dense"), k = heads(key, "key_dense"),
         v = heads(value, "value_dense");
  int64_t shared = knownSize(q, -2) / std::max<int64_t>(knownSize(k, -2), 1);
  k = repeat(k, shared, -2), v = repeat(v, shared, -2);

  Output scores =
      ops.Einsum({q * (1 / std::sqrt(knownSize(q, -1))), k},
                 axes.query + "NH," + axes.key + "NH->" + axes.scores);
  // Keras 3 has a fused form, which leaves such rows as Keras 2 does.
  bool isFused = call.config["dropout"].number(0) == 0 &&
                 axes.query.size() == 2 &&
                 !call.keyword("return_attention_scores").constant.flag();
  Output weights =
      weigh(scores, axes.softmax, maskOfHeads(call, query, value, key, axes),
            call.isSince3(10) && !isFused);
  Output mixed =
      ops.Einsum({dropped(call, weights), v},
                 axes.scores + "," + axes.key + "NH->" + axes.query + "NH");
  if (call.declared("kernel", "gate_dense"))
    mixed = mixed * ops.Sigmoid(heads(query, "gate_dense"));

  Output kernel = call.weight("kernel", "output_dense");
  std::string features =
      std::string("UVWXYZ").substr(0, std::max<int64_t>(rankOf(kernel) - 2, 0));
  Output result = ops.Einsum({mixed, kernel}, axes.query + "NH,NH" + features +
                                                  "->" + axes.query + features);
  return withScores(call, {call.biased(result, "output_dense"), query.mask},
                    weights);
}

void declareHeads(Declaration &layer) {
  for (std::string part : {"query", "key", "gate", "value", "output"})
    if (part != "gate" || layer.config["use_gate"].flag()) {
      layer.weight("kernel", part + "_dense");
      layer.bias(part + "_dense");
    }
}

Output pairSums(const Output &query, const Output &key) {
  Ops ops(query);
  return ops.ExpandDims(query, -2) + ops.ExpandDims(key, -3);
}

Output scaled(const Call &call, const Output &x) {
  std::optional<Output> scale = call.findWeight("scale");
  return scale ? x * *scale : x;
}

Output luongScores(const Call &call, const Output &query, const Output &key) {
  const Ops &ops = call.ops;
  if (std::optional<Output> weight = call.findWeight("concat_score_weight"))
    return *weight * ops.Sum(ops.Tanh(scaled(call, pairSums(query, key))), -1);
  return scaled(call, ops.BatchMatMulV2(query, key, {.adj_y = true}));
}

Output additiveScores(const Call &call, const Output &query,
                      const Output &key) {
  return call.ops.Sum(scaled(call, call.ops.Tanh(pairSums(query, key))), -1);
}

template <auto kScores> Value singleHead(Call &call) {
  std::vector<Value> inputs = call.inputs(2);
  const Value &query = inputs[0], &value = inputs[1];
  Mask mask;
  if (value.mask)
    mask.add(call.ops.ExpandDims(*value.mask, -2));
  if (call.config["causal"].flag() ||
      call.keyword("use_causal_mask").constant.flag())
    mask.add(distances(*query.tensor, *value.tensor) >= 0);
  Output weights =
      dropped(call, weigh(kScores(call, *query.tensor, *inputs.back().tensor),
                          {-1}, mask, call.isSince3(16)));
  Output result = matmul(weights, *value.tensor);
  if (query.mask)
    result = where(spread(*query.mask, result), result, 0);
  return withScores(call, {result, query.mask}, weights);
}

void declareSingleHead(Declaration &layer) {
  if (layer.config["use_scale"].flag())
    layer.weight("scale");
  if (layer.config["score_mode"].text("dot") == "concat")
    layer.weight("concat_score_weight");
}

} // namespace

void addAttentionLayers(Kinds &kinds) {
  kinds["MultiHeadAttention"] =
      kinds["GroupedQueryAttention"] = {multiHead, declareHeads};
  kinds["Attention"] = {singleHead<luongScores>, declareSingleHead};
  kinds["AdditiveAttention"] = {singleHead<additiveScores>, declareSingleHead};
}

} // namespace kiln::keras
