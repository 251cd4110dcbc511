#include "lib/Compiler/Codegen/Common/Target.h"

#include "llvm/TargetParser/Host.h"

#include <unistd.h>

namespace kiln::codegen {
namespace {

constexpr int64_t kKibibyte = 1024;
constexpr Target kSse{"sse4", 16, 16, 256 * kKibibyte};
constexpr Target kAvx2{"avx2", 32, 16, 512 * kKibibyte};
constexpr Target kAvx512{"avx512", 64, 32, 1024 * kKibibyte};
constexpr Target kNeon{"neon", 16, 32, 1024 * kKibibyte};

} // namespace

const llvm::StringMap<bool> &Target::hostFeatures() {
  static const llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  return features;
}

const Target &Target::host() {
  static const Target target = [] {
    const llvm::StringMap<bool> &features = hostFeatures();
    Target found = features.lookup("avx512f") ? kAvx512
                   : features.lookup("avx2")  ? kAvx2
                   : features.lookup("neon")  ? kNeon
                                              : kSse;
    if (long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0)
      found.cacheBytes = bytes;
    return found;
  }();
  return target;
}

std::optional<Target> Target::find(llvm::StringRef name) {
  if (name == "host")
    return host();
  for (const Target &target : {kSse, kAvx2, kAvx512, kNeon})
    if (name == target.name)
      return target;
  return std::nullopt;
}

mlir::FailureOr<Target> Target::named(llvm::StringRef name,
                                      mlir::Operation *op) {
  if (std::optional<Target> found = find(name))
    return *found;
  return mlir::emitError(op->getLoc())
         << "'" << name << "' is not host, sse4, avx2, avx512 or neon";
}

} // namespace kiln::codegen
