#include "dialects/tf/WindowOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Sequences.h"
#include "lib/Compiler/Lowering/Shared/Window.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// Windows whose first rows and columns are listed, and then the image's end.
class Cells {
public:
  Cells(const Dims &image, std::array<Tensor, 2> lists, bool overlap)
      : b(lists[0].builder()), image(image), starts(std::move(lists)),
        overlap(overlap) {
    for (const Tensor &list : starts) {
      b.require(list.size() - 1, "a pooling sequence cannot be empty");
      requireAscending(b, list, "a pooling sequence");
      counts.push_back(list.size() - 1);
      taps.push_back(
          greatestOf(b, {counts.back()},
                     [&](Index i) { return list(i[0] + 1) - list(i); }) +
          overlap);
    }
    shape = chain({image[0], counts, image[3]});
  }

  Scalar size(Index cell) const {
    return b.scalar((end(cell, 0) - start(cell, 0)) *
                        (end(cell, 1) - start(cell, 1)),
                    b.builder.getI64Type());
  }

  Scalar element(const Tensor &x, Index cell, Index tap, TypedAttr fill) const {
    auto [index, bounds] = locate(cell, tap);
    return x.padded(index, bounds, fill);
  }

  /// The offset of the element under a tap, or -1 if there is none.
  Scalar offset(Index cell, Index tap) const {
    auto [index, bounds] = locate(cell, tap);
    Scalar result = b.scalar(linearize(index, image), b.builder.getI64Type());
    for (const Dim &bound : bounds)
      result = select(b.scalar(bound, result.dtype()) < 0, -1, result);
    return result;
  }

  Scalar greatest(const Tensor &x, Index cell) const {
    TypedAttr lowest = lowestFinite(b, x.dtype());
    return b.reduce(Combiner::Max, taps, [&](Index tap) {
      return atLeast(element(x, cell, tap, lowest), lowest, x.dtype());
    });
  }

  TensorBuilder &b;
  Dims image, counts, taps, shape;

private:
  Dim start(Index cell, int axis) const {
    return max(b.indexFrom(starts[axis](cell[axis + 1])), 0);
  }
  Dim end(Index cell, int axis) const {
    return min(b.indexFrom(starts[axis](cell[axis + 1] + 1)) + overlap,
               image[axis + 1]);
  }
  std::pair<Dims, Dims> locate(Index cell, Index tap) const {
    Dims index(cell), bounds;
    for (int axis : {0, 1}) {
      index[axis + 1] = start(cell, axis) + tap[axis];
      bounds.push_back(end(cell, axis) - 1 - index[axis + 1]);
    }
    return {index, bounds};
  }

  std::array<Tensor, 2> starts;
  bool overlap;
};

template <typename Op> SmallVector<Tensor> lowerPool(TensorBuilder &b, Op op) {
  Tensor x = b.get(op.getValue(), 4, "the input");
  ArrayRef<float> ratios = op.getPoolingRatio();
  if (ratios.size() != 4 || ratios[0] != 1 || ratios[3] != 1 ||
      !(ratios[1] >= 1 && ratios[2] >= 1))
    b.fail(
        "pooling_ratio must be [1, rows, columns, 1], with no ratio below 1");
  Type i64 = b.builder.getI64Type();
  auto lists =
      b.callHost("PoolingSequences", b.fromDims({x.dim(1), x.dim(2)}, {2}, i64),
                 {{{kUnknownSize}, i64}, {{kUnknownSize}, i64}});
  Cells cells(x.shape(), {lists[0], lists[1]}, op.getOverlapping());
  Tensor y = b.map(cells.shape, x.dtype(), [&](Index cell) {
    if (isa<tf::FractionalMaxPoolOp>(*op))
      return cells.greatest(x, cell);
    Scalar sum = b.reduce(Combiner::Sum, cells.taps, [&](Index tap) {
      return cells.element(x, cell, tap, numberAttr(x.dtype(), 0));
    });
    return sum / convert(cells.size(cell), sum.dtype());
  });
  return {y, lists[0], lists[1]};
}

template <typename Op>
Cells cellsOf(TensorBuilder &b, Op op, const Dims &image) {
  if (image.size() != 4)
    b.fail("the input must have rank 4, not shape ", image);
  Cells cells(image,
              {b.get(op.getRowPoolingSequence(), 1, "a pooling sequence"),
               b.get(op.getColPoolingSequence(), 1, "a pooling sequence")},
              op.getOverlapping());
  Tensor dy = b.get(op.getOutBackprop());
  b.requireSameShape(dy.shape(), cells.shape, "out_backprop has shape ",
                     dy.shape(), ", not ", cells.shape);
  return cells;
}

Tensor addUp(const Cells &cells, const Tensor &offsets, const Tensor &shares,
             Type dtype) {
  TensorBuilder &b = cells.b;
  Tensor zeros = b.full({product(cells.image)}, shares.dtype(), 0);
  return b.reshape(b.cast(scatterRows(b, zeros, offsets, shares, std::plus<>(),
                                      BadIndices::Ignore),
                          dtype),
                   cells.image);
}

Tensor lowerAvgGrad(TensorBuilder &b, tf::FractionalAvgPoolGradOp op) {
  Cells cells = cellsOf(b, op, b.sizes(b.get(op.getOrigInputTensorShape())));
  Tensor dy = b.get(op.getOutBackprop());
  Type f64 = b.builder.getF64Type();
  Dims all = chain({cells.shape, cells.taps});
  Tensor offsets = b.map(all, b.builder.getI64Type(), [&](Index i) {
    return cells.offset(i.take_front(4), i.drop_front(4));
  });
  Tensor shares = b.map(all, f64, [&](Index i) {
    return convert(dy(i.take_front(4)), f64) / convert(cells.size(i), f64);
  });
  return addUp(cells, offsets, shares, dy.dtype());
}

Tensor lowerMaxGrad(TensorBuilder &b, tf::FractionalMaxPoolGradOp op) {
  Tensor x = b.get(op.getOrigInput());
  Cells cells = cellsOf(b, op, x.shape());
  Tensor offsets = b.map(cells.shape, b.builder.getI64Type(), [&](Index cell) {
    Scalar most = cells.greatest(x, cell);
    return b.reduce(Combiner::Min, cells.taps, [&](Index tap) {
      Scalar offset = cells.offset(cell, tap);
      return select(
          (offset >= 0) &
              (cells.element(x, cell, tap, numberAttr(x.dtype(), 0)) == most),
          offset, b.scalar(x.size(), offset.dtype()));
    });
  });
  return addUp(cells, offsets, b.widen(b.get(op.getOutBackprop())), x.dtype());
}

} // namespace

void addFractionalPoolingLowerings(Lowerings &lowerings) {
  lowerings.add<tf::FractionalAvgPoolOp, tf::FractionalMaxPoolOp>(
      [](TensorBuilder &b, auto op) { return lowerPool(b, op); });
  lowerings.add<tf::FractionalAvgPoolGradOp>(lowerAvgGrad);
  lowerings.add<tf::FractionalMaxPoolGradOp>(lowerMaxGrad);
}

} // namespace kiln::lowering
