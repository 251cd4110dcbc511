#include "lib/Api/Eager/Fragment.h"

#include "lib/Model/Formats/TensorProto.h"

#include <numeric>

namespace kiln::eager {
namespace {

/// The position of `item` among the first `count` of `items`, or else at the
/// end, where it is added.
template <typename T>
int positionOf(llvm::SmallVectorImpl<T> &items, T item, size_t count) {
  for (size_t i = 0; i < count; ++i)
    if (items[i] == item)
      return static_cast<int>(i);
  items.push_back(item);
  return static_cast<int>(items.size()) - 1;
}

void replaceAll(std::string &text, const std::string &from,
                const std::string &to) {
  for (size_t at = text.find(from); at != std::string::npos;
       at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
}

bool isTensor(proto::DataType type) {
  return type != proto::DT_VARIANT && type != proto::DT_RESOURCE;
}

} // namespace

void Fragment::runAlone(Executor &executor, Node &node,
                        llvm::ArrayRef<Input> inputs) {
  const model::DataTypes &types = node.kind->results.types;
  if (node.recipeSize && llvm::none_of(types, isTensor))
    return;
  Fragment fragment;
  fragment.addRecipes(inputs);
  fragment.add(node, inputs);
  fragment.fetch(node);
  fragment.run(executor);
}

void Fragment::addRecipes(llvm::ArrayRef<Input> inputs) {
  for (const Input &input : inputs) {
    if (input.type() != proto::DT_VARIANT ||
        llvm::is_contained(ops, input.node))
      continue;
    auto earlier = llvm::to_vector_of<Input, 4>(input.node->recipe);
    addRecipes(earlier);
    add(*input.node, earlier);
  }
}

Fragment::Source Fragment::sourceOf(const Input &input, size_t earlierFeeds) {
  for (size_t i = ops.size(); i--;)
    if (ops[i] == input.node)
      return {Source::Op, static_cast<int>(i), input.index};
  if (const Resource *resource = input.node->resource.get())
    return {Source::Handle, positionOf(handles, resource, handles.size())};
  return {Source::Feed, positionOf(feeds, &input.value(), earlierFeeds)};
}

void Fragment::add(const Node &node, llvm::ArrayRef<Input> inputs) {
  // Within one op no feed is shared, so `x + x` is the program of `x + y`.
  size_t earlierFeeds = feeds.size();
  for (const Input &input : inputs)
    sources.push_back(sourceOf(input, earlierFeeds));
  ops.push_back(&node);
}

/// Every program locks variables in the order of their names, so the arguments
/// must have the order of the real ones.
void Fragment::bindVariables() {
  for (const Resource *handle : handles) {
    ranks.push_back(handle->variable ? handle->rank() : 0);
    if (handle->variable)
      positionOf(variables, handle->variable.get(), variables.size());
  }
  std::ranges::sort(variables, {}, &runtime::Variable::name);
}

Key Fragment::key() const {
  Key key;
  key.add(ops.size());
  key.add(ops.back()->place);
  for (const Node *op : ops)
    key.add(op->kind->id);
  for (const Source &source : sources) {
    key.add(source.number * 4 + source.from);
    key.add(source.index);
  }
  for (auto [handle, rank] : llvm::zip(handles, ranks)) {
    key.add(handle->variable ? 0 : handle->id);
    key.add(llvm::find(variables, handle->variable.get()) - variables.begin());
    key.add(handle->dtype);
    key.add(rank);
  }
  for (const Fetch &fetch : fetched)
    key.add(fetch.op);
  return key;
}

/// The name of a random op also names its stream of numbers. As in TensorFlow,
/// ops share one if they have the same dtypes and seeds.
std::string Fragment::nameOfOp(size_t number) const {
  const OpKind &kind = *ops[number]->kind;
  std::string name = kind.type();
  if (kind.isRandom()) {
    const tf::OpDef &def = *tf::findOpDef(kind.type());
    for (const auto *args : {&def.inputs, &def.outputs})
      for (proto::DataType type : model::dataTypesOf(kind.node, *args))
        name += "." + std::to_string(type);
  }
  return name + (number + 1 == ops.size() ? "" : "_" + std::to_string(number));
}

proto::NodeDef Fragment::handleNode(size_t number) const {
  proto::NodeDef node = handles[number]->creator;
  runtime::Variable *variable = handles[number]->variable.get();
  if (!variable)
    return node;
  auto &attrs = *node.mutable_attr();
  node.set_name("variable_" + std::to_string(number));
  attrs["container"].set_s(std::string(runtime::kArgumentContainer));
  attrs["shared_name"].set_s(
      std::to_string(llvm::find(variables, variable) - variables.begin()));
  *attrs["shape"].mutable_shape() = formats::toProto(Shape(ranks[number], -1));
  return node;
}

std::shared_ptr<Program> Fragment::load(Executor &executor) const {
  proto::GraphDef graph;
  model::Request request{.targets = {nameOfOp(ops.size() - 1)}};
  for (auto [i, feed] : llvm::enumerate(feeds)) {
    proto::NodeDef &node = *graph.add_node();
    node.set_name("input_" + std::to_string(i));
    node.set_op("Placeholder");
    (*node.mutable_attr())["dtype"].set_type(formats::toProto(feed->dtype()));
    request.feeds.push_back({node.name(), feed->dtype()});
  }
  for (size_t i = 0; i < handles.size(); ++i)
    *graph.add_node() = handleNode(i);

  const Source *source = sources.begin();
  for (auto [i, op] : llvm::enumerate(ops)) {
    proto::NodeDef &node = *graph.add_node() = op->kind->node;
    node.set_name(nameOfOp(i));
    for (int left = std::reduce(op->kind->inputCounts.begin(),
                                op->kind->inputCounts.end());
         left; --left, ++source) {
      size_t first =
          source->from == Source::Feed
              ? 0
              : feeds.size() +
                    (source->from == Source::Op ? handles.size() : 0);
      node.add_input(
          graph.node(static_cast<int>(first) + source->number).name() + ":" +
          std::to_string(source->index));
    }
  }
  for (const auto &[node, op] : fetched)
    for (auto [i, type] : llvm::enumerate(node->results().types))
      if (isTensor(type))
        request.fetches.push_back(nameOfOp(op) + ":" + std::to_string(i));
  // A lone op meets many sizes, but a longer trace is usually a loop's.
  return executor.load(std::move(graph), std::move(request),
                       ops.size() == 1 ? ShapePolicy::Dynamic
                                       : ShapePolicy::Auto,
                       ops.back()->place);
}

Error Fragment::inUsersTerms(const Error &error) const {
  std::string message = error.what();
  for (auto [i, op] : llvm::enumerate(ops))
    replaceAll(message, "node '" + nameOfOp(i) + "'",
               "node '" + op->label + "'");
  for (auto [i, variable] : llvm::enumerate(variables))
    replaceAll(
        message,
        runtime::resourceName(runtime::kArgumentContainer, std::to_string(i)),
        variable->name());
  return {error.code(), message};
}

void Fragment::run(Executor &executor) {
  if (!handles.empty())
    bindVariables();
  std::vector<Tensor> results;
  try {
    results = executor.run(
        *executor.fragments.get(key(), [&] { return load(executor); }), feeds,
        variables);
  } catch (const Error &error) {
    throw inUsersTerms(error);
  }
  if (fetched.size() == 1 &&
      results.size() == fetched[0].node->results().types.size()) {
    fetched[0].node->values = std::move(results);
    return;
  }
  auto result = results.begin();
  for (const Fetch &fetch : fetched)
    for (proto::DataType type : fetch.node->results().types)
      fetch.node->values.push_back(isTensor(type) ? std::move(*result++)
                                                  : Tensor());
}

} // namespace kiln::eager
