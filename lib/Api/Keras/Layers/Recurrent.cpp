#include "lib/Api/Keras/Cells.h"
#include "lib/Api/Keras/Tensors.h"
#include "lib/Api/Keras/Windows.h"

namespace kiln::keras {
namespace {

/// Steps through `steps`, whose first axis is time, as is that of `mask`. It
/// gives the last output, or them all.
Output iterate(const Cell &cell, const Output &steps,
               const std::optional<Output> &mask, bool zeroesMasked,
               bool keepsAll, Outputs &states) {
  Ops ops(steps);
  DType dtype = *steps.dtype();
  Output count = sizesOf(steps)[0], blank = cell.zeros[cell.likeOutput];
  Shape stepSizes = knownSizes(steps), outputSizes = knownSizes(blank);
  stepSizes.erase(stepSizes.begin());
  Output inputs = ops.TensorListFromTensor(steps, stepSizes);
  std::optional<Output> spreadMask =
      mask ? std::optional(spread(*mask, steps)) : std::nullopt;

  enum { kTime, kOutput, kFirstState };
  Outputs carried{size(steps, 0), blank};
  llvm::append_range(carried, states);
  if (keepsAll)
    carried.push_back(ops.TensorListReserve(outputSizes, count, dtype));
  auto statesIn = [&](const Outputs &values) {
    return Outputs(values.begin() + kFirstState, values.end() - keepsAll);
  };
  auto body = [&](const Outputs &before) {
    const Output &time = before[kTime];
    Outputs next = statesIn(before);
    Output x = ops.EnsureShape(
        ops.TensorListGetItem(inputs, time, stepSizes, dtype), stepSizes);
    Output output = cell.step(x, next);
    if (mask) {
      Output counts = (*spreadMask)[time];
      output = zeroesMasked ? where(counts, output, 0)
                            : ops.SelectV2(counts, output, before[kOutput]);
      for (auto [state, old] : llvm::zip(next, statesIn(before)))
        state = ops.SelectV2(counts, state, old);
    }
    next.insert(next.begin(), {time + 1, output});
    if (keepsAll)
      next.push_back(ops.TensorListSetItem(before.back(), time, output));
    return next;
  };
  carried =
      whileLoop([&](const Outputs &values) { return values[kTime] < count; },
                body, carried);

  for (auto [state, last, zeros] :
       llvm::zip(states, statesIn(carried), cell.zeros))
    state = ops.EnsureShape(last, zeros.shape());
  if (!keepsAll)
    return ops.EnsureShape(carried[kOutput], outputSizes);
  Output all = ops.TensorListStack(carried.back(), outputSizes, dtype);
  outputSizes.insert(outputSizes.begin(), knownSizes(steps)[0]);
  return ops.EnsureShape(all, outputSizes);
}

/// From Keras 3.16, these layers use a mask but do not pass it on.
std::optional<Output> maskAfter(const Call &call) {
  return call.isSince3(16) ? std::nullopt : call.mask();
}

/// They follow the sequence in Keras 2's list of inputs.
Outputs initialStates(const Call &call) {
  std::vector<Value> inputs = call.inputs(1);
  return inputs.size() > 1 ? Value({inputs.begin() + 1, inputs.end()}).tensors()
                           : call.argument(1, {"initial_state"}).tensors();
}

/// `Bidirectional` overrides the config with the two keywords read here.
Value recurrent(Call &call) {
  const Config &config = call.config;
  Layout layout(config);
  int64_t timeAxis = config["time_major"].flag() ? 0 : 1;
  Output steps = moveAxis(layout.enter(call.floats(), 2), timeAxis, 0);
  std::optional<Output> mask = call.mask();
  if (mask)
    mask = moveAxis(*mask, timeAxis, 0);
  if ((call.keyword("go_backwards").constant || config["go_backwards"])
          .flag()) {
    steps = call.ops.ReverseV2(steps, {0});
    if (mask)
      mask = call.ops.ReverseV2(*mask, {0});
  }

  Cell cell = makeCell(call, steps[0]);
  Outputs states = cell.zeros, given = initialStates(call);
  if (!given.empty() && given.size() != states.size())
    throw Error(Code::InvalidArgument, "it needs " +
                                           std::to_string(states.size()) +
                                           " initial states");
  std::vector<Variable> kept;
  for (auto [number, state] : llvm::enumerate(states)) {
    if (config["stateful"].flag()) {
      if (!state.shape().isStatic())
        throw Error(Code::InvalidArgument,
                    "a stateful layer needs a batch of known size");
      kept.push_back(call.run.stateOf(call.layer, number, call.dtype(),
                                      knownSizes(state)));
      state = kept.back().read();
    }
    if (!given.empty())
      state = cast(layout.enter(given[number]), call.dtype());
  }

  bool keepsAll = config["return_sequences"].flag();
  Config zeroes = call.keyword("zero_output_for_mask").constant ||
                  config["zero_output_for_mask"];
  states = call.run.asOneCall(steps, [&] {
    Outputs results = states;
    results.push_back(
        iterate(cell, steps, mask, zeroes.flag(), keepsAll, results));
    return results;
  });
  Output output = states.back();
  states.pop_back();
  for (auto [variable, state] : llvm::zip(kept, states))
    output =
        call.ops.withControlInputs({variable.assignOp(state)}).Identity(output);

  std::vector<Value> results{
      keepsAll ? Value(layout.leave(moveAxis(output, 0, timeAxis), 2),
                       maskAfter(call))
               : Value(layout.leave(output))};
  if (!config["return_state"].flag())
    return results.front();
  for (const Output &state : states)
    results.emplace_back(layout.leave(state));
  return results;
}

Value flag(bool value) {
  static const llvm::json::Value yes = true, no = false;
  return Value(Config(value ? yes : no));
}

Value bidirectional(Call &call) {
  const Layer &forward = *call.layer.child("forward_layer"),
              &backward = *call.layer.child("backward_layer");
  bool keepsAll = forward.config["return_sequences"].flag();
  Outputs states = initialStates(call);
  auto run = [&](const Layer &layer, auto first, auto last, Keywords keywords) {
    keywords["initial_state"] = std::vector<Value>(first, last);
    keywords["zero_output_for_mask"] = flag(keepsAll);
    return call.apply(layer, call.inputs(1).front(), std::move(keywords))
        .tensors();
  };
  auto middle = states.begin() + std::ssize(states) / 2;
  Keywords reversed;
  if (!call.config["backward_layer"])
    reversed["go_backwards"] = flag(!forward.config["go_backwards"].flag());
  Outputs ahead = run(forward, states.begin(), middle, {}),
          back = run(backward, middle, states.end(), reversed);

  Output a = ahead.at(0), b = back.at(0);
  if (keepsAll)
    b = call.ops.ReverseV2(b, {forward.config["time_major"].flag() ? 0 : 1});
  std::string mode = call.config["merge_mode"].text("none");
  Outputs merged = mode == "concat" ? Outputs{call.ops.ConcatV2({a, b}, -1)}
                   : mode == "sum"  ? Outputs{a + b}
                   : mode == "ave"  ? Outputs{(a + b) / 2}
                   : mode == "mul"  ? Outputs{a * b}
                   : mode == "none"
                       ? Outputs{a, b}
                       : throw call.config["merge_mode"].unsupported();
  std::vector<Value> results;
  for (const Output &output : merged)
    results.emplace_back(output, keepsAll ? maskAfter(call) : std::nullopt);
  results.insert(results.end(), ahead.begin() + 1, ahead.end());
  results.insert(results.end(), back.begin() + 1, back.end());
  return results.size() == 1 ? results.front() : Value(results);
}

/// The steps become part of the batch.
Value timeDistributed(Call &call) {
  Outputs outer = sizesOf(call.input());
  axisOf(call.input(), 1);
  outer.erase(outer.begin() + 2, outer.end());
  auto replaceFront = [](const Output &x, int64_t count, Outputs front) {
    axisOf(x, count - 1);
    llvm::append_range(front, llvm::drop_begin(sizesOf(x), count));
    return reshape(x, front);
  };
  auto join = [&](const Output &x) {
    return replaceFront(x, 2, {outer[0] * outer[1]});
  };
  Value input = call.argument(0, {"inputs"});
  input.forEachLeaf([&](Value &leaf) {
    leaf = {join(*leaf.tensor),
            leaf.mask ? std::optional(join(*leaf.mask)) : std::nullopt};
  });
  Value result = call.apply(*call.layer.child("layer"), input);
  result.forEachLeaf([&](Value &leaf) {
    std::optional<Output> mask = maskAfter(call);
    // Keras 2 takes the inner layer's, or else reduces the input's to the
    // steps.
    if (!call.isKeras3() && leaf.mask)
      mask = replaceFront(*leaf.mask, 1, outer);
    else if (!call.isKeras3())
      while (mask && rankOf(*mask) > 2)
        mask = call.ops.Any(*mask, -1);
    leaf = {replaceFront(*leaf.tensor, 1, outer), mask};
  });
  return result;
}

Value onlyInRnn(Call &) {
  throw Error(Code::Unimplemented, "a cell runs only inside an RNN layer");
}

} // namespace

void addRecurrentLayers(Kinds &kinds) {
  Kind withCell{recurrent,
                [](Declaration &layer) { declareCell(layer, "cell"); }};
  for (std::string name : {"SimpleRNN", "GRU", "LSTM"}) {
    kinds[name] = withCell;
    kinds[name + "Cell"] = {onlyInRnn,
                            [](Declaration &layer) { declareCell(layer, ""); }};
  }
  kinds["ConvLSTM1D"] = kinds["ConvLSTM2D"] = kinds["ConvLSTM3D"] = withCell;
  kinds["RNN"] = {recurrent, [](Declaration &layer) {
                    layer.child(layer.config["cell"], "cell");
                  }};
  kinds["StackedRNNCells"] = {onlyInRnn, [](Declaration &layer) {
                                layer.children(layer.config["cells"], "cells");
                              }};
  kinds["Bidirectional"] = {
      bidirectional, [](Declaration &layer) {
        layer.child(layer.config["layer"], "forward_layer");
        layer.child(layer.config["backward_layer"] || layer.config["layer"],
                    "backward_layer");
      }};
  kinds["TimeDistributed"] = {timeDistributed, [](Declaration &layer) {
                                layer.child(layer.config["layer"], "layer");
                              }};
}

} // namespace kiln::keras
