#include "kiln/DType.h"

namespace kiln {
namespace {

struct Facts {
  std::string_view name;
  size_t size = 0;
};

Facts factsOf(DType dtype) {
  // clang-format off
  switch (dtype) {
  case DType::Float32:    return {"float32", 4};
  case DType::Float64:    return {"float64", 8};
  case DType::Float16:    return {"float16", 2};
  case DType::BFloat16:   return {"bfloat16", 2};
  case DType::Bool:       return {"bool", 1};
  case DType::Int8:       return {"int8", 1};
  case DType::Int16:      return {"int16", 2};
  case DType::Int32:      return {"int32", 4};
  case DType::Int64:      return {"int64", 8};
  case DType::UInt8:      return {"uint8", 1};
  case DType::UInt16:     return {"uint16", 2};
  case DType::UInt32:     return {"uint32", 4};
  case DType::UInt64:     return {"uint64", 8};
  case DType::Complex64:  return {"complex64", 8};
  case DType::Complex128: return {"complex128", 16};
  case DType::String:     return {"string", sizeof(std::string)};
  }
  // clang-format on
  return {};
}

} // namespace

std::string_view nameOf(DType dtype) { return factsOf(dtype).name; }

std::optional<DType> dtypeNamed(std::string_view name) {
  for (int number = 1; number <= static_cast<int>(DType::UInt64); ++number)
    if (std::optional<DType> dtype = dtypeFromNumber(number);
        dtype && nameOf(*dtype) == name)
      return dtype;
  return std::nullopt;
}

bool isFloat(DType dtype) {
  return dtype == DType::Float16 || dtype == DType::BFloat16 ||
         dtype == DType::Float32 || dtype == DType::Float64;
}

size_t sizeOf(DType dtype) { return factsOf(dtype).size; }

std::optional<DType> dtypeFromNumber(int number) {
  auto dtype = static_cast<DType>(number);
  return sizeOf(dtype) ? std::optional(dtype) : std::nullopt;
}

} // namespace kiln
