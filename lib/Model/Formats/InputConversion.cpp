#include "kiln/Error.h"
#include "kiln/TensorFiles.h"
#include "lib/Model/Formats/Elements.h"

namespace kiln {
using namespace formats;
namespace {

template <typename T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;

/// The bytes in a real number, or in one part of a complex one.
template <typename T>
constexpr size_t kPrecision = sizeof(T) / (Complex<T> ? 2 : 1);

/// Whether any float of type `From` is accepted as a `To`. Doubles may round
/// because they are what NumPy and literals give unless told otherwise.
template <typename From, typename To>
concept FloatConverts =
    ((Real<From> && Real<To>) ||
     ((Real<From> || Complex<From>) && Complex<To>)) &&
    (kPrecision<From> == sizeof(double) || kPrecision<From> < kPrecision<To> ||
     (kPrecision<From> == kPrecision<To> && Complex<To>));

template <typename To, typename From> To convertFloat(From value) {
  if constexpr (Complex<From>)
    return To(value);
  else if constexpr (Complex<To>)
    return To(toDouble(value));
  else
    return fromDouble<To>(toDouble(value));
}

/// Gives nullopt unless a `To` holds `value` exactly.
template <typename To> std::optional<To> convertInteger(__int128_t value) {
  if constexpr (Complex<To>) {
    return convertInteger<typename To::value_type>(value);
  } else if constexpr (Real<To>) {
    To result = fromDouble<To>(static_cast<double>(value));
    double back = toDouble(result);
    if (std::isfinite(back) && static_cast<__int128_t>(back) == value)
      return result;
  } else if (auto result = static_cast<To>(value); result == value) {
    return result;
  }
  return std::nullopt;
}

[[noreturn]] void refuseValue(const std::string &value, DType from, DType to) {
  throw Error(Code::InvalidArgument,
              "the " + std::string(nameOf(from)) + " value " + value +
                  " does not fit exactly in " + std::string(nameOf(to)));
}

[[noreturn]] void refuseDType(DType from, DType to) {
  std::string wanted(nameOf(to));
  throw Error(Code::InvalidArgument,
              "expected " + wanted + " but got " + std::string(nameOf(from)) +
                  "; convert the values to " + wanted + " first");
}

template <typename From, typename To> Tensor convert(const Tensor &tensor) {
  if constexpr (FloatConverts<From, To> ||
                (Integer<From> && !std::same_as<To, std::string>)) {
    Tensor result(dtypeOf<To>(), tensor.shape());
    To *next = static_cast<To *>(result.mutableData());
    for (From value : tensor.values<From>()) {
      if constexpr (!Integer<From>)
        *next++ = convertFloat<To>(value);
      else if (std::optional<To> exact = convertInteger<To>(value))
        *next++ = *exact;
      else
        refuseValue(std::to_string(value), tensor.dtype(), result.dtype());
    }
    return result;
  } else {
    refuseDType(dtypeOf<From>(), dtypeOf<To>());
  }
}

} // namespace

Tensor convertInput(const Tensor &tensor, DType dtype) {
  if (tensor.dtype() == dtype)
    return tensor;
  if (tensor.size() == 0)
    return {dtype, tensor.shape()};
  return visitDType(tensor.dtype(), [&]<typename From>() {
    return visitDType(dtype,
                      [&]<typename To>() { return convert<From, To>(tensor); });
  });
}

} // namespace kiln
