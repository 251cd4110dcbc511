// The processes that `mpirun` has started, and what they do together.

#pragma once

#include "lib/Execution/HostCalls/Collective/Launch.h"
#include "runtime/RunContext.h"

namespace kiln::host {

/// One collective op of all the processes. Threads take turns to have one.
/// Methods throw `Error`. If one is cancelled or times out, the processes are
/// out of step for good, and every later collective gives Aborted.
class Collective {
public:
  /// Waits for the other processes, and starts MPI if need be. Unless they all
  /// give the same `description`, all throw InvalidArgument and stay in step.
  Collective(const std::string &description, bool isSender,
             const runtime::RunContext &run);

  /// `tensor` is float32, float64, int32 or int64.
  Tensor sum(const Tensor &tensor) { return reduce(tensor, false); }
  Tensor product(const Tensor &tensor) { return reduce(tensor, true); }
  /// The processes' tensors, along a new first axis.
  Tensor stack(const Tensor &tensor);
  /// The tensor of the one process that is the sender.
  Tensor broadcast(Tensor tensor);

private:
  Tensor reduce(const Tensor &tensor, bool multiplies);

  const runtime::RunContext &run;
  std::unique_lock<std::timed_mutex> turn;
  std::vector<int> senders;
};

} // namespace kiln::host
