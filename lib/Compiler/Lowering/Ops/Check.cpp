#include "dialects/tf/CheckOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

template <typename Op> Tensor lowerCheckNumerics(TensorBuilder &b, Op op) {
  Tensor x = b.get(op.getTensor());
  auto refuseAny = [&](Scalar (*isBad)(Scalar), StringRef what) {
    Tensor bad = b.reshape(b.elementwise(isBad, x), {x.size()});
    b.require(-b.dim(b.reduce(Combiner::Max, bad, 0, DropDims), "a test"),
              op.getMessage(), " : Tensor had ", what, " values");
  };
  refuseAny([](Scalar e) { return isNan(e); }, "NaN");
  refuseAny([](Scalar e) { return abs(e) == HUGE_VAL; }, "Inf");
  return x;
}

Tensor lowerToBool(TensorBuilder &b, tf::ToBoolOp op) {
  Tensor x = b.get(op.getInput());
  if (x.rank())
    return b.fromDims({isNonZero(x.size())}, {}, dtypeOf(op));
  return b.elementwise([](Scalar e) { return e != 0; }, x);
}

} // namespace

void addCheckLowerings(Lowerings &lowerings) {
  lowerings.add<tf::CheckNumericsOp, tf::CheckNumericsV2Op>(
      [](TensorBuilder &b, auto op) { return lowerCheckNumerics(b, op); });
  lowerings.add<tf::ToBoolOp>(lowerToBool);
  lowerings.add<tf::GuaranteeConstOp>(
      [](TensorBuilder &b, auto op) { return b.get(op.getInput()); });
}

} // namespace kiln::lowering
