#include "lib/Api/Eager/Reverse.h"

#include "lib/Api/Eager/ControlFlowGradients.h"
#include "lib/Api/Eager/CustomGradient.h"
#include "lib/Api/Eager/Replay.h"
#include "lib/Model/Formats/TensorProto.h"

#include "llvm/Support/SaveAndRestore.h"

namespace kiln::eager {
namespace {

/// Puts the steps of a finished trace on a tape, as if it had watched them.
void recordSteps(Trace &trace, Tape &tape, bool isInLoop) {
  for (int number : llvm::seq(static_cast<int>(trace.steps.size()))) {
    const Step &step = trace.steps[number];
    if (!step.isOp() ||
        llvm::none_of(step.kind->results.types, isDifferentiable))
      continue;
    Outputs inputs;
    for (Port input : step.inputs)
      inputs.push_back(trace.tensorAt(input));
    Operation op = trace.operationAt(number);
    Outputs outputs = outputsOf(op);
    tape.record(inputs, outputs,
                step.gradient ? backwardOf(step.gradient, outputs)
                : !step.bodies.empty()
                    ? controlFlowBackward(outputs.front())
                    : backwardOf(op, {step.kind, &step.kind->attrs}, isInLoop));
  }
}

} // namespace

Reverse::Reverse(Trace &forward, const std::vector<Seed> &seeds,
                 const Outputs &sources, bool isInLoop) {
  Tape tape({.watchVariables = false});
  for (const Output &source : sources)
    tape.watch(source);
  recordSteps(forward, tape, isInLoop);
  std::vector<Trace::Parameter> parameters;
  Outputs targets;
  for (auto [seed, result] : llvm::zip(seeds, forward.results))
    if (seed) {
      parameters.push_back(*seed);
      targets.push_back(forward.tensorAt(result));
    }
  llvm::SaveAndRestore reversing(forward.isBeingReversed, true);
  Captures captures;
  trace = forward.ofPart(captures, parameters, [&](const Outputs &upstream) {
    recorded =
        tape.gradient(targets, {upstream.begin(), upstream.end()}, sources);
    return flatten(recorded);
  });
  residuals = std::move(captures.tensors);
}

Trace::Parameter Reverse::seedFor(const Output &tensor, DType dtype,
                                  const PartialShape &gradient) {
  std::optional<Shape> sizes = gradient.sizes();
  if (sizes && !sizes->empty())
    sizes->front() = -1;
  return {"upstream", formats::toProto(dtype),
          tensor.dtype() ? tensor.shape()
          : sizes        ? PartialShape(*sizes)
                         : gradient};
}

SlicedGradients Reverse::apply(const Outputs &arguments) const {
  return unflatten(recorded, replay(*trace, arguments));
}

Outputs flatten(const SlicedGradients &gradients) {
  Outputs tensors;
  for (const std::optional<SlicedGradient> &gradient : gradients) {
    if (gradient)
      tensors.push_back(gradient->values);
    if (gradient && gradient->rows)
      tensors.push_back(*gradient->rows);
  }
  return tensors;
}

SlicedGradients unflatten(const SlicedGradients &like,
                          llvm::ArrayRef<Output> tensors) {
  SlicedGradients gradients(like.size());
  for (auto [gradient, model] : llvm::zip(gradients, like)) {
    if (model)
      gradient = {tensors.consume_front()};
    if (model && model->rows)
      gradient->rows = tensors.consume_front();
  }
  return gradients;
}

std::vector<std::optional<Output>> argumentsOf(Trace &trace, size_t count) {
  std::vector<std::optional<Output>> arguments(count);
  for (auto [number, step] : llvm::enumerate(trace.steps))
    if (step.argument)
      arguments[*step.argument] = trace.tensorAt({static_cast<int>(number), 0});
  return arguments;
}

std::optional<size_t> argumentOf(const Output &tensor) {
  Trace *trace = Trace::of(tensor);
  return trace ? trace->steps[Trace::portOf(tensor).step].argument
               : std::nullopt;
}

} // namespace kiln::eager
