// How the items of a `TensorList` are stored, read and written.

#pragma once

#include "lib/Compiler/Lowering/Shared/Chain.h"
#include "lib/Compiler/Lowering/TensorBuilder.h"

namespace kiln::lowering {

/// A shape in which -1 is an unknown size. It is absent if the rank is unknown.
using PartialShape = std::optional<Dims>;

/// An operand that is a partial shape, in which a scalar is an unknown rank.
PartialShape partialShape(TensorBuilder &b, mlir::Value value);
void requireFits(TensorBuilder &b, const Dims &shape,
                 const PartialShape &partial);

/// In `TensorList::itemSizes`: the item has never been written.
constexpr int kUnwritten = -1;

Dims rowShapeOf(const Tensor &rows);
/// `tensor`, cut or padded at the end of each axis.
Tensor reframe(TensorBuilder &b, const Tensor &tensor, const Dims &shape,
               double fill = 0);

/// An operand that is a list of `dtype`.
TensorList getList(TensorBuilder &b, mlir::Value handle, mlir::Type dtype);
/// A list of zeros.
TensorList makeList(TensorBuilder &b, mlir::Type dtype, const Dim &length,
                    const PartialShape &shape);
/// `list`, with its `items` tensor made if it had none. The new items are
/// zeros, of the shape that the declared shape and `request` give together.
TensorList withItems(TensorBuilder &b, TensorList list,
                     const PartialShape &request);
/// The sizes of each item, whether the list keeps them or not.
Tensor itemSizesOf(TensorBuilder &b, const TensorList &list);

/// Makes room for items of `shape` in a list that has items.
void admit(TensorBuilder &b, TensorList &list, const Dims &shape);
/// The list, cut or padded with zeros.
TensorList resize(TensorBuilder &b, TensorList list, const Dim &length);
/// `request` gives the sizes of an item that may never have been written.
Tensor readItem(TensorBuilder &b, const TensorList &list, const Dim &position,
                const PartialShape &request);
/// Stacks the items at `positions`, or all the items if `positions` is null.
/// Fails unless they have one shape.
Tensor readRows(TensorBuilder &b, const TensorList &list,
                const Tensor &positions = {});
/// Puts row N of `rows` at `position(N)`, which must exist.
TensorList writeRows(TensorBuilder &b, TensorList list, const Tensor &rows,
                     llvm::function_ref<Dim(const Dim &)> position);

/// The list of the runs of `rows` that have those lengths.
TensorList splitRuns(TensorBuilder &b, const Tensor &rows,
                     const Tensor &lengths);
/// The reverse, for a list that has items: the rows and the lengths.
std::array<Tensor, 2> joinRuns(TensorBuilder &b, const TensorList &list);

} // namespace kiln::lowering
