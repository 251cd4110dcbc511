#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kiln {

/// Element types, with the numbers of TensorFlow's `DataType`.
enum class DType {
  Float32 = 1,
  Float64 = 2,
  Int32 = 3,
  UInt8 = 4,
  Int16 = 5,
  Int8 = 6,
  String = 7,
  Complex64 = 8,
  Int64 = 9,
  Bool = 10,
  BFloat16 = 14,
  UInt16 = 17,
  Complex128 = 18,
  Float16 = 19,
  UInt32 = 22,
  UInt64 = 23,
};

/// The name that TensorFlow's Python API uses, such as "float32".
std::string_view nameOf(DType dtype);

/// The dtype that has this name, if any has.
std::optional<DType> dtypeNamed(std::string_view name);

/// Whether it is one of the four real floating-point types.
bool isFloat(DType dtype);

/// The bytes that one element takes in a `Tensor`. A string element is a
/// `std::string`.
size_t sizeOf(DType dtype);

/// The dtype that has this `DataType` number, if tensors can hold it.
std::optional<DType> dtypeFromNumber(int number);

/// The bits of an IEEE half.
struct Float16 {
  uint16_t bits;
};

/// The bits of a bfloat16.
struct BFloat16 {
  uint16_t bits;
};

/// The dtype whose elements are the C++ type `T`.
template <typename T> constexpr DType dtypeOf() = delete;
// clang-format off
template <> constexpr DType dtypeOf<float>() { return DType::Float32; }
template <> constexpr DType dtypeOf<double>() { return DType::Float64; }
template <> constexpr DType dtypeOf<Float16>() { return DType::Float16; }
template <> constexpr DType dtypeOf<BFloat16>() { return DType::BFloat16; }
template <> constexpr DType dtypeOf<bool>() { return DType::Bool; }
template <> constexpr DType dtypeOf<int8_t>() { return DType::Int8; }
template <> constexpr DType dtypeOf<int16_t>() { return DType::Int16; }
template <> constexpr DType dtypeOf<int32_t>() { return DType::Int32; }
template <> constexpr DType dtypeOf<int64_t>() { return DType::Int64; }
template <> constexpr DType dtypeOf<uint8_t>() { return DType::UInt8; }
template <> constexpr DType dtypeOf<uint16_t>() { return DType::UInt16; }
template <> constexpr DType dtypeOf<uint32_t>() { return DType::UInt32; }
template <> constexpr DType dtypeOf<uint64_t>() { return DType::UInt64; }
template <> constexpr DType dtypeOf<std::complex<float>>() { return DType::Complex64; }
template <> constexpr DType dtypeOf<std::complex<double>>() { return DType::Complex128; }
template <> constexpr DType dtypeOf<std::string>() { return DType::String; }
// clang-format on

} // namespace kiln
