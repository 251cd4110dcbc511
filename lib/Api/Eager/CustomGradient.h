#pragma once

#include "lib/Api/Eager/Tape.h"
#include "lib/Api/Eager/Trace.h"

namespace kiln::eager {

/// TensorFlow's attribute for an op whose gradient is not its type's. No rule
/// applies to such an op.
constexpr const char *kGradientTypeAttr = "_gradient_op_type";

/// Copies of the first `count` of `inputs`, which are as `gradient` has them.
Outputs applyCustom(const std::shared_ptr<const CustomGradient> &gradient,
                    const Outputs &inputs, size_t count);

BackwardFunction backwardOf(std::shared_ptr<const CustomGradient> gradient,
                            Outputs outputs);

} // namespace kiln::eager
