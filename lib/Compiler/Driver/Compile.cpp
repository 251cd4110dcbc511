#include "lib/Compiler/Compile.h"

#include "lib/Compiler/Codegen/Common/Target.h"
#include "lib/Compiler/Codegen/Gpu/Libdevice.h"
#include "lib/Compiler/Driver/Attempt.h"
#include "lib/Compiler/Objects/Emission.h"
#include "lib/Compiler/Passes/Prim/Stages.h"
#include "lib/Model/Digest.h"

#include "llvm/TargetParser/Host.h"

namespace kiln::compiler {
namespace {

using runtime::Guard;

/// Each failure makes one more feed a constant, or the piece shorter.
void lowerForFeeds(Attempt &attempt) {
  while (std::optional<Error> error = attempt.run(/*usesExample=*/true)) {
    std::vector<Guard::Constant> needed = attempt.neededValues();
    std::optional<size_t> cut = attempt.requestedCut();
    if (cut &&
        (needed.empty() ||
         !std::ranges::all_of(needed, isShapeLike, &Guard::Constant::value)))
      attempt.end = cut;
    else if (!needed.empty())
      llvm::append_range(attempt.constants, needed);
    else
      throw Error(*error);
  }
}

/// The example shows which sizes are equal, but must decide nothing else.
void lowerForAllSizes(Attempt &attempt) {
  if (attempt.run(/*usesExample=*/true) || !attempt.isGeneral())
    if (std::optional<Error> error = attempt.run(/*usesExample=*/false))
      throw Error(error->code(), error->what() + attempt.advice());
}

} // namespace

runtime::Artifact compile(const model::Model &model,
                          const model::Request &request,
                          const Specialization &specialization,
                          const Target &target, const Workspace &workspace) {
  Attempt attempt(model, request, specialization, target, workspace);
  if (specialization.isFinal)
    lowerForAllSizes(attempt);
  else
    lowerForFeeds(attempt);
  runtime::Artifact artifact = attempt.describe();
  emit(attempt.module(), target, workspace, artifact);
  return artifact;
}

std::string keyOf(const model::Fingerprint &fingerprint,
                  const Specialization &specialization, const Target &target) {
  model::Digest digest;
  digest.add(fingerprint.digest, specialization.begin, specialization.isFinal,
             target.cpu, target.gpu, target.isSimulated, target.isSoft,
             target.isResident, target.threads, target.logsPlacement,
             target.makesDrafts, target.precision, target.holdsTrials,
             target.isGpuOptional);
  if (target.gpu && !target.isSimulated)
    digest.add(codegen::gpu::libdevice().size());
  for (const auto &[example, shape, isConstant, typical] : specialization.feeds)
    digest.add(example->dtype(), shape, isConstant, typical);
  return digest.finish();
}

std::vector<std::string> cpuNames() { return codegen::Target::names(); }

const std::string &describeHost() {
  static const std::string description = [] {
    std::vector<std::string> parts;
    for (const auto &feature : codegen::Target::hostFeatures())
      if (feature.second)
        parts.push_back(feature.first().str());
    llvm::sort(parts);
    parts.push_back(llvm::sys::getHostCPUName().str());
    parts.push_back(std::to_string(codegen::Target::host().cacheBytes));
    return llvm::join(parts, " ");
  }();
  return description;
}

bool hasLibdevice() { return !codegen::gpu::libdevice().empty(); }

bool isShapeLike(const Tensor &tensor) {
  return transforms::isShapeLike(tensor.dtype(), tensor.size());
}

} // namespace kiln::compiler
