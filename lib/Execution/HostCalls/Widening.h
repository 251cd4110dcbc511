// Numerical host calls work in double precision, whatever their dtype, and
// round once at the end.

#pragma once

#include "kiln/Tensor.h"

namespace kiln::host {

using Complex = std::complex<double>;

inline bool isComplex(DType dtype) {
  return dtype == DType::Complex64 || dtype == DType::Complex128;
}

/// Fills `wide` with the elements of `tensor` from `offset` on. `Wide` is
/// `double` or `Complex`.
template <typename Wide>
void widen(const Tensor &tensor, int64_t offset, std::span<Wide> wide);

/// The reverse. A tensor that is not complex takes the real parts.
template <typename Wide>
void narrow(std::span<const Wide> wide, Tensor &tensor, int64_t offset);

} // namespace kiln::host
