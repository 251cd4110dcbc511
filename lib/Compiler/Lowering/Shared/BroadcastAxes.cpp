#include "lib/Compiler/Lowering/Shared/BroadcastAxes.h"

namespace kiln::lowering {

Dims broadcastAxes(const Tensor &own, const Tensor &other) {
  TensorBuilder &b = own.builder();
  Dims x = b.sizes(own), y = b.sizes(other);
  size_t rank = b.broadcastShapes(x, y).size();
  auto findOnes = [&](const Dims &shape) {
    Dims ones(rank - shape.size(), 1);
    for (const Dim &size : shape)
      ones.push_back(1 - b.symbols.specialize(isNonZero(size - 1)));
    return ones;
  };
  // For equal shapes TensorFlow lists no axes, not even those of size one.
  Dims axes = findOnes(x);
  Dim differ = x.size() != y.size();
  for (auto [mine, theirs] : llvm::zip(axes, findOnes(y)))
    differ = max(differ, isNonZero(mine - theirs));
  for (Dim &axis : axes)
    axis = min(axis, differ);
  return axes;
}

} // namespace kiln::lowering
