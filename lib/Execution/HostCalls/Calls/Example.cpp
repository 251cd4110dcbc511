// The lowerings have checked that the keys, dtypes and shapes pair up.

#include "lib/Execution/HostCalls/Features.h"

namespace kiln::host {
namespace {

Tensors parse(const Call &call, const Keys &keys) {
  return parseExamples(
      call.input(0), keys,
      call.attributes.list<std::optional<Shape>>("dense_shapes"),
      call.inputs.last(keys.dense.size()), call.resultTypes);
}

/// Each key is an input of its own, between the names and the defaults.
Tensors parseExample(const Call &call) {
  size_t dense =
      call.attributes.list<std::optional<Shape>>("dense_shapes").size();
  std::vector<std::string> keys;
  for (size_t i = 2; i < call.inputs.size() - dense; ++i)
    keys.push_back(call.scalar<std::string>(i));
  return parse(call, {Strings(keys).first(keys.size() - dense),
                      Strings(keys).last(dense)});
}

} // namespace

void addExampleCalls(Registry &registry) {
  registry["ParseExample"] = parseExample;
  registry["ParseExampleV2"] = [](const Call &call) {
    auto keys = [&](size_t i) { return call.input(i).values<std::string>(); };
    return parse(call, {keys(2), keys(3), keys(4)});
  };
  registry["ParseSingleExample"] = [](const Call &call) {
    return parse(call, {call.attributes.list<std::string>("sparse_keys"),
                        call.attributes.list<std::string>("dense_keys")});
  };
}

} // namespace kiln::host
