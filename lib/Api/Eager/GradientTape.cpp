#include "kiln/GradientTape.h"

#include "lib/Api/Eager/Tape.h"
#include "lib/Api/Eager/ThreadState.h"
#include "lib/Api/Eager/Trace.h"

namespace kiln {
namespace {

void refuseGraphs(const Output &tensor) {
  if (eager::isOfGraph(tensor))
    throw Error(Code::InvalidArgument, "'" + tensor.name() +
                                           "' belongs to a graph, whose ops no "
                                           "tape records; use addGradients");
}

} // namespace

GradientTape::GradientTape(const TapeOptions &options)
    : tape(std::make_shared<eager::Tape>(options)) {
  eager::thisThread().tapes.push_back(tape);
}

GradientTape::~GradientTape() {
  tape->finish();
  tape->variables.clear();
  std::erase(eager::thisThread().tapes, tape);
}

void GradientTape::pause() { tape->isPaused = true; }

void GradientTape::resume() {
  if (!tape->isFinished && !llvm::is_contained(eager::thisThread().tapes, tape))
    throw Error(Code::FailedPrecondition,
                "a tape records only in the thread, and the traced function, "
                "branch or loop, in which it started; use a new tape here");
  tape->isPaused = false;
}

void GradientTape::watch(const Source &source) {
  refuseGraphs(source.tensor);
  tape->watch(source.tensor);
}

std::vector<Output> GradientTape::watchedVariables() const {
  return tape->variables;
}

Gradients GradientTape::gradient(const Output &target,
                                 const std::vector<Source> &sources) {
  return weightedGradient({target}, {}, sources);
}

Gradients GradientTape::gradient(const Output &target,
                                 const std::vector<Variable> &variables) {
  return gradient(target,
                  std::vector<Source>(variables.begin(), variables.end()));
}

Gradients GradientTape::weightedGradient(const std::vector<Output> &targets,
                                         const Gradients &weights,
                                         const std::vector<Source> &sources) {
  Gradients gradients;
  for (auto [gradient, source] :
       llvm::zip(slicedGradient(targets, weights, sources), sources))
    gradients.push_back(gradient ? std::optional(gradient->dense(source.tensor))
                                 : std::nullopt);
  return gradients;
}

SlicedGradients
GradientTape::slicedGradient(const std::vector<Output> &targets,
                             const Gradients &weights,
                             const std::vector<Source> &sources) {
  llvm::for_each(targets, refuseGraphs);
  std::vector<Output> tensors;
  tensors.reserve(sources.size());
  for (const Source &source : sources)
    tensors.push_back(source.tensor);
  llvm::for_each(tensors, refuseGraphs);
  return tape->gradient(targets, weights, tensors);
}

} // namespace kiln
