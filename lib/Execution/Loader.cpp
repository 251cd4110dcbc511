#include "lib/Execution/Loader.h"

#include "lib/Execution/Artifacts.h"
#include "lib/Execution/DiskCache.h"
#include "lib/Execution/Linker.h"
#include "lib/Execution/State.h"
#include "lib/Execution/UserKernels.h"
#include "lib/Model/Digest.h"
#include "lib/Model/Formats/AtomicFile.h"
#include "lib/Model/Formats/Folder.h"
#include "runtime/Draft.h"
#include "runtime/Gpu/Trial.h"
#include "runtime/StopScope.h"

#include "llvm/ADT/STLExtras.h"

namespace kiln::execution {
namespace {

/// Writes files such as "1-3-decomposed.mlir": the compilation, the step, and
/// the phase. A compilation may start again when it has learnt more.
auto dumperInto(const std::string &folder, int compilation) {
  formats::createFolder(folder);
  return [folder, compilation, step = std::make_shared<int>()](
             const std::string &phase, const std::string &ir) {
    formats::writeFile(folder + "/" + std::to_string(compilation) + "-" +
                           std::to_string(++*step) + "-" + phase + ".mlir",
                       ir);
  };
}

/// Tells each site what profiles say about it.
void describeSites(const runtime::Artifact &artifact,
                   runtime::Program &program) {
  auto work = std::make_shared<const std::vector<runtime::Artifact::Work>>(
      artifact.work);
  for (auto [site, kernel, nodes] : llvm::zip_equal(
           program.sites, artifact.image.launches, artifact.nodes)) {
    site.nodes = nodes;
    site.work = [work, kernel](const int64_t *dims) {
      const auto &[flops, bytes, count] = (*work)[kernel];
      return runtime::Work{flops.evaluate({dims, count}),
                           bytes.evaluate({dims, count})};
    };
  }
}

std::shared_ptr<runtime::Draft> makeDraft(const runtime::Artifact::Code &code,
                                          void *address) {
  // Other threads may still be in the draft, so both stay loaded.
  auto optimize = [code, loaded = LinkedCode()]() mutable {
    DiskCache cache;
    loaded = link(compiler::optimize(code, cache));
    return reinterpret_cast<KilnKernel>(loaded.symbols.at(code.symbol));
  };
  return std::make_shared<runtime::Draft>(reinterpret_cast<KilnKernel>(address),
                                          std::move(optimize));
}

/// A verdict is stored for the kernel and the device, so that models share it.
std::shared_ptr<runtime::Trial> trialOf(const std::string &symbol,
                                        const runtime::Gpu &gpu) {
  using runtime::Contender;
  auto keyOf = [symbol, device = gpu.description()](const std::string &sizes) {
    return model::Digest().add(symbol, device, sizes).finish() + "-verdict";
  };
  return std::make_shared<runtime::Trial>(runtime::Trial::Records{
      [keyOf](const std::string &sizes) -> std::optional<Contender> {
        if (std::optional<std::string> stored = DiskCache().find(keyOf(sizes)))
          return static_cast<Contender>(stored->at(0));
        return std::nullopt;
      },
      [keyOf](const std::string &sizes, Contender verdict) {
        DiskCache().insert(keyOf(sizes),
                           std::string(1, static_cast<char>(verdict)));
      }});
}

/// The sizes to choose schedules for, where `shape` has unknown ones. They are
/// coarse, so that the cache serves runs that are roughly alike, and never
/// tiny, as code for one row would be slow on many.
Shape typicalOf(const Tensor &feed, Shape shape) {
  constexpr int64_t kSmallest = 8, kStep = 4;
  for (auto [size, fed] : llvm::zip_equal(shape, feed.shape()))
    if (size < 0)
      for (size = kSmallest; 2 * size <= fed;)
        size *= kStep;
  return shape;
}

} // namespace

runtime::Program Loader::instantiate(const runtime::Artifact &artifact,
                                     const std::shared_ptr<runtime::Gpu> &gpu) {
  auto memory = std::make_shared<std::vector<std::shared_ptr<void>>>();
  Addresses symbols;
  std::map<std::string, std::shared_ptr<runtime::Draft>> drafts;
  for (const runtime::Artifact::Code &code : artifact.code) {
    runtime::StopScope::poll();
    if (code.isForGpu) {
      symbols[code.symbol] = const_cast<char *>(code.bytes.data());
      continue;
    }
    bool isDraft = !code.draftOf.empty();
    std::optional<std::string> better =
        isDraft ? compiler::findOptimized(code, DiskCache()) : std::nullopt;
    LinkedCode linked = link(better ? *better : code.bytes);
    if (isDraft && !better)
      drafts[code.symbol] = makeDraft(code, linked.symbols.at(code.symbol));
    memory->push_back(std::move(linked.memory));
    symbols.merge(linked.symbols);
  }
  runtime::Program program = runtime::instantiate(
      artifact.image,
      {memory, [&](const std::string &symbol) { return symbols.at(symbol); },
       [&](const runtime::HostSite &site) {
         return site.callee == model::kUserCallee
                    ? bindUserKernel(site, environment.resources)
                    : host::bind(site, environment, host::allCalls());
       },
       environment.resources, gpu,
       [&](const std::string &symbol) { return trialOf(symbol, *gpu); }});
  for (auto [site, kernel] : llvm::zip(program.sites, artifact.image.launches))
    if (auto draft = drafts.find(artifact.image.kernels[kernel].symbol);
        draft != drafts.end())
      site.draft = draft->second;
  describeSites(artifact, program);
  return program;
}

std::shared_ptr<Variant> Loader::load(const Task &task, size_t begin,
                                      Arguments feeds,
                                      std::span<const Shape> shapes) {
  runtime::Clock::time_point start = runtime::Clock::now();
  std::shared_ptr<runtime::Gpu> gpu = task.usesGpu ? runner.gpu : nullptr;
  // The simulator is there to run the GPU's kernels, and the tuned ones.
  bool isHardware =
      gpu && (!gpu->isSimulated() || std::getenv("TFKILN_SIM_AS_HARDWARE"));
  compiler::Target target{.gpu = gpu ? gpu->capability() : 0,
                          .isSimulated = gpu && gpu->isSimulated(),
                          .isSoft = task.isSoft,
                          .isResident = task.isResident,
                          .threads = runner.threads->size(),
                          .logsPlacement = reports.logPlacement != nullptr,
                          .makesDrafts = task.makesDrafts,
                          .precision = task.precision,
                          .holdsTrials = isHardware,
                          .isGpuOptional = isHardware && task.isGpuOptional};
  compiler::Specialization specialization{
      .state = std::bind_front(shapeHeld, std::ref(environment.resources)),
      .begin = begin};
  for (auto [feed, shape] : llvm::zip_equal(feeds, shapes))
    specialization.feeds.push_back(
        {.example = feed,
         .shape = shape,
         .typical = task.makesDrafts ? Shape() : typicalOf(*feed, shape)});
  CompileOptions options{target.threads};
  if (!reports.dumpFolder.empty())
    options.dump = dumperInto(reports.dumpFolder, ++numDumps);

  runtime::Artifact artifact = obtainArtifact(*task.model(), task.request,
                                              specialization, target, options);
  llvm::for_each(artifact.placement, reports.logPlacement);
  auto variant = std::make_shared<Variant>(std::move(artifact.guard),
                                           instantiate(artifact, gpu));
  for (const runtime::StateShape &condition : variant->guard.state)
    variant->stateTests.push_back(
        makeStateTest(environment.resources, condition));
  variant->cut = artifact.cut;

  std::lock_guard lock(mutex);
  totals.compileTime += runtime::Clock::now() - start;
  totals.kernels += std::ssize(artifact.image.launches);
  ++totals.compilations;
  return variant;
}

SessionStatistics Loader::statistics() const {
  std::lock_guard lock(mutex);
  return totals;
}

} // namespace kiln::execution
