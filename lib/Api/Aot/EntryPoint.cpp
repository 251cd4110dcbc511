#include "lib/Api/Aot/EntryPoint.h"

#include "lib/Execution/Artifacts.h"
#include "lib/Execution/State.h"
#include "runtime/ThreadPool.h"

#include "llvm/ADT/STLExtras.h"

namespace kiln::aot {
namespace {

/// A tensor that fits `spec`, and has no elements.
Tensor exampleOf(const TensorSpec &spec) {
  // Unknown sizes that are equal in the example are taken to be equal where
  // they meet. No model is likely to have this size of its own.
  constexpr int64_t kExampleSize = 1009;
  Shape shape = spec.shape.value_or(Shape());
  std::ranges::replace(shape, -1, kExampleSize);
  return Tensor::wrap(*spec.dtype, shape, nullptr);
}

} // namespace

EntryPoint::EntryPoint(const model::Model &model, const model::Request &request,
                       const std::map<std::string, Tensor> &constants,
                       runtime::ResourceManager &resources,
                       const compiler::Target &target) {
  compiler::Specialization specialization{
      .state = std::bind_front(execution::shapeHeld, std::ref(resources)),
      .isFinal = true};
  std::vector<Tensor> examples(request.feeds.size());
  for (auto [spec, example] : llvm::zip(request.feeds, examples)) {
    bool isConstant = constants.contains(spec.name);
    example = isConstant ? constants.at(spec.name) : exampleOf(spec);
    specialization.feeds.push_back({&example, spec.shape, isConstant});
    // A value for a constant would be ignored, so it must be refused.
    if (!isConstant)
      unusedInputs.push_back(spec.name);
  }
  artifact = execution::obtainArtifact(model, request, specialization, target,
                                       {runtime::availableCpus()});

  for (const auto &[feed, sizes] : artifact.guard.arguments) {
    inputs.push_back({request.feeds[feed]});
    std::erase(unusedInputs, request.feeds[feed].name);
    for (int64_t size : sizes)
      inputs.back().symbols.push_back(size < 0 ? ~size : -1);
  }
  outputs = artifact.outputs;
  for (auto [output, name] : llvm::zip_equal(outputs, request.fetches))
    output.name = name;
}

} // namespace kiln::aot
