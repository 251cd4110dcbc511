#include "lib/Compiler/Codegen/Common/Target.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/TargetParser/Host.h"

#include <unistd.h>

namespace kiln::codegen {
namespace {

constexpr int64_t kKibibyte = 1024;
/// Each is better than those before it that are of its architecture.
constexpr std::array<Target, 8> kTargets{{
    {"sse4", "x86-64-v2", "", 16, 16, 256 * kKibibyte, Target::Pairs},
    {"avx2", "x86-64-v3", "", 32, 16, 512 * kKibibyte, Target::Pairs},
    {"avx2-vnni", "x86-64-v3", "avxvnni", 32, 16, 512 * kKibibyte,
     Target::Vnni},
    {"avx512", "x86-64-v4", "", 64, 32, 1024 * kKibibyte, Target::Pairs},
    {"avx512-vnni", "x86-64-v4", "avx512vnni", 64, 32, 1024 * kKibibyte,
     Target::Vnni},
    {"avx512-bf16", "x86-64-v4", "avx512vnni,avx512bf16", 64, 32,
     1024 * kKibibyte, Target::Vnni, true},
    {"neon", "generic", "", 16, 32, 1024 * kKibibyte, Target::None},
    {"neon-dot", "generic", "dotprod", 16, 32, 1024 * kKibibyte, Target::Sdot},
}};

bool hostHas(const Target &target) {
  auto has = [](llvm::StringRef feature) {
    return feature.empty() || Target::hostFeatures().lookup(feature);
  };
  return has(llvm::StringSwitch<llvm::StringRef>(target.level)
                 .Case("x86-64-v2", "sse4.2")
                 .Case("x86-64-v3", "avx2")
                 .Case("x86-64-v4", "avx512bw")
                 .Default("neon")) &&
         llvm::all_of(llvm::split(target.extensions, ','), has);
}

} // namespace

const llvm::StringMap<bool> &Target::hostFeatures() {
  static const llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  return features;
}

const Target &Target::host() {
  static const Target target = [] {
    Target found = kTargets.front();
    for (const Target &each : llvm::make_filter_range(kTargets, hostHas))
      found = each;
    if (long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0)
      found.cacheBytes = bytes;
    return found;
  }();
  return target;
}

std::optional<Target> Target::find(llvm::StringRef name) {
  if (name == "host")
    return host();
  for (const Target &target : kTargets)
    if (name == target.name)
      return target;
  return std::nullopt;
}

mlir::FailureOr<Target> Target::named(llvm::StringRef name,
                                      mlir::Operation *op) {
  if (std::optional<Target> found = find(name))
    return *found;
  return mlir::emitError(op->getLoc())
         << "'" << name << "' is not one of " << llvm::join(names(), ", ");
}

std::vector<std::string> Target::names() {
  std::vector<std::string> all{"host"};
  for (const Target &target : kTargets)
    all.push_back(target.name.str());
  return all;
}

Target Target::base() const {
  return *llvm::find_if(
      kTargets, [&](const Target &each) { return each.level == level; });
}

} // namespace kiln::codegen
