#include "lib/Execution/HostCalls/Accumulator.h"

#include "lib/Execution/HostCalls/HostCalls.h"

namespace kiln::host {
namespace {

using Tensors = std::vector<Tensor>;

/// Returns the accumulator's name, and the pair [container, name].
Tensors create(const Call &call) {
  const Attributes &attributes = call.attributes;
  std::string container = attributes.text("container");
  const std::string &name = attributes.text("shared_name");
  findAccumulator(call.environment.resources, container, name, [&] {
    return std::make_shared<Accumulator>(
        attributes.get<DType>("dtype"),
        attributes.get<std::optional<Shape>>("shape"),
        attributes.text("reduction_type") == "SUM"
            ? Accumulator::Reduction::Sum
            : Accumulator::Reduction::Mean);
  });
  return {Tensor::of<std::string>({}, {runtime::resourceName(container, name)}),
          Tensor::of<std::string>(
              {2}, {container.empty() ? "localhost" : container, name})};
}

std::shared_ptr<Accumulator> accumulatorOf(const Call &call) {
  std::span handle = call.input(0).values<std::string>();
  return call.environment.resources.lookup<Accumulator>(
      handle.size() == 2 ? runtime::resourceName(handle[0], handle[1])
                         : call.scalar<std::string>(0));
}

} // namespace

void addAccumulatorCalls(Registry &registry) {
  registry["ConditionalAccumulator"] = create;
  registry["AccumulatorApplyGradient"] = [](const Call &call) {
    accumulatorOf(call)->apply(call.scalar<int64_t>(1), call.input(2));
    return Tensors();
  };
  registry["AccumulatorTakeGradient"] = [](const Call &call) {
    return Tensors{accumulatorOf(call)->take(
        call.scalar<int32_t>(1), call.resultTypes.front(),
        call.attributes.get<std::vector<int64_t>>("shape"), call.run)};
  };
  registry["AccumulatorNumAccumulated"] = [](const Call &call) {
    return Tensors{Tensor::of<int32_t>({}, {accumulatorOf(call)->count()})};
  };
  registry["AccumulatorSetGlobalStep"] = [](const Call &call) {
    accumulatorOf(call)->setGlobalStep(call.scalar<int64_t>(1));
    return Tensors();
  };
}

} // namespace kiln::host
