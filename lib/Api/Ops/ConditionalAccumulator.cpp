#include "kiln/ConditionalAccumulator.h"

namespace kiln {

ConditionalAccumulator::ConditionalAccumulator(
    const Ops &ops, DType dtype, const AccumulatorOptions &options)
    : resource(ops.ResourceConditionalAccumulator(
          dtype, options.shape,
          {.container = options.container,
           .shared_name = options.sharedName,
           .reduction_type =
               options.reduction == AccumulatorOptions::Reduction::Sum
                   ? "SUM"
                   : "MEAN"})),
      dtype(dtype) {}

Operation ConditionalAccumulator::applyGradient(const Output &gradient,
                                                int64_t localStep) const {
  Ops ops(resource);
  return ops.ResourceAccumulatorApplyGradient(resource, ops.constant(localStep),
                                              gradient);
}

Output ConditionalAccumulator::takeGradient(int32_t required) const {
  Ops ops(resource);
  return ops.ResourceAccumulatorTakeGradient(resource, ops.constant(required),
                                             dtype);
}

Output ConditionalAccumulator::numAccumulated() const {
  return Ops(resource).ResourceAccumulatorNumAccumulated(resource);
}

Operation ConditionalAccumulator::setGlobalStep(int64_t step) const {
  Ops ops(resource);
  return ops.ResourceAccumulatorSetGlobalStep(resource, ops.constant(step));
}

} // namespace kiln
