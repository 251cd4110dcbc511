#include "lib/Compiler/Codegen/Cpu/NarrowCopy.h"

#include "lib/Compiler/Passes/Prim/StageBuilders.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace kiln::transforms;

namespace kiln::codegen {
namespace {

Value number(ImplicitLocOpBuilder &b, float value) {
  return arith::ConstantOp::create(b, b.getF32FloatAttr(value));
}

/// The integer nearest to `x / step`. Unlike a conversion, this is defined for
/// a NaN. Its row's step is then not finite, and so neither are its results.
Value quantize(ImplicitLocOpBuilder &b, Value x, Value step, Type part) {
  // Adding this leaves the rounded number in the float's low bits.
  constexpr float kRounder = 1.5F * (1 << 23);
  Value shifted = arith::AddFOp::create(
      b,
      arith::MulFOp::create(b, x, arith::DivFOp::create(b, number(b, 1), step)),
      number(b, kRounder + (part.isUnsignedInteger() ? 128 : 0)));
  return arith::TruncIOp::create(
      b, prim::scalarTypeOf(part),
      arith::BitcastOp::create(b, b.getI32Type(), shifted));
}

} // namespace

NarrowCopy::NarrowCopy(ImplicitLocOpBuilder &b, prim::LoadOp load,
                       const Nest &own, const Nest &depth,
                       const Format &format) {
  Dims loops = own.indices, shape = own.extents;
  loops.append(depth.indices);
  shape.append(depth.extents);
  auto element = [&](const Dims &index) -> Value {
    return prim::LoadOp::create(
        b, load.getSource(), substitute(load.getOffset(), loops, index),
        depth.extents.back() - 1 - index.back(), b.getF32FloatAttr(0));
  };
  if (format.limit)
    steps = buildMap(b, own.extents, b.getF32Type(), [&](const Dims &outer) {
      // Keeps the reciprocal of a step finite.
      constexpr float kLeastStep = 1e-37F;
      Value largest =
          buildReduce(b, arith::AtomicRMWKind::maximumf, depth.extents,
                      b.getF32Type(), [&](const Dims &inner) -> Value {
                        Dims index = outer;
                        index.append(inner);
                        return math::AbsFOp::create(b, element(index));
                      });
      return Value(arith::MaximumFOp::create(
          b, arith::DivFOp::create(b, largest, number(b, format.limit)),
          number(b, kLeastStep)));
    });

  Dims wordShape = shape;
  wordShape.back() = ceilDiv(shape.back(), format.perWord);
  shape.back() = wordShape.back() * format.perWord;
  words = parts = buildMap(b, shape, format.part, [&](const Dims &i) -> Value {
    if (!steps)
      return arith::TruncFOp::create(b, format.part, element(i));
    Value step = prim::LoadOp::create(
        b, steps, ArrayRef(i).take_front(own.indices.size()));
    return quantize(b, element(i), step, format.part);
  });
  if (format.perWord > 1)
    words = prim::BitcastOp::create(
        b,
        prim::tensorType(wordShape,
                         b.getIntegerType(format.perWord *
                                          format.part.getIntOrFloatBitWidth())),
        parts);
}

} // namespace kiln::codegen
