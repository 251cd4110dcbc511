// What passes and lowerings agree on about accumulators.

#pragma once

#include "dialects/tf/AccumulatorOps.h"
#include "dialects/tf/CallPath.h"

namespace kiln::tf {

/// On an op that makes an accumulator: the rank of the gradients that it is
/// known to hold.
constexpr llvm::StringLiteral kGradientRankAttr = "tf.gradient_rank";

/// The name of an accumulator in its container. A shared name never starts with
/// "_", so a private one does.
template <typename Op> std::string accumulatorName(Op op) {
  return op.getSharedName().empty() ? "_" + nodeName(op).str() + callSuffix(op)
                                    : op.getSharedName().str();
}

} // namespace kiln::tf
