#include "lib/Api/Eager/Replay.h"

#include "lib/Api/Eager/ControlFlow.h"
#include "lib/Api/Eager/CustomGradient.h"
#include "lib/Api/Eager/ThreadState.h"

namespace kiln::eager {
namespace {

Outputs replaySteps(const Trace &trace, const Outputs *arguments,
                    llvm::ArrayRef<Port> roots, bool effects,
                    StepValues *known = nullptr);

Outputs replayControlFlow(const Step &step, const Outputs &inputs,
                          bool effects) {
  auto call = [&](const Trace &body, const Outputs &arguments) {
    return replaySteps(body, &arguments, body.results, effects);
  };
  const Trace &first = *step.bodies[0], &second = *step.bodies[1];
  if (step.kind->type() == "If") {
    Outputs arguments(inputs.begin() + 1, inputs.end());
    return cond(
        inputs[0], [&] { return call(first, arguments); },
        [&] { return call(second, arguments); });
  }
  auto count = static_cast<ptrdiff_t>(step.numValues());
  auto withCaptures = [&](Outputs values) {
    values.insert(values.end(), inputs.begin() + count, inputs.end());
    return values;
  };
  return loop({.test =
                   [&](const Outputs &values) {
                     return call(first, withCaptures(values)).front();
                   },
               .body =
                   [&](const Outputs &values) {
                     return call(second, withCaptures(values));
                   },
               .kept = step.kept,
               .placeholder =
                   [&](size_t kept) {
                     int index = static_cast<int>(count + 1 + kept);
                     return zerosOf(Ops(*first.context),
                                    *dtypeFromNumber(step.type(index)),
                                    *step.shapes[index].sizes(), 0);
                   }},
              {inputs.begin(), inputs.begin() + count});
}

/// Run eagerly, a branch or a loop leaves on a tape only the ops that it has
/// reached. Traced, it gives its other inputs zeros, so this does too.
Outputs connect(Outputs results, Outputs inputs) {
  if (thisThread().trace || !isOnTape(inputs))
    return results;
  Outputs copies;
  for (Output &result : results)
    if (RecorderScope unrecorded(nullptr);
        result.dtype() && isDifferentiable(dataTypeOf(result))) {
      inputs.push_back(result);
      result = copies.emplace_back(Ops(result).Identity(result));
    }
  recordOnTapes(inputs, copies,
                [](std::span<const Output> inputs, const Gradients &upstream,
                   const std::vector<bool> &wanted) {
                  Gradients gradients(inputs.size() - upstream.size());
                  for (auto [gradient, input, isWanted] :
                       llvm::zip(gradients, inputs, wanted))
                    if (isWanted && dataTypeOf(input) != proto::DT_VARIANT)
                      gradient = Ops(input).ZerosLike(contentsOf(input));
                  llvm::append_range(gradients, upstream);
                  return asSliced(gradients);
                });
  return results;
}

Outputs replayOp(Context &context, const Step &step, const Outputs &inputs) {
  const OpKind &kind = *step.kind;
  if (step.gradient)
    return applyCustom(step.gradient, inputs, step.shapes.size());
  OperationBuilder builder = context.opBuilder(kind.type(), step.name);
  auto next = inputs.begin();
  for (int count : kind.inputCounts) {
    builder.addInputList({next, next + count});
    next += count;
  }
  for (const auto &[name, value] : kind.attrs)
    builder.setAttr(name, value);
  if (!step.device.empty())
    builder.setDevice(step.device);
  return outputsOf(builder.build());
}

/// Without `arguments`, only those that are always the same have a value. The
/// steps in `known` are taken from there, and the others are added to it.
Outputs replaySteps(const Trace &trace, const Outputs *arguments,
                    llvm::ArrayRef<Port> roots, bool effects,
                    StepValues *known) {
  std::vector<Outputs> values;
  values.reserve(trace.steps.size());
  auto valuesAt = [&](llvm::ArrayRef<Port> ports) {
    Outputs found;
    for (auto [step, index] : ports)
      found.push_back(values[step][index]);
    return found;
  };
  for (auto [step, isLive] :
       llvm::zip(trace.steps, trace.liveSteps(roots, effects))) {
    auto number = static_cast<int>(values.size());
    if (!isLive)
      values.emplace_back();
    else if (known && known->contains(number))
      values.push_back(known->lookup(number));
    else if (step.argument && arguments)
      values.push_back({(*arguments)[*step.argument]});
    else if (step.captured)
      values.push_back({*step.captured});
    else if (step.argument)
      throw Error(Code::InvalidArgument,
                  "it depends on '" + step.name +
                      "', which has no value while the function is traced");
    else if (step.followsWrite && !arguments)
      throw Error(Code::InvalidArgument,
                  "it depends on '" + step.name +
                      "', which follows a write that has not happened while "
                      "the function is traced");
    else if (!step.bodies.empty())
      values.push_back(
          connect(replayControlFlow(step, valuesAt(step.inputs), effects),
                  valuesAt(step.inputs)));
    else
      values.push_back(replayOp(*trace.context, step, valuesAt(step.inputs)));
    if (known && isLive)
      (*known)[number] = values.back();
  }
  return valuesAt(roots);
}

} // namespace

Outputs replay(const Trace &trace, const Outputs &arguments) {
  return replaySteps(trace, &arguments, trace.results, /*effects=*/true);
}

Output evaluate(const Output &tensor) {
  Trace *trace = Trace::of(tensor);
  return trace ? replaySteps(*trace, nullptr, Trace::portOf(tensor),
                             /*effects=*/false, &trace->evaluated)
                     .front()
               : tensor;
}

} // namespace kiln::eager
