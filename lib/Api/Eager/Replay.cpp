#include "lib/Api/Eager/Replay.h"

#include "lib/Api/Eager/Tape.h"
#include "lib/Api/Eager/ThreadState.h"

namespace kiln::eager {
namespace {

Outputs replaySteps(const Trace &trace, const Outputs *arguments,
                    llvm::ArrayRef<Port> roots, bool effects,
                    StepValues *known = nullptr);

/// What an op that reads a variable gives, from the variable's value.
Output readValue(const Ops &ops, const OpKind &kind, const Outputs &inputs) {
  if (kind.type() == "ResourceGatherNd")
    return ops.GatherNd(inputs[0], inputs[1]);
  if (kind.type() == "VariableShape")
    return ops.opBuilder("Shape")
        .addInput(inputs[0])
        .setAttr("out_type", *dtypeFromNumber(kind.results.types[0]))
        .build()
        .output(0);
  if (kind.type() != "ResourceGather")
    return inputs[0];
  const auto *given =
      model::findAttr(kind.node, "batch_dims", proto::AttrValue::kI);
  int64_t batchRank = given ? given->i() : 0;
  return ops.GatherV2(inputs[0], inputs[1], ops.constant(batchRank),
                      {.batch_dims = batchRank});
}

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
  auto count = static_cast<ptrdiff_t>(second.results.size());
  auto withCaptures = [&](Outputs values) {
    values.insert(values.end(), inputs.begin() + count, inputs.end());
    return values;
  };
  return whileLoop(
      [&](const Outputs &values) {
        return call(first, withCaptures(values)).front();
      },
      [&](const Outputs &values) { return call(second, withCaptures(values)); },
      {inputs.begin(), inputs.begin() + count},
      {step.shapes.begin(), step.shapes.begin() + count});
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
                  return gradients;
                });
  return results;
}

Outputs replayOp(Context &context, const Step &step, const Outputs &inputs) {
  const OpKind &kind = *step.kind;
  if (kind.effect == Effect::ReadsVariable && inputs[0].dtype())
    return {readValue(Ops(context), kind, inputs)};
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

/// Whether a step gives one random tensor, through which no gradient passes.
bool isDraw(const Trace &trace, const Step &step) {
  return step.kind->is(tf::Fact::Random) &&
         step.kind->results.types.size() == 1 &&
         llvm::none_of(step.inputs, [&](Port input) {
           return isDifferentiable(trace.steps[input.step].type(input.index));
         });
}

bool isResult(const Trace &trace, size_t step) {
  return llvm::any_of(trace.results,
                      [&](Port result) { return result.step == step; });
}

/// The handles that a trace writes through, and those that its results read.
struct Accesses {
  void add(const Trace &trace, bool isNeeded, bool keepsDraws = false) {
    for (auto [number, step, isLive] : llvm::enumerate(
             trace.steps, trace.liveSteps(trace.results, /*effects=*/false))) {
      for (const std::shared_ptr<Trace> &body : step.bodies)
        add(*body, isNeeded && isLive);
      if (!step.isOp() || !step.bodies.empty() ||
          (keepsDraws && isDraw(trace, step) && isResult(trace, number)))
        continue;
      // A check that has passed once passes again.
      bool writes = step.kind->effect == Effect::Other &&
                    !step.kind->is(tf::Fact::OnlyChecks);
      needsEffect |= writes && isNeeded && isLive;
      for (Port input : step.inputs)
        if (const Step &source = trace.steps[input.step];
            source.captured && source.type() == proto::DT_RESOURCE &&
            (writes || (isNeeded && isLive)))
          (writes ? written : read).insert(idOf(*source.captured));
    }
  }

  llvm::DenseSet<TensorId> written, read;
  bool needsEffect = false;
};

} // namespace

Outputs replay(const Trace &trace, const Outputs &arguments,
               llvm::ArrayRef<Port> more) {
  std::vector<Port> roots = trace.results;
  llvm::append_range(roots, more);
  return replaySteps(trace, &arguments, roots, /*effects=*/true);
}

Outputs recompute(const Trace &trace, const Outputs &arguments,
                  llvm::ArrayRef<Output> given) {
  StepValues draws;
  for (auto [result, value] : llvm::zip(trace.results, given))
    if (isDraw(trace, trace.steps[result.step]))
      draws[result.step] = {value};
  return replaySteps(trace, &arguments, trace.results, /*effects=*/false,
                     &draws);
}

bool canRecompute(const Step &step) {
  Accesses accesses;
  for (const std::shared_ptr<Trace> &body : step.bodies)
    accesses.add(*body, /*isNeeded=*/true, step.kind->type() == "If");
  return !accesses.needsEffect &&
         llvm::none_of(accesses.read, [&](TensorId id) {
           return accesses.written.contains(id);
         });
}

std::vector<Port> hiddenDraws(const Trace &branch) {
  std::vector<Port> draws;
  for (auto [number, step, isLive] : llvm::enumerate(
           branch.steps, branch.liveSteps(branch.results, /*effects=*/false)))
    if (isLive && isDraw(branch, step) && !isResult(branch, number))
      draws.push_back({static_cast<int>(number), 0});
  return draws;
}

Output evaluate(const Output &tensor) {
  Trace *trace = Trace::of(tensor);
  return trace ? replaySteps(*trace, nullptr, Trace::portOf(tensor),
                             /*effects=*/false, &trace->evaluated)
                     .front()
               : tensor;
}

} // namespace kiln::eager
