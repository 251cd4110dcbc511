#include "lib/Api/Eager/Adjoint.h"

#include "lib/Api/Eager/Replay.h"
#include "lib/Api/Eager/ThreadState.h"

namespace kiln::eager {
namespace {

std::vector<Reverse::Seed> seedsOf(Trace &trace) {
  std::vector<Reverse::Seed> seeds(trace.results.size());
  for (auto [seed, port] : llvm::zip(seeds, trace.results))
    if (Output result = trace.tensorAt(port);
        result.dtype() && isDifferentiable(dataTypeOf(result)))
      seed = {"upstream", dataTypeOf(result), result.shape()};
  return seeds;
}

bool isComputed(const Output &residual) {
  return Trace::of(residual) && !argumentOf(residual);
}

/// Only those that are wanted.
SlicedGradients chosen(SlicedGradients gradients,
                       const std::vector<bool> &wanted) {
  for (auto [gradient, isWanted] : llvm::zip(gradients, wanted))
    if (!isWanted)
      gradient.reset();
  return gradients;
}

} // namespace

Adjoint::Adjoint(std::shared_ptr<Trace> function, const Outputs &sources)
    : forward(std::move(function)), numResults(forward->results.size()),
      reverse(*forward, seedsOf(*forward), sources) {
  for (const Output &residual : reverse.residuals)
    if (Trace::of(residual) && !residual.dtype())
      throw Error(Code::Unimplemented,
                  "its gradient needs the list '" + residual.name() + "'");
  for (const Output &residual :
       llvm::make_filter_range(reverse.residuals, isComputed)) {
    forward->results.push_back(Trace::portOf(residual));
    forward->shapeOf(forward->results.back());
  }
}

Outputs Adjoint::argumentsOfReverse(llvm::ArrayRef<Output> arguments,
                                    llvm::ArrayRef<Output> outputs,
                                    const Gradients &upstream) const {
  Outputs given;
  for (size_t i = 0; i < numResults; ++i)
    if (outputs[i].dtype() && isDifferentiable(dataTypeOf(outputs[i])))
      given.push_back(upstream[i] ? *upstream[i]
                                  : Ops(outputs[i]).ZerosLike(outputs[i]));
  outputs = outputs.drop_front(numResults);
  for (const Output &residual : reverse.residuals)
    given.push_back(isComputed(residual)  ? outputs.consume_front()
                    : Trace::of(residual) ? arguments[*argumentOf(residual)]
                                          : residual);
  return given;
}

TapedFunction::TapedFunction(const Traced &function,
                             const std::vector<bool> &wanted) {
  Outputs inputs;
  std::shared_ptr<Trace> copy =
      Trace::ofFunction(function.trace->context, parametersOf(function.inputs),
                        [&](const Outputs &arguments) {
                          return replay(*function.trace, inputs = arguments);
                        });
  llvm::append_range(inputs, function.captures);
  Outputs sources;
  for (auto [i, input] : llvm::enumerate(inputs))
    if (wanted[i]) {
      positions.push_back(i);
      sources.push_back(input);
    }
  adjoint.emplace(copy, sources);
  forward.emplace(function.name, function.inputs, copy);
}

/// The program takes the seeds, and the residuals that are not always the same.
const Traced &TapedFunction::backwardFor(const std::vector<bool> &wanted,
                                         const Outputs &given) const {
  std::lock_guard lock(mutex);
  if (auto found = backward.find(wanted); found != backward.end())
    return found->second;
  std::vector<TensorSpec> specs;
  const Outputs &residuals = adjoint->reverse.residuals;
  auto add = [&](const Output &like) {
    specs.push_back({"kept", like.dtype(), like.shape().sizes()});
  };
  for (auto [seed, port] : llvm::zip(seedsOf(*adjoint->forward),
                                     llvm::ArrayRef(adjoint->forward->results)
                                         .take_front(adjoint->numResults)))
    if (seed)
      add(adjoint->forward->tensorAt(port));
  size_t numSeeds = specs.size();
  for (const Output &residual : residuals)
    if (Trace::of(residual))
      add(residual);
  std::shared_ptr<Trace> trace = Trace::ofFunction(
      adjoint->forward->context, parametersOf(specs), [&](const Outputs &fed) {
        Outputs all = given;
        auto next = fed.begin();
        for (auto [i, argument] : llvm::enumerate(all))
          if (i < numSeeds || Trace::of(residuals[i - numSeeds]))
            argument = *next++;
        return flatten(chosen(adjoint->reverse.apply(all), wanted));
      });
  return backward
      .try_emplace(wanted, "gradient of " + forward->name, specs, trace)
      .first->second;
}

Outputs TapedFunction::call(const Outputs &inputs) const {
  Outputs outputs = forward->run(
      {inputs.begin(), inputs.begin() + std::ssize(forward->inputs)});
  Outputs results(outputs.begin(), outputs.begin() + static_cast<ptrdiff_t>(
                                                         adjoint->numResults));
  recordOnTapes(
      inputs, results,
      [this, self = shared_from_this(),
       outputs](std::span<const Output> inputs, const Gradients &upstream,
                const std::vector<bool> &wanted) {
        std::vector<bool> own;
        own.reserve(positions.size());
        for (size_t position : positions)
          own.push_back(wanted[position]);
        Outputs given = adjoint->argumentsOfReverse(
            {inputs.data(), inputs.size()}, outputs, upstream);
        const Outputs &residuals = adjoint->reverse.residuals;
        Outputs fed(given.begin(), given.end() - std::ssize(residuals));
        for (auto [residual, value] :
             llvm::zip(residuals, llvm::drop_begin(given, fed.size())))
          if (Trace::of(residual))
            fed.push_back(value);
        SlicedGradients gradients(inputs.size());
        for (auto [position, gradient] : llvm::zip(
                 positions, unflatten(chosen(adjoint->reverse.recorded, own),
                                      backwardFor(own, given).call(fed))))
          gradients[position] = gradient;
        return gradients;
      });
  return results;
}

} // namespace kiln::eager
