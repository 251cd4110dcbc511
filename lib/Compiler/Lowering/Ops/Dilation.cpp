#include "dialects/tf/WindowOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Sequences.h"
#include "lib/Compiler/Lowering/Shared/Window.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

class Dilation {
public:
  template <typename Op>
  Dilation(TensorBuilder &b, Op op)
      : b(b), window(b, op, 4), x(window.image(op.getInput(), "the input")),
        filter(b.get(op.getFilter(), 3, "the filter")),
        lowest(lowestFinite(b, x.dtype())) {
    b.requireEqual(x.dim(3), filter.dim(2), "the input has ", x.dim(3),
                   " channels, but the filter has ", filter.dim(2));
    window.slideSpatial(x.shape(), filter.shape(), op.getStrides(),
                        op.getRates());
    shape = chain({x.dim(0), window.outputSizes(), x.dim(3)});
  }

  Tensor apply() const {
    return b.map(shape, x.dtype(), [&](Index i) { return greatest(i); });
  }

  /// The first tap that gives a window its result gets that window's gradient.
  Tensor gradient(const Tensor &dy, bool ofFilter) const {
    b.requireSameShape(dy.shape(), shape, "out_backprop has shape ", dy.shape(),
                       ", not ", shape);
    Type i64 = b.builder.getI64Type();
    const Dims &whole = ofFilter ? filter.shape() : x.shape();
    Dim count = product(window.taps());
    Tensor targets = b.map(shape, i64, [&](Index i) {
      Scalar most = greatest(i);
      Scalar first = b.reduce(Combiner::Min, window.taps(), [&](Index tap) {
        return select(sumAt(i, tap) == most,
                      b.scalar(linearize(tap, window.taps()), i64),
                      b.scalar(count, i64));
      });
      Dims at = delinearize(
          b.indexFrom(minimum(first, b.scalar(count - 1, i64))), window.taps());
      if (ofFilter)
        return b.scalar(linearize(chain({at, i[3]}), whole), i64);
      for (auto [position, slide, output] :
           llvm::zip(at, window.slides(), i.drop_front()))
        position =
            min(max(slide.position(output, position), 0), slide.inputSize - 1);
      return b.scalar(linearize(chain({i[0], at, i[3]}), whole), i64);
    });
    Tensor zeros =
        b.full({product(whole)},
               b.accumulatorOf(dy.dtype(), ofFilter ? dy.size() : count), 0);
    return b.reshape(b.cast(scatterRows(b, zeros, targets, dy, std::plus<>(),
                                        BadIndices::Ignore),
                            dy.dtype()),
                     whole);
  }

private:
  Scalar sumAt(Index i, Index tap) const {
    Scalar weight =
        filter.padded(chain({tap, i[3]}), window.bounds(i.drop_front(), tap),
                      numberAttr(x.dtype(), 0));
    return atLeast(window.element(x, i[0], i.drop_front(), tap, i[3], lowest) +
                       weight,
                   lowest, x.dtype());
  }

  Scalar greatest(Index i) const {
    return b.reduce(Combiner::Max, window.taps(),
                    [&](Index tap) { return sumAt(i, tap); });
  }

  TensorBuilder &b;
  Window window;
  Tensor x, filter;
  TypedAttr lowest;
  Dims shape;
};

} // namespace

void addDilationLowerings(Lowerings &lowerings) {
  lowerings.add<tf::Dilation2DOp>(
      [](TensorBuilder &b, auto op) { return Dilation(b, op).apply(); });
  lowerings.add<tf::Dilation2DBackpropInputOp, tf::Dilation2DBackpropFilterOp>(
      [](TensorBuilder &b, auto op) {
        return Dilation(b, op).gradient(
            b.get(op.getOutBackprop()),
            isa<tf::Dilation2DBackpropFilterOp>(*op));
      });
}

} // namespace kiln::lowering
