#include "kiln/Collectives.h"

#include "lib/Execution/HostCalls/Collective/ProcessGroup.h"

namespace kiln::collectives {
namespace {

/// The inputs that say which processes take part. Collectives are matched by
/// their order, so one key serves as that of the group and of every instance.
struct Group {
  explicit Group(const Output &tensor)
      : ops(tensor), count(ops.constant(size())), key(ops.constant(1)) {}

  Ops ops;
  Output count, key;
};

const char *mergeOpOf(Reduction reduction) {
  switch (reduction) {
  case Reduction::Product:
    return "Mul";
  case Reduction::Min:
    return "Min";
  case Reduction::Max:
    return "Max";
  default:
    return "Add";
  }
}

} // namespace

int rank() { return host::launchedAs().rank; }
int size() { return host::launchedAs().size; }

Output allReduce(const Output &tensor, Reduction reduction) {
  auto [ops, count, key] = Group(tensor);
  return ops.CollectiveReduceV2(tensor, count, key, key, {},
                                mergeOpOf(reduction),
                                reduction == Reduction::Mean ? "Div" : "Id");
}

Output broadcast(const Output &tensor, int root) {
  if (root < 0 || root >= size())
    throw Error(Code::InvalidArgument, "root " + std::to_string(root) +
                                           " is outside [0, " +
                                           std::to_string(size()) + ")");
  if (!tensor.dtype())
    throw Error(Code::InvalidArgument, "a handle cannot be broadcast");
  auto [ops, count, key] = Group(tensor);
  if (rank() == root)
    return ops.CollectiveBcastSendV2(tensor, count, key, key);
  return ops.CollectiveBcastRecvV2(
      count, key, key, ops.Shape(tensor, {.out_type = DType::Int64}),
      *tensor.dtype());
}

Output allGather(const Output &tensor) {
  auto [ops, count, key] = Group(tensor);
  return ops.CollectiveGatherV2(tensor, count, key, key, {});
}

} // namespace kiln::collectives
