#include "dialects/tf/ComplexOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/ComplexFunctions.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

template <typename Op>
void addPart(Lowerings &lowerings, Scalar (*part)(const Scalar &)) {
  lowerings.add<Op>([=](TensorBuilder &b, Op op) {
    Tensor z = b.get(op->getOperand(0));
    return b.map(z.shape(), dtypeOf(op),
                 [&](Index index) { return part(z(index)); });
  });
}

Tensor lowerComplex(TensorBuilder &b, tf::ComplexOp op) {
  return b.elementwise(
      [](Scalar re, Scalar im) {
        return makeComplex(realPart(re), realPart(im));
      },
      b.cast(b.get(op.getReal()), dtypeOf(op)),
      b.cast(b.get(op.getImag()), dtypeOf(op)));
}

} // namespace

void addComplexLowerings(Lowerings &lowerings) {
  lowerings.add<tf::ComplexOp>(lowerComplex);
  lowerings.addElementwise<tf::ConjOp>(conjugate);
  addPart<tf::RealOp>(lowerings, realPart);
  addPart<tf::ImagOp>(lowerings, imagPart);
  addPart<tf::AngleOp>(lowerings, complex::argument);
  addPart<tf::ComplexAbsOp>(lowerings, complex::modulus);
}

} // namespace kiln::lowering
