#pragma once

#include <string_view>

namespace kiln {

/// The least precision that float32 products may use: on a GPU all of them, and
/// on a CPU those with constants, or with variables that the run does not
/// write. Inputs and outputs keep their dtypes, and a device that would gain
/// nothing uses more precision.
enum class Precision { Float32, TensorFloat32, BFloat16, Int8 };

/// "f32", "tf32", "bf16" or "int8".
std::string_view nameOf(Precision precision);
/// The reverse. Throws InvalidArgument for any other name.
Precision precisionNamed(std::string_view name);

} // namespace kiln
