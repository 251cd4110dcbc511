#include "dialects/tf/BitsOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

int64_t widthOf(Type dtype) { return 8 * prim::elementBytes(dtype); }

Type unsignedType(Type dtype) {
  return IntegerType::get(dtype.getContext(), widthOf(dtype),
                          IntegerType::Unsigned);
}

Scalar shiftCount(const Scalar &y) {
  return minimum(maximum(y, 0), static_cast<double>(widthOf(y.dtype()) - 1));
}

/// The bits of an element as it is stored, which for a half type are not those
/// that it is computed in.
Scalar bitsAt(const Tensor &tensor, Index index) {
  return bitcast(convert(tensor(index), tensor.dtype()),
                 unsignedType(tensor.dtype()));
}

/// Each element becomes a row of narrower ones, or stays one of equal width.
Tensor splitBits(TensorBuilder &b, const Tensor &input, Type dtype) {
  Dims shape = input.shape();
  int64_t count = widthOf(input.dtype()) / widthOf(dtype);
  if (count > 1)
    shape.push_back(count);
  return b.map(shape, dtype, [&](Index index) {
    Scalar bits = bitsAt(input, index.take_front(input.rank()));
    if (count > 1)
      bits = bits >> b.scalar(index.back() * widthOf(dtype), bits.dtype());
    return bitcast(convert(bits, unsignedType(dtype)), dtype);
  });
}

Tensor joinBits(TensorBuilder &b, const Tensor &input, Type dtype) {
  int64_t width = widthOf(input.dtype()), count = widthOf(dtype) / width;
  b.requireEqual(input.rank() ? input.dim(-1) : 1, count, "one ", dtype,
                 " takes a last dimension of ", count, ", not shape ",
                 input.shape());
  Type whole = unsignedType(dtype);
  return b.map(Dims(ArrayRef(input.shape()).drop_back()), dtype,
               [&](Index index) {
                 Scalar bits = b.number(0, whole);
                 for (int64_t i = 0; i < count; ++i) {
                   Dims source(index);
                   source.push_back(i);
                   bits = bits | convert(bitsAt(input, source), whole)
                                     << static_cast<double>(i * width);
                 }
                 return bitcast(bits, dtype);
               });
}

Tensor lowerBitcast(TensorBuilder &b, tf::BitcastOp op) {
  Tensor input = b.get(op.getInput());
  return widthOf(input.dtype()) < widthOf(dtypeOf(op))
             ? joinBits(b, input, dtypeOf(op))
             : splitBits(b, input, dtypeOf(op));
}

Tensor lowerPopulationCount(TensorBuilder &b, tf::PopulationCountOp op) {
  Tensor x = b.get(op.getX());
  return b.map(x.shape(), dtypeOf(op),
               [&](Index index) { return x(index).apply<math::CtPopOp>(); });
}

Scalar nextAfter(const Scalar &x, const Scalar &towards) {
  Scalar bits = bitcast(x, unsignedType(x.dtype()));
  Scalar grows = (x < towards) == (x > 0);
  Scalar next = bitcast(select(grows, bits + 1, bits - 1), x.dtype());
  Scalar least = bitcast(Scalar(1).like(bits), x.dtype());
  next = select(x == 0, least.apply<math::CopySignOp>(towards), next);
  return select(isNan(x) | isNan(towards), NAN,
                select(x == towards, towards, next));
}

} // namespace

void addBitsLowerings(Lowerings &lowerings) {
  lowerings.addElementwise<tf::LeftShiftOp>(
      [](Scalar x, Scalar y) { return x << shiftCount(y); });
  lowerings.addElementwise<tf::RightShiftOp>(
      [](Scalar x, Scalar y) { return x >> shiftCount(y); });
  lowerings.addElementwise<tf::NextAfterOp>(nextAfter);
  lowerings.add<tf::PopulationCountOp>(lowerPopulationCount);
  lowerings.add<tf::BitcastOp>(lowerBitcast);
}

} // namespace kiln::lowering
