#include "kiln/Operators.h"

#include "kiln/TensorFiles.h"
#include "lib/Model/Formats/Elements.h"

#include <ostream>

namespace kiln {
namespace {

DType dtypeOfTensor(const Output &tensor) {
  if (std::optional<DType> dtype = tensor.dtype())
    return *dtype;
  throw Error(Code::InvalidArgument,
              "'" + tensor.name() + "' is a handle, and has no arithmetic");
}

/// The tensor that decides the dtype and the environment.
const Output &leaderOf(const Operand &x, const Operand &y) {
  if (!x.tensor() && !y.tensor())
    throw Error(Code::InvalidArgument, "one of the operands must be a tensor");
  return x.tensor() ? *x.tensor() : *y.tensor();
}

Output apply(const char *type, const Operand &x, const Operand &y) {
  const Output &leader = leaderOf(x, y);
  DType dtype = dtypeOfTensor(leader);
  Ops ops(leader);
  OperationBuilder builder = ops.opBuilder(type);
  for (const Operand *operand : {&x, &y}) {
    // Copying a tensor costs two atomic operations, which a small op notices.
    if (const Output *tensor = operand->tensor())
      builder.addInput(*tensor);
    else
      builder.addInput(operand->toOutput(ops, dtype));
  }
  return builder.build().output(0);
}

bool has(DType dtype, const Operand &x, const Operand &y) {
  return leaderOf(x, y).dtype() == dtype;
}

bool isInteger(DType dtype) {
  return formats::visitDType(dtype, []<typename T>() {
    return std::integral<T> && !std::same_as<T, bool>;
  });
}

} // namespace

Output Operand::toOutput(const Ops &ops, DType dtype) const {
  if (const Output *given = tensor())
    return *given;
  return TensorLike(*this).toOutput(ops, dtype);
}

Output operator+(const Operand &x, const Operand &y) {
  return apply(has(DType::String, x, y) ? "Add" : "AddV2", x, y);
}
Output operator-(const Operand &x, const Operand &y) {
  return apply("Sub", x, y);
}
Output operator*(const Operand &x, const Operand &y) {
  return apply("Mul", x, y);
}

Output operator/(const Operand &x, const Operand &y) {
  const Output &leader = leaderOf(x, y);
  DType dtype = dtypeOfTensor(leader);
  if (!isInteger(dtype) || (y.tensor() && y.tensor()->dtype() != dtype))
    return apply("RealDiv", x, y);
  Ops ops(leader);
  DType real = sizeOf(dtype) < 4 ? DType::Float32 : DType::Float64;
  Output dividend = ops.Cast(x.toOutput(ops, dtype), real);
  return ops.RealDiv(dividend, ops.Cast(y.toOutput(ops, dtype), real));
}

Output operator%(const Operand &x, const Operand &y) {
  return apply("FloorMod", x, y);
}
Output floorDivide(const Operand &x, const Operand &y) {
  return apply("FloorDiv", x, y);
}
Output pow(const Operand &x, const Operand &y) { return apply("Pow", x, y); }
Output operator-(const Output &x) { return Ops(x).Neg(x); }

Output operator==(const Operand &x, const Operand &y) {
  return apply("Equal", x, y);
}
Output operator!=(const Operand &x, const Operand &y) {
  return apply("NotEqual", x, y);
}
Output operator<(const Operand &x, const Operand &y) {
  return apply("Less", x, y);
}
Output operator<=(const Operand &x, const Operand &y) {
  return apply("LessEqual", x, y);
}
Output operator>(const Operand &x, const Operand &y) {
  return apply("Greater", x, y);
}
Output operator>=(const Operand &x, const Operand &y) {
  return apply("GreaterEqual", x, y);
}

Output operator&(const Operand &x, const Operand &y) {
  return apply(has(DType::Bool, x, y) ? "LogicalAnd" : "BitwiseAnd", x, y);
}
Output operator|(const Operand &x, const Operand &y) {
  return apply(has(DType::Bool, x, y) ? "LogicalOr" : "BitwiseOr", x, y);
}
Output operator^(const Operand &x, const Operand &y) {
  return apply(has(DType::Bool, x, y) ? "NotEqual" : "BitwiseXor", x, y);
}
Output operator~(const Output &x) {
  return x.dtype() == DType::Bool ? Ops(x).LogicalNot(x) : Ops(x).Invert(x);
}

Output matmul(const Output &a, const Output &b) {
  return Ops(a).BatchMatMulV2(a, b);
}

std::ostream &operator<<(std::ostream &stream, const Tensor &tensor) {
  return stream << nameOf(tensor.dtype()) << ' ' << toString(tensor.shape())
                << " = " << abridge(tensor);
}

std::ostream &operator<<(std::ostream &stream, const Output &tensor) {
  if (!tensor.dtype())
    return stream << "handle " << tensor.name();
  if (tensor.hasValue())
    return stream << tensor.tensor();
  return stream << nameOf(*tensor.dtype()) << ' ' << toString(tensor.shape())
                << ' ' << tensor.name();
}

} // namespace kiln
