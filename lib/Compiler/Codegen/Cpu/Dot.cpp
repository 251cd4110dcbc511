#include "lib/Compiler/Codegen/Cpu/Dot.h"

#include "lib/Compiler/Codegen/Common/Emitter.h"

using namespace mlir;

namespace kiln::codegen {
namespace {

/// The numbers in some words, one after another.
Value partsOf(ImplicitLocOpBuilder &builder, Value words, Type part) {
  unsigned bits = part.getIntOrFloatBitWidth();
  int64_t count = std::max<int64_t>(lanesOf(words), 1) *
                  getElementTypeOrSelf(words).getIntOrFloatBitWidth() / bits;
  return LLVM::BitcastOp::create(
      builder, VectorType::get(count, prim::scalarTypeOf(part)), words);
}

Value widen(ImplicitLocOpBuilder &builder, Value parts, Type part, Type wide) {
  Type type = VectorType::get(lanesOf(parts), wide);
  if (part.isBF16())
    return arith::ExtFOp::create(builder, type, parts);
  if (part.isUnsignedInteger())
    return arith::ExtUIOp::create(builder, type, parts);
  return builder.createOrFold<arith::ExtSIOp>(type, parts);
}

Value addPartByPart(ImplicitLocOpBuilder &builder, prim::DotOp dot, Value lhs,
                    Value rhs, Value sum) {
  bool isReal = dot.getType().isF32();
  lhs = widen(builder, lhs, dot.getLhsPart(), dot.getType());
  rhs = widen(builder, rhs, dot.getRhsPart(), dot.getType());
  Value all = isReal ? arith::MulFOp::create(builder, lhs, rhs).getResult()
                     : arith::MulIOp::create(builder, lhs, rhs);
  for (int32_t part = 0; part < dot.getNumParts(); ++part) {
    SmallVector<int32_t> places;
    for (int32_t place = part; place < lanesOf(all); place += dot.getNumParts())
      places.push_back(place);
    Value some = LLVM::BitcastOp::create(
        builder, sum.getType(),
        LLVM::ShuffleVectorOp::create(builder, all, all, places));
    sum = isReal ? arith::AddFOp::create(builder, sum, some).getResult()
                 : arith::AddIOp::create(builder, sum, some);
  }
  return sum;
}

} // namespace

Value addDot(ImplicitLocOpBuilder &builder, prim::DotOp dot, Value lhs,
             Value rhs, Value sum, const Target *target) {
  Type left = dot.getLhsPart(), right = dot.getRhsPart();
  lhs = partsOf(builder, lhs, left);
  rhs = partsOf(builder, rhs, right);
  int64_t bits = lanesOf(sum) * 32;
  if (!target || bits != target->vectorBytes * 8 ||
      !dot.getLhs().getType().isInteger(32))
    return addPartByPart(builder, dot, lhs, rhs, sum);

  auto call = [&](const Twine &name, ValueRange operands) {
    return LLVM::CallIntrinsicOp::create(builder, sum.getType(),
                                         builder.getStringAttr(name), operands)
        ->getResult(0);
  };
  if (left.isBF16() && target->hasBFloat16Dot)
    return call("llvm.x86.avx512bf16.dpbf16ps.512", {sum, lhs, rhs});
  if (!right.isSignlessInteger(8))
    return addPartByPart(builder, dot, lhs, rhs, sum);
  if (left.isUnsignedInteger(8) && target->integerDot == Target::Vnni)
    return call("llvm.x86.avx512.vpdpbusd." + Twine(bits), {sum, lhs, rhs});
  if (left.isSignlessInteger(8) && target->integerDot == Target::Sdot)
    return call("llvm.aarch64.neon.sdot", {sum, lhs, rhs});
  if (!left.isSignlessInteger(16) || target->integerDot != Target::Pairs)
    return addPartByPart(builder, dot, lhs, rhs, sum);
  Value pairs = call(bits == 128   ? "llvm.x86.sse2.pmadd.wd"
                     : bits == 256 ? "llvm.x86.avx2.pmadd.wd"
                                   : "llvm.x86.avx512.pmaddw.d.512",
                     {lhs, widen(builder, rhs, right, left)});
  return arith::AddIOp::create(builder, sum, pairs);
}

} // namespace kiln::codegen
