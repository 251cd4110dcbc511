// Elementwise ops. Where one means what TensorFlow's does, it has that formula.

#include "lib/Compiler/Lowering/Shared/ComplexFunctions.h"
#include "lib/Compiler/Lowering/Shared/Images.h"
#include "lib/Compiler/Lowering/StableHlo/Node.h"

using namespace mlir;

namespace kiln::lowering::hlo {
namespace {

using Elements = ArrayRef<Scalar>;

double widthOf(const Scalar &x) { return x.dtype().getIntOrFloatBitWidth(); }

Scalar asInteger(const Scalar &x, IntegerType::SignednessSemantics sign) {
  return bitcast(x, IntegerType::get(x.dtype().getContext(),
                                     x.dtype().getIntOrFloatBitWidth(), sign));
}

/// An integer that is ordered as IEEE 754's totalOrder orders `x`.
Scalar totalOrderOf(const Scalar &x) {
  Scalar bits = asInteger(x, IntegerType::Signless);
  Scalar magnitude = ~(Scalar(1).like(bits) << widthOf(x) - 1);
  return select(bits < 0, bits ^ magnitude, bits);
}

Scalar compare(const Node &n, Elements x) {
  enum : uint8_t { Equal, NotEqual, AtLeast, Greater, AtMost, Less };
  constexpr int64_t kTotalOrder = 2;
  bool isTotal = x[0].isFloat() && n.integer("compare_type") == kTotalOrder;
  Scalar p = isTotal ? totalOrderOf(x[0]) : x[0],
         q = isTotal ? totalOrderOf(x[1]) : x[1];
  switch (n.axis("comparison_direction", Less + 1)) {
  case Equal:
    return p == q;
  case NotEqual:
    return p != q;
  case AtLeast:
    return p >= q;
  case Greater:
    return p > q;
  case AtMost:
    return p <= q;
  default:
    return p < q;
  }
}

/// As in XLA, a float that is out of an integer's range gives the nearest end
/// of it, and NaN gives zero.
Scalar convertTo(const Node &n, Elements x) {
  Type dtype = n.dtype();
  Scalar plain = convert(x[0], dtype);
  if (!x[0].isFloat() || !dtype.isInteger() || dtype.isInteger(1))
    return plain;
  bool isSigned = plain.isSigned();
  double limit = std::exp2(widthOf(plain) - isSigned);
  Scalar least = isSigned ? Scalar(-limit).like(plain) : Scalar(0).like(plain);
  return select(isNan(x[0]), 0,
                select(x[0] >= limit, ~least,
                       select(x[0] <= (isSigned ? -limit : 0), least, plain)));
}

/// A scalar of a half type is held as a float32.
Scalar sameBits(const Node &n, Elements x) {
  Type from = n.dtypeOf(n.op->getOperand(0).getType());
  n.expect(prim::elementBytes(from) == prim::elementBytes(n.dtype()) &&
           from.isInteger(1) == n.dtype().isInteger(1));
  return bitcast(convert(x[0], from), n.dtype());
}

Scalar constant(const Node &n, Elements) {
  auto value = n.attribute<SplatElementsAttr>("value");
  Type dtype = n.dtypeOf(value.getType());
  requireReal(dtype);
  TypedAttr element =
      dtype.isInteger()
          ? TypedAttr(IntegerAttr::get(prim::scalarTypeOf(dtype),
                                       value.getSplatValue<APInt>()))
          : FloatAttr::get(dtype, value.getSplatValue<APFloat>());
  return {n.b.builder, arith::ConstantOp::create(n.b.builder, element), dtype};
}

/// Rounds to the nearest number of a narrower format, which has no subnormals.
Scalar reducePrecision(const Node &n, Elements x) {
  auto real = dyn_cast<FloatType>(x[0].dtype());
  int64_t exponent = n.integer("exponent_bits"),
          mantissa = n.integer("mantissa_bits");
  n.expect(real && exponent > 0 && mantissa >= 0);
  int64_t own = real.getFPMantissaWidth() - 1;
  Scalar result = x[0];
  if (auto lost = static_cast<double>(own - mantissa); lost > 0) {
    Scalar bits = asInteger(result, IntegerType::Unsigned);
    bits = bits + (std::exp2(lost - 1) - 1) + ((bits >> lost) & 1);
    result = bitcast(bits >> lost << lost, real);
  }
  if (exponent < real.getWidth() - own - 1) {
    double bias = std::exp2(exponent - 1) - 1;
    Scalar size = abs(result);
    size = select(size >= std::exp2(bias + 1), HUGE_VAL,
                  select(size < std::exp2(1 - bias), 0, size));
    result = size.apply<math::CopySignOp>(result);
  }
  return select(isNan(x[0]), x[0], result);
}

Scalar quotient(const Scalar &x, const Scalar &y) {
  return x.dtype().isInteger() ? select(y == 0, -1, x / y) : x / y;
}

Scalar remainder(const Scalar &x, const Scalar &y) {
  return x.isFloat() ? x.apply<arith::RemFOp>(y) : x - quotient(x, y) * y;
}

Scalar power(const Scalar &x, const Scalar &y) {
  if (x.dtype().isInteger())
    throw UnsupportedDType{x.dtype()};
  return x.isComplex() ? complex::pow(x, y) : x.apply<math::PowFOp>(y);
}

/// A count that is negative or too large moves every bit out.
template <typename Shift>
Scalar shift(const Scalar &x, const Scalar &y,
             IntegerType::SignednessSemantics sign, Shift move) {
  Scalar bits = asInteger(x, sign), count = asInteger(y, IntegerType::Unsigned);
  Scalar moved = move(bits, asInteger(minimum(count, widthOf(x) - 1), sign));
  if (sign == IntegerType::Unsigned)
    moved = select(count < widthOf(x), moved, 0);
  return bitcast(moved, x.dtype());
}

Scalar leadingZeros(const Scalar &x) {
  Scalar bits = asInteger(x, IntegerType::Unsigned);
  for (int step = 1; step < widthOf(x); step *= 2)
    bits = bits | bits >> step;
  return bitcast((~bits).apply<math::CtPopOp>(), x.dtype());
}

/// What the dtype of an op's operands may be, beside being one for them all.
enum Domain : uint8_t { Any, Integers, Reals, Inexact };

bool contains(Domain domain, const Scalar &x) {
  return domain == Any ||
         (domain == Integers
              ? x.dtype().isInteger()
              : x.isFloat() || (domain == Inexact && x.isComplex()));
}

template <typename Formula>
void add(Rules &rules, StringRef kind, size_t count, Domain domain,
         Formula formula) {
  rules.ofScalars[kind] = {
      count, [=](const Node &n, Elements x) {
        for (const Scalar &each : x)
          n.expect(each.dtype() == x[0].dtype() && contains(domain, each));
        if constexpr (std::is_invocable_v<Formula, const Node &, Elements>)
          return formula(n, x);
        else if constexpr (std::is_invocable_v<Formula, Scalar>)
          return formula(x[0]);
        else
          return formula(x[0], x[1]);
      }};
}

void addTensorFlowFormulas(Rules &rules) {
  static constexpr std::tuple<StringLiteral, StringLiteral, size_t, Domain>
      kSame[] = {{"and", "BitwiseAnd", 2, Integers},
                 {"atan2", "Atan2", 2, Reals},
                 {"ceil", "Ceil", 1, Reals},
                 {"cosine", "Cos", 1, Inexact},
                 {"exponential", "Exp", 1, Inexact},
                 {"exponential_minus_one", "Expm1", 1, Inexact},
                 {"floor", "Floor", 1, Reals},
                 {"is_finite", "IsFinite", 1, Reals},
                 {"log", "Log", 1, Inexact},
                 {"log_plus_one", "Log1p", 1, Inexact},
                 {"logistic", "Sigmoid", 1, Inexact},
                 {"maximum", "Maximum", 2, Any},
                 {"mhlo.erf", "Erf", 1, Reals},
                 {"mhlo.tan", "Tan", 1, Inexact},
                 {"minimum", "Minimum", 2, Any},
                 {"multiply", "Mul", 2, Any},
                 {"negate", "Neg", 1, Any},
                 {"not", "Invert", 1, Integers},
                 {"or", "BitwiseOr", 2, Integers},
                 {"round_nearest_even", "Rint", 1, Reals},
                 {"rsqrt", "Rsqrt", 1, Inexact},
                 {"sign", "Sign", 1, Any},
                 {"sine", "Sin", 1, Inexact},
                 {"sqrt", "Sqrt", 1, Inexact},
                 {"subtract", "Sub", 2, Any},
                 {"tan", "Tan", 1, Inexact},
                 {"tanh", "Tanh", 1, Inexact},
                 {"xor", "BitwiseXor", 2, Integers}};
  for (auto [kind, name, count, domain] : kSame)
    add(rules, kind, count, domain,
        [&formula = *Lowerings::all().findFunction(name)](
            const Node &, Elements x) { return formula(x); });
}

} // namespace

void addElementRules(Rules &rules) {
  addTensorFlowFormulas(rules);
  add(rules, "add", 2, Any, [](Scalar x, Scalar y) {
    return x.dtype().isInteger(1) ? x | y : x + y;
  });
  add(rules, "abs", 1, Any,
      [](Scalar x) { return x.isComplex() ? complex::modulus(x) : abs(x); });
  add(rules, "divide", 2, Any, quotient);
  add(rules, "remainder", 2, Any, remainder);
  add(rules, "power", 2, Any, power);
  add(rules, "cbrt", 1, Reals, [](Scalar x) {
    return power(abs(x), 1.0 / 3).apply<math::CopySignOp>(x);
  });
  add(rules, "round_nearest_afz", 1, Reals, roundAway);
  add(rules, "reduce_precision", 1, Reals, reducePrecision);
  add(rules, "clamp", 3, Any, [](const Node &, Elements x) {
    return minimum(maximum(x[1], x[0]), x[2]);
  });
  add(rules, "compare", 2, Any, compare);
  add(rules, "convert", 1, Any, convertTo);
  add(rules, "bitcast_convert", 1, Any, sameBits);
  add(rules, "constant", 0, Any, constant);
  add(rules, "complex", 2, Reals, makeComplex);
  add(rules, "real", 1, Inexact, realPart);
  add(rules, "imag", 1, Inexact, imagPart);
  add(rules, "popcnt", 1, Integers,
      [](Scalar x) { return x.apply<math::CtPopOp>(); });
  add(rules, "count_leading_zeros", 1, Integers, leadingZeros);
  auto left = [](Scalar x, Scalar y) { return x << y; };
  auto right = [](Scalar x, Scalar y) { return x >> y; };
  add(rules, "shift_left", 2, Integers, [=](Scalar x, Scalar y) {
    return shift(x, y, IntegerType::Unsigned, left);
  });
  add(rules, "shift_right_logical", 2, Integers, [=](Scalar x, Scalar y) {
    return shift(x, y, IntegerType::Unsigned, right);
  });
  add(rules, "shift_right_arithmetic", 2, Integers, [=](Scalar x, Scalar y) {
    return shift(x, y, IntegerType::Signless, right);
  });
  for (StringRef kind : {"reshape", "broadcast_in_dim"})
    add(rules, kind, 1, Any, [](Scalar x) { return x; });
  rules.ofScalars["select"] = {3, [](const Node &n, Elements x) {
                                 n.expect(x[0].dtype().isInteger(1) &&
                                          x[1].dtype() == x[2].dtype());
                                 return select(x[0], x[1], x[2]);
                               }};
}

} // namespace kiln::lowering::hlo
