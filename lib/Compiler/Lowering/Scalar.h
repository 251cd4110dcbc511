// Arithmetic on single elements, inside the body of a map.

#pragma once

#include "dialects/prim/Prim.h"

#include "mlir/IR/Builders.h"

namespace kiln::lowering {

/// The dtype in which elements of `dtype` are computed: float32 for the half
/// types, and otherwise `dtype` itself.
mlir::Type computeTypeOf(mlir::Type dtype);

/// Thrown by arithmetic that has no meaning, or no lowering, for a dtype.
struct UnsupportedDType {
  mlir::Type dtype;
};

/// Throws `UnsupportedDType` unless `dtype` is boolean, integer or real.
void requireReal(mlir::Type dtype);

/// `number` as an element of `dtype`.
mlir::TypedAttr numberAttr(mlir::Type dtype, double number);

/// One element. Unlike an MLIR value, it knows whether it is unsigned. A plain
/// number converts to a Scalar, and takes the dtype of the one that it meets.
class Scalar {
public:
  Scalar(mlir::ImplicitLocOpBuilder &builder, mlir::Value value,
         mlir::Type dtype)
      : opBuilder(&builder), ssaValue(value), type(dtype) {}
  Scalar(double number) : number(number) {} // NOLINT(*-explicit-*)

  mlir::ImplicitLocOpBuilder &builder() const { return *opBuilder; }
  mlir::Value value() const { return ssaValue; }
  mlir::Type dtype() const { return type; }
  bool isFloat() const { return llvm::isa<mlir::FloatType>(type); }
  bool isComplex() const { return llvm::isa<mlir::ComplexType>(type); }
  bool isSigned() const {
    return type.isSignlessInteger() && !type.isInteger(1);
  }

  /// This scalar or, if it is a plain number, that number in `other`'s dtype.
  Scalar like(const Scalar &other) const;
  /// The value, if it is a compile-time constant.
  std::optional<double> constant() const;

  /// An op of the arith or math dialect whose result has this dtype.
  template <typename Op, typename... Others>
  Scalar apply(const Others &...others) const {
    requireReal(type);
    return {
        *opBuilder,
        opBuilder->createOrFold<Op>(ssaValue, others.like(*this).value()...),
        type};
  }

private:
  mlir::ImplicitLocOpBuilder *opBuilder = nullptr;
  mlir::Value ssaValue;
  mlir::Type type;
  double number = 0;
};

/// Arithmetic and equality are defined for complex numbers too.
Scalar operator+(const Scalar &a, const Scalar &b);
Scalar operator-(const Scalar &a, const Scalar &b);
Scalar operator*(const Scalar &a, const Scalar &b);
/// Integers round towards zero; see `divide` for the rest.
Scalar operator/(const Scalar &a, const Scalar &b);
Scalar operator-(const Scalar &a);

Scalar operator==(const Scalar &a, const Scalar &b);
Scalar operator!=(const Scalar &a, const Scalar &b);
Scalar operator<(const Scalar &a, const Scalar &b);
Scalar operator<=(const Scalar &a, const Scalar &b);
Scalar operator>(const Scalar &a, const Scalar &b);
Scalar operator>=(const Scalar &a, const Scalar &b);

/// Bitwise, and so logical for booleans.
Scalar operator&(const Scalar &a, const Scalar &b);
Scalar operator|(const Scalar &a, const Scalar &b);
Scalar operator^(const Scalar &a, const Scalar &b);
Scalar operator~(const Scalar &a);
/// The count must be less than the width. A signed number keeps its sign as it
/// moves right.
Scalar operator<<(const Scalar &a, const Scalar &count);
Scalar operator>>(const Scalar &a, const Scalar &count);

enum class Rounding { TowardsZero, Down };

/// Integer division that never traps: overflow wraps, and a divisor of zero is
/// taken as one.
Scalar divide(const Scalar &a, const Scalar &b, Rounding rounding);

Scalar select(const Scalar &condition, const Scalar &yes, const Scalar &no);
/// A NaN in either gives NaN.
Scalar minimum(const Scalar &a, const Scalar &b);
Scalar maximum(const Scalar &a, const Scalar &b);
Scalar isNan(const Scalar &x);
Scalar abs(const Scalar &x);
/// For real numbers; Shared/ComplexFunctions.h has the complex ones.
Scalar exp(const Scalar &x);
Scalar log(const Scalar &x);
Scalar rsqrt(const Scalar &x);

/// The parts must be float32 or float64.
Scalar makeComplex(const Scalar &re, const Scalar &im);
/// A real number is its own real part and conjugate.
Scalar realPart(const Scalar &x);
Scalar imagPart(const Scalar &x);
Scalar conjugate(const Scalar &x);

/// Converts as TensorFlow's `Cast` does.
Scalar convert(const Scalar &x, mlir::Type dtype);
/// The same bits, as a dtype of the same width.
Scalar bitcast(const Scalar &x, mlir::Type dtype);

} // namespace kiln::lowering
