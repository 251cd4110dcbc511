#pragma once

#include "lib/Compiler/Lowering/TensorBuilder.h"

namespace kiln::lowering {

/// The shape `wanted`, in which one size may be -1, made to hold as many
/// elements as `from`.
Dims resolveShape(TensorBuilder &b, const Dims &from, const Dims &wanted);

} // namespace kiln::lowering
