#include "lib/Model/Model.h"
#include "runtime/Gpu/Gpu.h"

#include "llvm/ADT/StringExtras.h"

namespace kiln::model {

std::vector<formats::CheckpointEntry>
Model::snapshot(runtime::ResourceManager &resources) const {
  std::vector<formats::CheckpointEntry> entries;
  for (const auto &variable : resources.variables())
    if (std::unique_lock lock = variable->lock(); variable->hasValue())
      entries.push_back({variable->name(), runtime::toHost(variable->value())});
  return entries;
}

std::string describeType(const TensorSpec &spec) {
  return std::string(spec.dtype ? nameOf(*spec.dtype) : "a tensor") + " " +
         (spec.shape ? toString(*spec.shape) : "of any shape");
}

std::vector<std::string> namesOf(llvm::ArrayRef<TensorSpec> specs) {
  std::vector<std::string> names;
  for (const TensorSpec &spec : specs)
    names.push_back(spec.name);
  return names;
}

Error missingInputs(llvm::ArrayRef<TensorSpec> inputs) {
  auto describe = [](const TensorSpec &input) {
    return "'" + input.name + "' (" + describeType(input) + ")";
  };
  return {Code::InvalidArgument,
          (inputs.size() == 1 ? "missing input " : "missing inputs ") +
              llvm::join(llvm::map_range(inputs, describe), ", ") +
              (inputs.size() == 1 ? "; feed it" : "; feed them")};
}

} // namespace kiln::model
