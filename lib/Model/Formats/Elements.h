#pragma once

#include "kiln/DType.h"

#include <algorithm>
#include <cmath>
#include <concepts>

namespace kiln::formats {

/// Calls `visitor.operator()<T>()`, where `T` is the element type of `dtype`.
template <typename Visitor> auto visitDType(DType dtype, Visitor visitor) {
  // clang-format off
  switch (dtype) {
  case DType::Float32:    return visitor.template operator()<float>();
  case DType::Float64:    return visitor.template operator()<double>();
  case DType::Float16:    return visitor.template operator()<Float16>();
  case DType::BFloat16:   return visitor.template operator()<BFloat16>();
  case DType::Bool:       return visitor.template operator()<bool>();
  case DType::Int8:       return visitor.template operator()<int8_t>();
  case DType::Int16:      return visitor.template operator()<int16_t>();
  case DType::Int32:      return visitor.template operator()<int32_t>();
  case DType::Int64:      return visitor.template operator()<int64_t>();
  case DType::UInt8:      return visitor.template operator()<uint8_t>();
  case DType::UInt16:     return visitor.template operator()<uint16_t>();
  case DType::UInt32:     return visitor.template operator()<uint32_t>();
  case DType::UInt64:     return visitor.template operator()<uint64_t>();
  case DType::Complex64:  return visitor.template operator()<std::complex<float>>();
  case DType::Complex128: return visitor.template operator()<std::complex<double>>();
  case DType::String:     break;
  }
  // clang-format on
  return visitor.template operator()<std::string>();
}

template <typename T>
concept Half = std::same_as<T, Float16> || std::same_as<T, BFloat16>;

template <typename T>
concept Real = Half<T> || std::floating_point<T>;

template <typename T>
concept Complex = std::same_as<T, std::complex<float>> ||
                  std::same_as<T, std::complex<double>>;

template <Half T> struct HalfLayout {
  static constexpr int kFractionBits = std::same_as<T, Float16> ? 10 : 7;
  static constexpr int kMaxExponent = (1 << (14 - kFractionBits)) - 1;
  static constexpr int kMinExponent = 1 - kMaxExponent;
  static constexpr int kImplicitOne = 1 << kFractionBits;
  static constexpr int kSign = 0x8000;
  static constexpr int kInfinity = kSign - kImplicitOne;
};

/// The exact value of a real element.
template <Real T> double toDouble(T value) {
  if constexpr (Half<T>) {
    using L = HalfLayout<T>;
    int bits = value.bits & ~L::kSign;
    int binade = std::max(bits >> L::kFractionBits, 1) - 1;
    double magnitude = std::ldexp(bits - binade * L::kImplicitOne,
                                  binade + L::kMinExponent - L::kFractionBits);
    if (bits >= L::kInfinity)
      magnitude = bits == L::kInfinity ? INFINITY : NAN;
    return value.bits & L::kSign ? -magnitude : magnitude;
  } else {
    return value;
  }
}

/// The nearest `T`, rounding once and with ties to even.
template <Real T> T fromDouble(double value) {
  if constexpr (Half<T>) {
    using L = HalfLayout<T>;
    double magnitude = std::abs(value);
    int bits = L::kInfinity;
    if (std::isnan(value)) {
      bits |= L::kImplicitOne / 2;
    } else if (std::ilogb(magnitude) <= L::kMaxExponent) {
      // Rounding up to the next power of two carries into the exponent.
      int exponent = std::max(std::ilogb(magnitude), L::kMinExponent);
      double scaled = std::ldexp(magnitude, L::kFractionBits - exponent);
      bits = (exponent - L::kMinExponent) * L::kImplicitOne +
             static_cast<int>(std::nearbyint(scaled));
    }
    return {static_cast<uint16_t>(bits | (std::signbit(value) ? L::kSign : 0))};
  } else {
    return static_cast<T>(value);
  }
}

} // namespace kiln::formats
