// Activations spend their time in `exp` and `erfc`, so those are written here,
// in about half the instructions of MLIR's. The coefficients are minimax fits
// for relative error.

#include "lib/Compiler/Codegen/Common/Polynomials.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/IR/TypeUtilities.h"

#include <numbers>

using namespace mlir;

namespace kiln::codegen {
namespace {

/// Arithmetic on float32, or on vectors of it.
class Expander {
public:
  Expander(PatternRewriter &rewriter, Operation *op)
      : b(rewriter), at(op->getLoc()), real(op->getResult(0).getType()),
        integer(b.getI32Type()) {
    if (auto vector = dyn_cast<VectorType>(real))
      integer = vector.clone(integer);
  }

  Value exp(Value x) {
    // Just past where the result overflows, and where it is no longer normal.
    return expWithin(atMost(atLeast(x, -87.5F), 89));
  }

  /// erfc(a) = exp(-a^2) t P(t), where t = 3 / (3 + a).
  Value erfc(Value x) {
    Value a = atMost(make<math::AbsFOp>(x), 9.25F);
    Value t = make<arith::DivFOp>(number(3), make<arith::AddFOp>(a, number(3)));
    Value scaled = make<arith::MulFOp>(
        t, polynomial(t, {-0.124945685F, 0.402394295F, -0.264881164F,
                          0.337940007F, 0.081551075F, 0.193573713F,
                          0.186215118F, 0.188152492F}));
    Value negated = make<arith::NegFOp>(a);
    Value power = make<arith::MulFOp>(negated, a);
    Value lost = fma(negated, a, make<arith::NegFOp>(power));
    Value tail =
        make<arith::MulFOp>(expWithin(power), fma(scaled, lost, scaled));
    Value isNegative =
        make<arith::CmpFOp>(arith::CmpFPredicate::OLT, x, number(0));
    return make<arith::SelectOp>(isNegative,
                                 make<arith::SubFOp>(number(2), tail), tail);
  }

private:
  template <typename Op, typename... Operands>
  Value make(Operands... operands) {
    return Op::create(b, at, operands...);
  }
  Value constant(Type type, TypedAttr value) {
    if (auto vector = dyn_cast<VectorType>(type))
      value = DenseElementsAttr::get(vector, Attribute(value));
    return make<arith::ConstantOp>(value);
  }
  Value number(float value) { return constant(real, b.getF32FloatAttr(value)); }
  Value fma(Value x, Value y, Value z) { return make<math::FmaOp>(x, y, z); }

  /// Unlike a minimum or maximum op, these clamps both let a NaN through and
  /// are one instruction on x86.
  Value atMost(Value x, float limit) {
    return bound(arith::CmpFPredicate::OLT, x, number(limit));
  }
  Value atLeast(Value x, float limit) {
    return bound(arith::CmpFPredicate::OGT, x, number(limit));
  }
  Value bound(arith::CmpFPredicate beyond, Value x, Value limit) {
    return make<arith::SelectOp>(make<arith::CmpFOp>(beyond, limit, x), limit,
                                 x);
  }

  /// The highest coefficient comes first.
  Value polynomial(Value x, ArrayRef<float> coefficients) {
    Value sum = number(coefficients.front());
    for (float coefficient : coefficients.drop_front())
      sum = fma(sum, x, number(coefficient));
    return sum;
  }

  /// exp(x) = 2^n exp(r), where n is x / ln 2 rounded down. The powers -127 and
  /// 128 have the bits of zero and of infinity, which are then the results.
  Value expWithin(Value x) {
    constexpr float kLn2High = 0.693359375F, kLn2Low = -2.12194440e-4F;
    // Adding this to n leaves n's biased exponent in the float's low bits.
    constexpr float kToExponent = (1 << 23) + 127;
    constexpr int kFractionBits = 23;
    Value n = make<math::FloorOp>(
        make<arith::MulFOp>(x, number(std::numbers::log2e_v<float>)));
    Value r = fma(n, number(-kLn2Low), fma(n, number(-kLn2High), x));
    Value fraction =
        polynomial(r, {0.00191248616F, 0.00786842778F, 0.0418549813F,
                       0.166631907F, 0.500002265F, 1, 1});
    Value exponent = make<arith::BitcastOp>(
        integer, make<arith::AddFOp>(n, number(kToExponent)));
    Value bits = make<arith::ShLIOp>(
        exponent, constant(integer, b.getI32IntegerAttr(kFractionBits)));
    return make<arith::MulFOp>(fraction, make<arith::BitcastOp>(real, bits));
  }

  PatternRewriter &b;
  Location at;
  Type real, integer;
};

template <typename Op, Value (Expander::*Function)(Value)>
LogicalResult expand(Op op, PatternRewriter &rewriter) {
  if (!getElementTypeOrSelf(op.getType()).isF32())
    return failure();
  rewriter.replaceOp(op, (Expander(rewriter, op).*Function)(op.getOperand()));
  return success();
}

} // namespace

void populatePolynomials(RewritePatternSet &patterns) {
  // A higher benefit than that of the patterns that call the C library.
  constexpr unsigned kBenefit = 2;
  patterns.add(expand<math::ExpOp, &Expander::exp>, kBenefit);
  patterns.add(expand<math::ErfcOp, &Expander::erfc>, kBenefit);
  populateMathPolynomialApproximationPatterns(
      patterns,
      [](StringRef name) {
        return llvm::is_contained(
            {"math.expm1", "math.log", "math.log1p", "math.tanh", "math.erf"},
            name);
      },
      kBenefit);
}

} // namespace kiln::codegen
