#include "lib/Api/Eager/ControlFlowGradients.h"

#include "lib/Api/Eager/ControlFlow.h"
#include "lib/Api/Eager/Reverse.h"
#include "lib/Api/Eager/ThreadState.h"
#include "lib/Api/Gradients/Integers.h"

namespace kiln::eager {
namespace {

/// The output of a branch that has a tensor of one side, if that side has run.
Output keep(const Forward &forward, size_t side, const Output &tensor) {
  Trace &own = *forward.step().bodies[side],
        &other = *forward.step().bodies[1 - side];
  Port port = Trace::portOf(tensor);
  for (auto [i, result] : llvm::enumerate(own.results))
    if (result.step == port.step && result.index == port.index)
      return forward.output(i);
  Shape sizes = forward.sizesToKeep(tensor);
  own.results.push_back(port);
  other.results.push_back(Trace::portOf(other.extend([&] {
    return zerosOf(Ops(*other.context), *tensor.dtype(), sizes, 1);
  })));
  Output output =
      addOutput(forward.trace, forward.number, dataTypeOf(tensor), sizes);
  recordControlFlow({output});
  return output;
}

} // namespace

Output Forward::zerosFor(const Output &source, const Output &like) const {
  Ops ops(*trace.context);
  if (dataTypeOf(source) != proto::DT_VARIANT)
    return ops.Fill(gradients::shapeOf(source).vector(ops),
                    ops.Const(Tensor(*like.dtype(), {})));
  auto build = [&] {
    return ops.ZerosLike(ops.EnsureShape(
        ops.TensorListStack(source, -1, *like.dtype()),
        Reverse::seedFor(source, *like.dtype(), like.shape()).shape));
  };
  Trace *owner = Trace::of(source);
  return owner && owner->isBeingReversed ? owner->extend(build) : build();
}

Shape Forward::sizesToKeep(const Output &tensor) const {
  PartialShape shape = tensor.shape();
  if (!tensor.dtype() || !shape.sizes())
    throw Error(Code::Unimplemented,
                "it needs '" + tensor.name() + "', which is " +
                    (tensor.dtype() ? "of unknown rank; use EnsureShape"
                                    : "not a tensor of values"));
  return *shape.sizes();
}

SlicedGradients branchGradients(const Forward &forward) {
  std::vector<Reverse::Seed> seeds;
  Outputs upstream;
  for (auto [i, gradient] : llvm::enumerate(forward.upstream)) {
    seeds.emplace_back();
    if (gradient) {
      seeds.back() = Reverse::seedFor(forward.output(i), *gradient->dtype(),
                                      gradient->shape());
      upstream.push_back(*gradient);
    }
  }
  std::span<const Output> inputs = forward.inputs.subspan(1);
  std::vector<Reverse> reverses;
  std::array arguments{upstream, upstream};
  // For each side and input, the position of its gradient there.
  std::array<std::vector<std::optional<size_t>>, 2> positions;
  std::vector<std::optional<Output>> like(inputs.size());
  for (size_t side : {0, 1}) {
    Trace &body = *forward.step().bodies[side];
    Outputs sources;
    for (auto [i, argument] :
         llvm::enumerate(argumentsOf(body, inputs.size()))) {
      positions[side].emplace_back();
      if (argument && forward.wanted[1 + i]) {
        positions[side].back() = sources.size();
        sources.push_back(*argument);
      }
    }
    const Reverse &reverse = reverses.emplace_back(body, seeds, sources);
    for (auto [position, model] : llvm::zip(positions[side], like))
      if (position && reverse.recorded[*position])
        model = reverse.recorded[*position]->values;
      else
        position.reset();
    for (const Output &residual : reverse.residuals) {
      std::optional<size_t> argument = argumentOf(residual);
      arguments[side].push_back(!Trace::of(residual) ? residual
                                : argument ? inputs[*argument]
                                           : keep(forward, side, residual));
    }
  }

  auto through = [&](size_t side) {
    return [&, side] {
      SlicedGradients found = reverses[side].apply(arguments[side]);
      Outputs results;
      for (auto [input, position, model] :
           llvm::zip(inputs, positions[side], like))
        if (model)
          results.push_back(position ? found[*position]->dense(input)
                                     : forward.zerosFor(input, *model));
      return results;
    };
  };
  Outputs results = cond(forward.inputs[0], through(0), through(1));
  SlicedGradients gradients(1);
  auto next = results.begin();
  for (const std::optional<Output> &model : like)
    gradients.push_back(model ? std::optional(SlicedGradient{*next++})
                              : std::nullopt);
  return gradients;
}

BackwardFunction controlFlowBackward(const Output &first) {
  return [first](std::span<const Output> inputs, const Gradients &upstream,
                 const std::vector<bool> &wanted) {
    Forward forward{*Trace::of(first), Trace::portOf(first).step, inputs,
                    Gradients(first.index()), wanted};
    llvm::append_range(forward.upstream, upstream);
    forward.upstream.resize(first.operation().numOutputs());
    try {
      return forward.step().isLoop() ? loopGradients(forward)
                                     : branchGradients(forward);
    } catch (const Error &error) {
      throw Error(error.code(), "the gradient of '" + first.operation().name() +
                                    "' (" + first.operation().type() +
                                    "): " + error.what());
    }
  };
}

void recordControlFlow(const Outputs &outputs) {
  if (outputs.empty())
    return;
  // A gradient may add outputs to a step while it records a part of its trace.
  Trace &trace = *Trace::of(outputs.front());
  const Recorders *recorders = &thisThread();
  while (recorders && recorders->trace != &trace)
    recorders = recorders->enclosing;
  if (!recorders || recorders->tapes.empty())
    return;
  Outputs inputs;
  for (Port input : trace.steps[Trace::portOf(outputs.front()).step].inputs)
    inputs.push_back(trace.outsideOf(input));
  for (const std::shared_ptr<Tape> &tape : recorders->tapes)
    if (tape->isRecording())
      tape->record(inputs, outputs, controlFlowBackward(outputs.front()));
}

} // namespace kiln::eager
