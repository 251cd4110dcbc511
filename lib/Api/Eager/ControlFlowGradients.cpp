#include "lib/Api/Eager/ControlFlowGradients.h"

#include "lib/Api/Eager/Replay.h"
#include "lib/Api/Eager/Tape.h"

namespace kiln::eager {
namespace {

/// The gradient of each wanted argument of `body`, which is zero if unused.
Outputs pullBack(const Trace &body, Outputs arguments,
                 const Gradients &upstream, const std::vector<bool> &wanted,
                 llvm::ArrayRef<Output> given = {}) {
  Ops ops(*body.context);
  GradientTape tape({.watchVariables = false});
  Outputs sources;
  for (auto [argument, isWanted] : llvm::zip(arguments, wanted))
    if (isWanted) {
      // Two arguments may be one tensor, and each needs a gradient of its own.
      argument = ops.Identity(argument);
      tape.watch(sources.emplace_back(argument));
    }
  Outputs targets;
  Gradients weights;
  for (auto [result, gradient] :
       llvm::zip(recompute(body, arguments, given), upstream))
    if (gradient) {
      targets.push_back(result);
      weights.push_back(gradient);
    }
  Gradients found =
      tape.weightedGradient(targets, weights, {sources.begin(), sources.end()});
  for (auto [source, gradient] : llvm::zip(sources, found))
    source = gradient ? *gradient : ops.ZerosLike(source);
  return sources;
}

/// Puts `values` at the positions that are wanted.
Gradients spread(llvm::ArrayRef<Output> values,
                 const std::vector<bool> &wanted) {
  Gradients gradients(wanted.size());
  for (auto [gradient, isWanted] : llvm::zip(gradients, wanted))
    if (isWanted)
      gradient = values.consume_front();
  return gradients;
}

Gradients branchGradients(const Step &step, const Outputs &outputs,
                          std::span<const Output> inputs,
                          const Gradients &upstream,
                          const std::vector<bool> &wanted) {
  auto through = [&](size_t branch) {
    return [&, branch] {
      return pullBack(*step.bodies[branch], {inputs.begin() + 1, inputs.end()},
                      upstream, {wanted.begin() + 1, wanted.end()}, outputs);
    };
  };
  return spread(cond(inputs[0], through(0), through(1)), wanted);
}

class LoopGradient {
public:
  LoopGradient(const Step &step, const Outputs &outputs,
               std::span<const Output> inputs)
      : body(*step.bodies[1]), ops(*body.context), count(body.results.size()),
        shapes(llvm::ArrayRef(step.shapes).take_front(count)),
        initial(inputs.first(count)), captures(inputs.subspan(count)),
        outputs(outputs), trips(outputs[count - 1]) {}

  Gradients compute(const Gradients &upstream, std::vector<bool> wanted) const;

private:
  Output itemShape(size_t value) const;
  Outputs withCaptures(Outputs values) const;
  Outputs history() const;

  const Trace &body;
  Ops ops;
  size_t count;
  llvm::ArrayRef<PartialShape> shapes;
  std::span<const Output> initial, captures;
  const Outputs &outputs;
  Output trips;
};

Output LoopGradient::itemShape(size_t value) const {
  const std::optional<Shape> &sizes = shapes[value].sizes();
  return sizes
             ? ops.constant({std::ssize(*sizes)},
                            std::vector<int32_t>(sizes->begin(), sizes->end()))
             : ops.constant(-1);
}

Outputs LoopGradient::withCaptures(Outputs values) const {
  values.insert(values.end(), captures.begin(), captures.end());
  return values;
}

/// For each value but the counter, a list of what it was before each trip.
Outputs LoopGradient::history() const {
  Outputs state(initial.begin(), initial.end());
  std::vector<PartialShape> invariants = shapes;
  for (size_t i = 0; i + 1 < count; ++i) {
    state.push_back(
        ops.TensorListReserve(itemShape(i), trips, *initial[i].dtype()));
    invariants.emplace_back(Shape());
  }
  auto lists = static_cast<ptrdiff_t>(count);
  state = whileLoop(
      [&](const Outputs &now) { return now[count - 1] < trips; },
      [&](const Outputs &now) {
        Outputs next =
            recompute(body, withCaptures({now.begin(), now.begin() + lists}));
        for (size_t i = 0; i + 1 < count; ++i)
          next.push_back(
              ops.TensorListSetItem(now[count + i], now[count - 1], now[i]));
        return next;
      },
      state, invariants);
  return {state.begin() + lists, state.end()};
}

/// The state of the backward loop is the gradient of each real value, the sum
/// so far for each wanted capture, and the number of trips that are left.
Gradients LoopGradient::compute(const Gradients &upstream,
                                std::vector<bool> wanted) const {
  Outputs state;
  std::vector<PartialShape> invariants;
  for (size_t i = 0; i < count; ++i) {
    wanted[i] = isDifferentiable(dataTypeOf(initial[i]));
    if (!wanted[i])
      continue;
    state.push_back(upstream[i] ? *upstream[i] : ops.ZerosLike(outputs[i]));
    invariants.push_back(shapes[i]);
  }
  size_t numCarried = state.size();
  for (auto [i, capture] : llvm::enumerate(captures))
    if (wanted[count + i]) {
      state.push_back(ops.ZerosLike(capture));
      invariants.push_back(capture.shape());
    }
  state.push_back(trips);
  invariants.emplace_back(Shape());

  Outputs lists = history();
  auto stepBack = [&](const Outputs &now) {
    Output trip = now.back() - 1;
    Outputs values;
    for (auto [i, list] : llvm::enumerate(lists))
      values.push_back(ops.EnsureShape(
          ops.TensorListGetItem(list, trip, itemShape(i), *initial[i].dtype()),
          shapes[i]));
    values.push_back(trip);
    Gradients carried = spread(
        now, {wanted.begin(), wanted.begin() + static_cast<ptrdiff_t>(count)});
    Outputs next = pullBack(body, withCaptures(values), carried, wanted);
    for (size_t i = numCarried; i < next.size(); ++i)
      next[i] = now[i] + next[i];
    next.push_back(trip);
    return next;
  };
  return spread(whileLoop([](const Outputs &now) { return now.back() > 0; },
                          stepBack, state, invariants),
                wanted);
}

} // namespace

void recordControlFlow(const Operation &op, Outputs inputs) {
  Outputs outputs = outputsOf(op);
  if (outputs.empty() || !isOnTape(inputs))
    return;
  Trace &trace = *Trace::of(outputs.front());
  const Step &step = trace.steps[Trace::portOf(outputs.front()).step];
  bool isLoop = op.type() == "While";
  if (isLoop)
    outputs.erase(outputs.begin() + std::ssize(step.bodies[1]->results),
                  outputs.end());

  // A variable may be assigned before the gradient is taken.
  for (Output &input : inputs)
    input = contentsOf(input);

  // `outputs` keep the step alive.
  recordOnTapes(
      inputs, outputs,
      [&step, outputs, isLoop](std::span<const Output> inputs,
                               const Gradients &upstream,
                               const std::vector<bool> &wanted) {
        auto refuse = [&](const char *reason) {
          return Error(Code::Unimplemented, "the gradient of '" + step.name +
                                                "' (" + step.kind->type() +
                                                "): " + reason);
        };
        if (!canRecompute(step))
          throw refuse(
              "its results depend on a stateful op, or on a variable that it "
              "writes; move that outside, or use stateless random ops");
        bool hasList = llvm::any_of(
            outputs, [](const Output &output) { return !output.dtype(); });
        for (auto [input, isWanted] : llvm::zip(inputs, wanted))
          hasList |= !input.dtype() && isWanted;
        if (hasList)
          throw refuse(kNoListGradient);
        return isLoop
                   ? LoopGradient(step, outputs, inputs)
                         .compute(upstream, wanted)
                   : branchGradients(step, outputs, inputs, upstream, wanted);
      });
}

} // namespace kiln::eager
