#include "lib/Execution/HostCalls/Widening.h"

#include "kiln/Error.h"
#include "lib/Model/Formats/Elements.h"

namespace kiln::host {
namespace {

template <typename To, typename From> To convert(const From &value) {
  if constexpr (std::same_as<To, std::string> ||
                std::same_as<From, std::string>)
    throw Error(Code::InvalidArgument, "strings are not numbers");
  else if constexpr (formats::Half<From>)
    return convert<To>(formats::toDouble(value));
  else if constexpr (formats::Complex<From> && !formats::Complex<To>)
    return convert<To>(value.real());
  else if constexpr (formats::Half<To>)
    return formats::fromDouble<To>(value);
  else
    return static_cast<To>(value);
}

} // namespace

template <typename Wide>
void widen(const Tensor &tensor, int64_t offset, std::span<Wide> wide) {
  formats::visitDType(tensor.dtype(), [&]<typename T>() {
    std::ranges::transform(tensor.values<T>().subspan(offset, wide.size()),
                           wide.begin(), convert<Wide, T>);
  });
}

template <typename Wide>
void narrow(std::span<const Wide> wide, Tensor &tensor, int64_t offset) {
  formats::visitDType(tensor.dtype(), [&]<typename T>() {
    std::ranges::transform(wide, tensor.mutableValues<T>().begin() + offset,
                           convert<T, Wide>);
  });
}

template void widen(const Tensor &, int64_t, std::span<double>);
template void widen(const Tensor &, int64_t, std::span<Complex>);
template void narrow(std::span<const double>, Tensor &, int64_t);
template void narrow(std::span<const Complex>, Tensor &, int64_t);

} // namespace kiln::host
