// Gathers and scatters, which each visit a window of the operand for every
// vector of indices. The windows lie side by side in a tensor of their own.

#include "lib/Compiler/Lowering/Shared/Chain.h"
#include "lib/Compiler/Lowering/Shared/Sequences.h"
#include "lib/Compiler/Lowering/StableHlo/Node.h"

using namespace mlir;

namespace kiln::lowering::hlo {
namespace {

/// The attributes that say how windows are laid out, as one op names them.
struct Names {
  StringRef window, dropped, indexed, operandBatch, indexBatch;
};

struct Windows {
  Windows(const Node &n, const Names &names)
      : operand(n.input(0)),
        indices(n.b.cast(n.input(1), n.b.builder.getI64Type())),
        vectorAxis(n.axis("index_vector_dim", indices.rank() + 1)),
        indexed(n.axes(names.indexed, operand.rank())),
        operandBatch(n.axes(names.operandBatch, operand.rank())),
        indexBatch(n.axes(names.indexBatch, indices.rank())),
        spanned(
            otherAxes(operand.rank(),
                      {n.axes(names.dropped, operand.rank()), operandBatch})) {
    n.expect(!llvm::is_contained(indexBatch, vectorAxis));
    if (vectorAxis == indices.rank())
      indices = n.b.expandDims(indices, vectorAxis);
    n.expectShape({indices.dim(vectorAxis)}, {std::ssize(indexed)});
    n.expectShape(pick(operand.shape(), operandBatch),
                  pick(indices.shape(), indexBatch));
    int64_t rank = indices.rank() - 1 + std::ssize(spanned);
    window = n.axes(names.window, rank);
    batch = otherAxes(rank, {window});
    n.expect(window.size() == spanned.size());
    for (int64_t axis : indexed)
      n.expect(!llvm::is_contained(operandBatch, axis));
  }

  Dims batchShape() const {
    return pick(indices.shape(), otherAxes(indices.rank(), {vectorAxis}));
  }

  /// Where a window starts. `adjust(axis, index)` gives that along an indexed
  /// axis.
  Dims start(Index which,
             function_ref<Scalar(int64_t, const Scalar &)> adjust) const {
    Dims result(operand.rank()), at(which);
    at.insert(at.begin() + vectorAxis, 0);
    for (auto [axis, from] : llvm::zip(operandBatch, indexBatch))
      result[axis] = at[from];
    for (auto [i, axis] : llvm::enumerate(indexed)) {
      at[vectorAxis] = static_cast<int64_t>(i);
      result[axis] = operand.builder().indexFrom(adjust(axis, indices(at)));
    }
    return result;
  }

  Tensor operand, indices;
  int64_t vectorAxis;
  /// Axes of the operand and of the indices. A window extends along `spanned`.
  Axes indexed, operandBatch, indexBatch, spanned;
  /// The axes of the tensor of windows.
  Axes window, batch;
};

/// A window that does not fit is moved until it does.
Tensor lowerGather(const Node &n) {
  TensorBuilder &b = n.b;
  Windows w(n, {"offset_dims", "collapsed_slice_dims", "start_index_map",
                "operand_batching_dims", "start_indices_batching_dims"});
  Dims sizes = n.inputs.size() > 2 ? b.sizes(n.input(2))
                                   : n.sizes("slice_sizes", w.operand.rank());
  n.expect(std::ssize(sizes) == w.operand.rank());
  Dims shape(w.window.size() + w.batch.size());
  for (auto [axis, size] :
       llvm::zip(llvm::concat<int64_t>(w.batch, w.window),
                 chain({w.batchShape(), pick(sizes, w.spanned)})))
    shape[axis] = size;
  for (int64_t axis : otherAxes(w.operand.rank(), {w.spanned}))
    sizes[axis] = isNonZero(product(shape));
  for (auto [size, whole] : llvm::zip(sizes, w.operand.shape()))
    n.expectSizes({size, whole - size});
  return b.map(shape, w.operand.dtype(), [&](Index index) {
    Dims source =
        w.start(pick(index, w.batch), [&](int64_t axis, const Scalar &i) {
          return maximum(minimum(i, b.scalar(w.operand.dim(axis) - sizes[axis],
                                             i.dtype())),
                         0);
        });
    for (auto [axis, from] : llvm::zip(w.spanned, w.window))
      source[axis] += index[from];
    return w.operand(source);
  });
}

/// As in XLA, a window that does not fit is left out whole. The axes that every
/// window covers make the rows of a `scatterRows`.
Tensor lowerScatter(const Node &n) {
  TensorBuilder &b = n.b;
  if (n.inputs.size() > 3)
    b.unsupported("a scatter into several tensors is not supported");
  Windows w(n, {"update_window_dims", "inserted_window_dims",
                "scatter_dims_to_operand_dims", "input_batching_dims",
                "scatter_indices_batching_dims"});
  const Tensor &updates =
      n.input(2, std::ssize(w.window) + std::ssize(w.batch));
  n.expectShape(pick(updates.shape(), w.batch), w.batchShape());
  Dims sizes(w.operand.rank(), 1);
  Axes covered, rowAxes, partial, outer = w.batch;
  for (auto [axis, from] : llvm::zip(w.spanned, w.window)) {
    sizes[axis] = updates.dim(from);
    n.expectSizes(w.operand.dim(axis) - sizes[axis]);
    bool isCovered = !llvm::is_contained(w.indexed, axis) &&
                     b.symbols.areEqual(sizes[axis], w.operand.dim(axis));
    (isCovered ? covered : partial).push_back(axis);
    (isCovered ? rowAxes : outer).push_back(from);
  }
  Axes leading = otherAxes(w.operand.rank(), {covered});
  Dims leadingShape = pick(w.operand.shape(), leading),
       rowShape = pick(w.operand.shape(), covered);
  Type i64 = b.builder.getI64Type();
  Tensor rows = b.map(pick(updates.shape(), outer), i64, [&](Index index) {
    Scalar fits = b.number(1, b.builder.getI1Type());
    Dims target = w.start(
        index.take_front(w.batch.size()), [&](int64_t axis, const Scalar &i) {
          fits = fits & isWithin(b, i, w.operand.dim(axis) - sizes[axis] + 1);
          return i;
        });
    for (auto [axis, offset] :
         llvm::zip(partial, index.drop_front(w.batch.size())))
      target[axis] += offset;
    return select(fits,
                  b.scalar(linearize(pick(target, leading), leadingShape), i64),
                  -1);
  });
  leading.append(covered);
  outer.append(rowAxes);
  Tensor moved = b.cast(b.transpose(w.operand, leading), n.dtype());
  Tensor result = scatterRows(
      b, b.reshape(moved, chain({product(leadingShape), rowShape})), rows,
      b.transpose(updates, outer),
      [&](const Scalar &old, const Scalar &update) {
        return n.apply(n.region(0), {old, update});
      },
      BadIndices::Ignore);
  return transposeBack(b.reshape(result, moved.shape()), leading);
}

} // namespace

void addIndexingRules(Rules &rules) {
  rules.add({"gather", "dynamic_gather"}, lowerGather);
  rules.add({"scatter"}, lowerScatter);
}

} // namespace kiln::lowering::hlo
