// What the compiler assumes is known only once it has run, so one key has a few
// slots, each for an artifact with another guard.

#include "lib/Execution/Artifacts.h"

#include "lib/Execution/Archive.h"
#include "lib/Execution/DiskCache.h"
#include "lib/Execution/Progress.h"

#include "llvm/ADT/STLExtras.h"

namespace kiln::archive {

using runtime::Artifact;
using runtime::Guard;

void fields(auto &a, Is<runtime::StateShape> auto &x) {
  a(x.state.kind, x.state.container, x.state.name, x.shape);
}
void fields(auto &a, Is<Guard::Argument> auto &x) { a(x.feed, x.sizes); }
void fields(auto &a, Is<Guard::Constant> auto &x) { a(x.feed, x.value); }
void fields(auto &a, Is<Guard> auto &x) {
  a(x.arguments, x.constants, x.numSymbols, x.assumptions, x.state);
}
void fields(auto &a, Is<Artifact::Code> auto &x) {
  a(x.symbol, x.isForGpu, x.bytes, x.draftOf);
}
void fields(auto &a, Is<Artifact::Weight> auto &x) { a(x.constant, x.source); }
void fields(auto &a, Is<Artifact::Work> auto &x) {
  a(x.flops, x.bytes, x.numDims);
}
void fields(auto &a, Is<Artifact> auto &x) {
  a(x.image, x.code, x.weights, x.guard, x.observed, x.cut, x.outputs, x.work,
    x.nodes, x.placement);
}

} // namespace kiln::archive

namespace kiln::execution {
namespace {

using runtime::Artifact;

constexpr size_t kSlots = 32;

void attach(std::span<const Tensor> weights, Artifact &artifact) {
  for (auto [constant, source] : artifact.weights)
    artifact.image.constants[constant] = weights[source];
}

void store(Artifact &artifact, DiskCache &cache, const std::string &key) {
  uint64_t constantBytes = 0;
  for (auto [constant, source] : artifact.weights)
    artifact.image.constants[constant] = {};
  for (const Tensor &constant : artifact.image.constants)
    constantBytes += constant.byteSize();
  if (!cache.hasRoomFor(constantBytes))
    return;
  std::string bytes;
  std::function append = [&](std::string_view piece) { bytes += piece; };
  archive::Writer writer(append);
  writer(artifact);
  writer.finish();
  if (cache.hasRoomFor(bytes.size()))
    cache.insert(key, bytes);
}

Artifact decode(std::string_view bytes) {
  Artifact artifact;
  // With no owner, each tensor is a copy, and so does not keep the code too.
  archive::Reader(bytes, nullptr)(artifact);
  return artifact;
}

bool suits(const Artifact &artifact,
           const compiler::Specialization &specialization) {
  std::vector<const Tensor *> feeds;
  feeds.reserve(specialization.feeds.size());
  for (const auto &feed : specialization.feeds)
    feeds.push_back(feed.example);
  std::vector<int64_t> symbols(artifact.guard.numSymbols);
  return artifact.guard.admits(feeds, symbols) &&
         llvm::all_of(artifact.observed, [&](const runtime::StateShape &seen) {
           return specialization.state(seen.state) == seen.shape;
         });
}

} // namespace

Artifact obtainArtifact(const model::Model &model,
                        const model::Request &request,
                        const compiler::Specialization &specialization,
                        const compiler::Target &target,
                        const CompileOptions &options) {
  DiskCache cache;
  model::Fingerprint fingerprint = model.fingerprint(request);
  std::string key = keyOf(fingerprint, specialization, target);
  auto keyOfSlot = [&](size_t slot) {
    return key + "-" + std::to_string(slot);
  };
  bool isCached = !options.dump && !fingerprint.hasUserOps;
  size_t slot = 0;
  for (; slot < kSlots && isCached; ++slot) {
    std::optional<std::string> bytes = cache.find(keyOfSlot(slot));
    if (!bytes)
      break;
    if (Artifact found = decode(*bytes); suits(found, specialization)) {
      attach(fingerprint.weights, found);
      return found;
    }
  }
  Progress progress;
  Artifact made =
      compile(model, request, specialization, target,
              {cache, fingerprint.weights, options.threads, options.dump});
  if (isCached) {
    // Once the slots are full, the code's own name picks one to replace.
    if (slot == kSlots)
      slot = std::hash<std::string>()(made.image.main) % kSlots;
    store(made, cache, keyOfSlot(slot));
    attach(fingerprint.weights, made);
  }
  return made;
}

} // namespace kiln::execution
