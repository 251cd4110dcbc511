// The rules for using a TensorArray. Its items are those of a tensor list.

#include "dialects/tf/TensorArrayOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Lists.h"
#include "lib/Compiler/Lowering/Shared/Sequences.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// The bits of an item's mark. Once it is misused, the others stay as they are.
constexpr int kRead = 1, kWritten = 2, kMisused = 4;

Scalar markUse(tf::MarkItemsOp op, const Scalar &mark) {
  int mustBeClear = op.getWrites()   ? kRead | kWritten
                    : op.getClears() ? kRead
                                     : 0;
  int mustBeSet = op.getWrites() || op.getFills() ? 0 : kWritten;
  Scalar isAllowed = (mark & (mustBeClear | mustBeSet | kMisused)) == mustBeSet;
  return select(isAllowed, mark | (op.getWrites() ? kWritten : kRead),
                mark | kMisused);
}

TensorList lowerMarkItems(TensorBuilder &b, tf::MarkItemsOp op) {
  TensorList marks = b.getList(op.getMarks());
  Tensor indices = flatten(b.get(op.getIndices()));
  if (op.getGrows()) {
    Dim needed =
        greatestOf(b, indices.shape(), [&](Index i) { return indices(i) + 1; });
    marks = resize(b, marks, max(marks.length, needed));
  }
  marks.items = scatterRows(
      b, marks.items, indices, b.full({}, marks.dtype, 0),
      [&](const Scalar &mark, const Scalar &) { return markUse(op, mark); });

  // Zero, or else two more than twice a misused item, plus one if it was read.
  Tensor used = b.gather(marks.items, indices, 0, 0);
  Type i64 = b.builder.getI64Type();
  Dim fault = greatestOf(b, indices.shape(), [&](Index i) {
    Scalar mark = convert(used(i), i64);
    return select((mark & kMisused) == 0, 0,
                  2 * convert(indices(i), i64) + 2 + (mark & kRead));
  });
  Dim item = floorDiv(fault, 2) - 1;
  b.require(-mod(fault, 2), "item ", item, " has already been read",
            op.getWrites() ? "" : ", and clear_after_read is set");
  b.require(-fault, "item ", item,
            op.getWrites() ? " has already been written"
                           : " has not been written, and its shape is unknown");
  return marks;
}

} // namespace

void addTensorArrayLowerings(Lowerings &lowerings) {
  lowerings.add<tf::MarkItemsOp>(lowerMarkItems);
}

} // namespace kiln::lowering
