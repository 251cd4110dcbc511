// A graph is differentiated by putting the nodes that matter on a tape.

#include "lib/Api/Eager/CustomGradient.h"
#include "lib/Api/Eager/Lift.h"
#include "lib/Api/Graph/Calls.h"
#include "lib/Api/Graph/NodeAttributes.h"
#include "lib/Api/Graph/State.h"

namespace kiln {
namespace {

/// The nodes that the targets need, each after its inputs.
std::vector<Operation> ancestorsOf(const graph::State &graph,
                                   const Outputs &targets) {
  std::vector<Operation> order;
  llvm::DenseSet<const void *> seen;
  std::vector<std::pair<Operation, bool>> pending;
  for (const Output &target : targets)
    pending.emplace_back(target.operation(), false);
  while (!pending.empty()) {
    auto [op, hasInputs] = pending.back();
    pending.pop_back();
    if (hasInputs) {
      order.push_back(op);
    } else if (seen.insert(&op.impl()).second) {
      pending.emplace_back(op, true);
      for (const Output &input : graph.inputsOf(op))
        pending.emplace_back(input.operation(), false);
    }
  }
  return order;
}

} // namespace

Gradients Graph::addGradients(const Outputs &targets, const Outputs &sources,
                              const Gradients &weights, const Outputs &stops) {
  for (const Output &tensor :
       llvm::concat<const Output>(targets, sources, stops))
    state->checkOwner(tensor.operation());
  eager::Tape tape({.watchVariables = false});
  for (const Output &source : sources)
    tape.watch(source);
  proto::FunctionDefLibrary functions = state->functions();
  model::Library library(functions);
  for (const Operation &op : ancestorsOf(*state, targets)) {
    Outputs inputs = state->inputsOf(op), outputs = eager::outputsOf(op);
    if (llvm::none_of(inputs, [&](const Output &x) { return tape.follows(x); }))
      continue;
    proto::NodeDef node = state->definitionOf(op);
    auto attrs = std::make_shared<std::map<std::string, AttrValue>>(
        graph::attributesOf(node));
    if (node.attr().count(eager::kGradientTypeAttr))
      (*attrs)[eager::kGradientTypeAttr] = true;
    eager::BackwardFunction backward = eager::backwardOf(op, attrs);
    if (eager::callsFunctions(node, library))
      std::tie(inputs, backward) = state->calls().backwardOf(op);
    if (llvm::any_of(stops,
                     [&](const Output &x) { return x.operation() == op; }))
      backward = [](auto &&...) { return SlicedGradients(); };
    tape.record(inputs, outputs, backward);
    // A handle may pass through an `Identity`.
    for (const Output &output : outputs)
      if (dataTypeOf(output) == proto::DT_RESOURCE)
        tape.watch(output);
  }
  Gradients gradients;
  for (auto [gradient, source] :
       llvm::zip(tape.gradient(targets, weights, sources), sources))
    gradients.push_back(gradient ? std::optional(gradient->dense(source))
                                 : std::nullopt);
  return gradients;
}

} // namespace kiln
