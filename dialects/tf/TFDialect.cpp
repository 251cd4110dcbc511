#include "dialects/tf/Interfaces.h"
#include "dialects/tf/TF.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "dialects/tf/TFDialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/tf/TFTypes.cpp.inc"

namespace kiln::tf {

#define KILN_FAMILY(Family) void register##Family##Ops(Dialect &dialect);
#include "dialects/tf/Families.inc"

void TFDialect::initialize() {
  addTypes<StringType, ResourceType, VariantType>();
#define KILN_FAMILY(Family) register##Family##Ops(*this);
#include "dialects/tf/Families.inc"
  addInterface(makeInlinerInterface(*this));
}

Type elementTypeOf(DType dtype, MLIRContext *context) {
  Builder builder(context);
  unsigned bits = sizeOf(dtype) * 8;
  switch (dtype) {
  case DType::Float16:
    return builder.getF16Type();
  case DType::BFloat16:
    return builder.getBF16Type();
  case DType::Float32:
    return builder.getF32Type();
  case DType::Float64:
    return builder.getF64Type();
  case DType::Complex64:
    return ComplexType::get(builder.getF32Type());
  case DType::Complex128:
    return ComplexType::get(builder.getF64Type());
  case DType::Bool:
    return builder.getI1Type();
  case DType::String:
    return StringType::get(context);
  case DType::UInt8:
  case DType::UInt16:
  case DType::UInt32:
  case DType::UInt64:
    return builder.getIntegerType(bits, /*isSigned=*/false);
  default:
    return builder.getIntegerType(bits);
  }
}

std::optional<DType> dtypeOf(Type type) {
  Type element = getElementTypeOrSelf(type);
  type.getContext()->getOrLoadDialect<TFDialect>();
  for (int number = 1; number <= static_cast<int>(DType::UInt64); ++number)
    if (std::optional<DType> dtype = dtypeFromNumber(number);
        dtype && elementTypeOf(*dtype, type.getContext()) == element)
      return dtype;
  return std::nullopt;
}

std::string dtypeName(Type type) {
  if (std::optional<DType> dtype = dtypeOf(type))
    return std::string(nameOf(*dtype));
  std::string name;
  llvm::raw_string_ostream(name) << getElementTypeOrSelf(type);
  return StringRef(name).starts_with("!tf.") ? name.substr(4) : name;
}

} // namespace kiln::tf
