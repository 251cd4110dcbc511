// A branch, a loop or a custom gradient joins a graph as a call of a function,
// which is traced like any other. As nodes never change, the call gives at once
// all that its gradient would need.

#pragma once

#include "lib/Api/Eager/Adjoint.h"

namespace kiln::graph {

class State;

/// Thread-safe.
class Calls {
public:
  explicit Calls(State &graph);

  /// Traces `body`, whose ops may take the graph's tensors, and calls it.
  Outputs add(const std::string &name, const std::function<Outputs()> &body);

  /// For a node that calls functions: the tensors that it takes, and their
  /// gradients. An imported one is computed again, and so must have no effects.
  std::pair<Outputs, eager::BackwardFunction> backwardOf(const Operation &op);

private:
  struct Call {
    Outputs arguments, outputs;
    /// The graph's tensor for each source of the adjoint.
    Outputs sources;
    std::optional<eager::Adjoint> adjoint;
    /// Why there is no adjoint.
    std::optional<Error> error;
    size_t numResults = 0;
    bool hasEffects = false;
  };

  std::shared_ptr<Call> trace(const std::string &name,
                              const std::function<Outputs()> &body);
  Output mirrorOf(const Output &handle);
  SlicedGradients gradients(const Call &call, const Gradients &upstream);

  State &graph;
  EagerSession session;
  std::recursive_mutex mutex;
  /// Each of the graph's handles that has an eager stand-in, and that.
  std::vector<std::pair<Output, Output>> mirrors;
  std::map<std::string, std::shared_ptr<Call>> byNode;
};

/// `Calls::add`, for the graph of `anchor`.
Outputs addCall(const Output &anchor, const std::string &name,
                const std::function<Outputs()> &body);

} // namespace kiln::graph
