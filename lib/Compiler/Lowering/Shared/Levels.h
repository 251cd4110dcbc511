// Quantised integers. The order of the arithmetic decides which way a value
// near a half goes, so it is TensorFlow's.

#pragma once

#include "lib/Compiler/Lowering/Shared/Images.h"

namespace kiln::lowering {

/// The values of an integer dtype.
struct Levels {
  explicit Levels(mlir::Type dtype)
      : dtype(dtype), steps(std::exp2(dtype.getIntOrFloatBitWidth()) - 1),
        first(dtype.isUnsignedInteger() ? 0 : -(steps + 1) / 2),
        last(first + steps) {}

  /// The nearest level to a whole number. The last int32 is not a float32.
  Scalar nearest(const Scalar &x) const {
    return convert(
        clamp(x, first,
              x.dtype().isF32() ? std::min(last, 0x1p31 - 128) : last),
        dtype);
  }

  /// The level of `x` in a range whose least number is moved to a whole number
  /// of steps from zero. It may be no level of the dtype.
  Scalar levelOf(const Scalar &x, const Scalar &min, const Scalar &max) const {
    Scalar width = toDouble(max - min);
    Scalar perUnit =
        select(min == max, 0,
               x.dtype().isF64() ? (steps + 1) / (width * ((steps + 1) / steps))
                                 : convert(steps / width, x.dtype()));
    return roundAway(x * perUnit) -
           (roundAway(convert(min, x.dtype()) * perUnit) - first);
  }

  /// The reverse, as a float32.
  Scalar numberOf(const Scalar &level, const Scalar &min,
                  const Scalar &max) const {
    Scalar step = toDouble(max - min) / steps,
           narrow = convert(step, min.dtype());
    Scalar least = toDouble(roundAway(min / narrow) * narrow);
    return select(
        min == max, min,
        convert(least + (toDouble(level) - first) * step, min.dtype()));
  }

  static Scalar toDouble(const Scalar &x) {
    return convert(x, x.builder().getF64Type());
  }

  mlir::Type dtype;
  double steps, first, last;
};

} // namespace kiln::lowering
