#include "lib/Execution/HostCalls/HostCalls.h"

#include "lib/Execution/HostCalls/AnyRank.h"

namespace kiln::host {

const Tensor &Call::input(size_t index) const {
  if (index >= inputs.size())
    throw Error(Code::InvalidArgument,
                "input " + std::to_string(index) + " is missing");
  return inputs[index];
}

const Tensor &Call::requireScalar(size_t index) const {
  const Tensor &tensor = input(index);
  if (tensor.size() != 1)
    throw Error(Code::InvalidArgument, "input " + std::to_string(index) +
                                           " must be a scalar, not of shape " +
                                           toString(tensor.shape()));
  return tensor;
}

runtime::HostCallSite bind(const runtime::HostSite &site,
                           const Environment &environment,
                           const Registry &registry) {
  auto found = registry.find(site.callee);
  if (found == registry.end())
    throw Error(Code::Unimplemented,
                "there is no host call '" + site.callee + "'");
  Attributes attributes;
  for (const auto &[name, value] : site.attributes)
    attributes.set(name, value);
  AnyRank anyRank(attributes);
  return {[&function = found->second, attributes, anyRank,
           resultTypes = anyRank.gather(site.resultTypes), environment](
              std::span<const Tensor> inputs, const runtime::RunContext &run) {
            return anyRank.spread(
                function({inputs, attributes, resultTypes, environment, run}));
          },
          site.node};
}

} // namespace kiln::host
