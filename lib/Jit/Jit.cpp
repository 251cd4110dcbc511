// Each kernel is compiled alone, from its text. The text is its cache key, and
// lets any thread compile it in a context of its own.

#include "lib/Jit/Jit.h"

#include "lib/Codegen/Gpu/Ptx.h"
#include "lib/Codegen/Gpu/Schedule.h"
#include "lib/Codegen/HostEmitter.h"
#include "lib/Codegen/KernelNeeds.h"
#include "lib/Jit/CodeCache.h"
#include "lib/Jit/Constants.h"
#include "lib/Jit/Expect.h"
#include "lib/Jit/HostCallSites.h"
#include "lib/Jit/ObjectCompiler.h"

#include "llvm/ExecutionEngine/Orc/LLJIT.h"

#include <future>

using namespace mlir;

namespace kiln::jit {
namespace {

constexpr const char *kKernelName = "kernel";

struct Unit {
  Unit(Operation *op, bool isKernel, const runtime::Gpu *gpu = nullptr)
      : isKernel(isKernel), gpu(gpu) {
    llvm::raw_string_ostream stream(source);
    op->print(stream, OpPrintingFlags().useLocalScope().assumeVerified());
    std::string target =
        !gpu ? ""
        : gpu->isSimulated()
            ? "simulator"
            : std::to_string(gpu->capability()) + codegen::gpu::findLibdevice();
    key = CodeCache::keyFor(gpu ? target + source : source);
  }

  std::string symbol() const { return "kernel." + key; }

  bool isKernel;
  /// Null if it runs on the CPU.
  const runtime::Gpu *gpu;
  std::string source, key;
  std::unique_ptr<llvm::MemoryBuffer> object;
};

Unit hostUnit(ModuleOp module, const codegen::HostTables &tables) {
  module.getContext()->loadDialect<LLVM::LLVMDialect>();
  OwningOpRef<ModuleOp> host = ModuleOp::create(module.getLoc());
  codegen::Globals globals(*host);
  expect(*module.getContext(), [&] {
    return emitHostFunctions(module, tables, codegen::Target::host(), *host,
                             globals);
  });
  return {*host, /*isKernel=*/false};
}

/// A kernel's name is left out, so that other models find it in the cache.
Unit kernelUnit(exec::KernelOp kernel, const runtime::Gpu *gpu) {
  OwningOpRef<exec::KernelOp> copy = kernel.clone();
  copy->setSymName(kKernelName);
  return {*copy, /*isKernel=*/true, exec::isOnGpu(kernel) ? gpu : nullptr};
}

void compileAll(MutableArrayRef<Unit> units, int threads) {
  CodeCache cache;
  SmallVector<Unit *> missing;
  // The host code comes last, so that the caller starts on a kernel.
  for (Unit &unit : llvm::reverse(units))
    if (!(unit.object = cache.find(unit.key)))
      missing.push_back(&unit);
  if (missing.empty())
    return;

  std::atomic<size_t> next = 0;
  auto work = [&] {
    std::shared_ptr<ObjectCompiler> compiler = ObjectCompiler::borrow();
    for (size_t i = next++; i < missing.size(); i = next++) {
      Unit &unit = *missing[i];
      unit.object = unit.gpu ? compiler->compileFor(*unit.gpu, unit.source)
                    : unit.isKernel
                        ? compiler->compileKernel(unit.source, unit.symbol())
                        : compiler->compileHost(unit.source);
      cache.insert(unit.key, unit.object->getBuffer());
    }
  };
  // A helper that cannot get a thread runs in `get`, and finds nothing left.
  std::vector<std::future<void>> helpers;
  for (size_t i = 1; i < std::min<size_t>(threads, missing.size()); ++i)
    helpers.push_back(
        std::async(std::launch::async | std::launch::deferred, work));
  work();
  for (std::future<void> &helper : helpers)
    helper.get();
  cache.trim();
}

std::shared_ptr<llvm::orc::LLJIT> link(MutableArrayRef<Unit> units) {
  initializeLlvm();
  std::shared_ptr<llvm::orc::LLJIT> linker =
      expect(llvm::orc::LLJITBuilder()
                 .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
                 .create());
  llvm::StringSet<> added;
  for (Unit &unit : units)
    if (!unit.gpu && added.insert(unit.key).second)
      expect(linker->addObjectFile(std::move(unit.object)));
  return linker;
}

std::shared_ptr<const runtime::GpuKernel>
loadOn(runtime::Gpu &gpu, exec::KernelOp kernel,
       const llvm::MemoryBuffer &image) {
  auto loaded =
      std::make_shared<runtime::GpuKernel>(codegen::gpu::Launch(kernel).kernel);
  loaded->function = gpu.load(image.getBufferStart(), kKernelName);
  return loaded;
}

} // namespace

std::vector<std::string> nodesOf(Operation *op) {
  SetVector<StringRef> names;
  op->getLoc()->walk([&](Location each) {
    if (auto named = dyn_cast<NameLoc>(each))
      names.insert(named.getName());
    return WalkResult::advance();
  });
  return {names.begin(), names.end()};
}

runtime::Program load(ModuleOp module, const Environment &environment) {
  codegen::HostTables tables(module);
  std::vector<Unit> units;
  units.push_back(hostUnit(module, tables));
  for (exec::KernelOp kernel : module.getOps<exec::KernelOp>())
    units.push_back(kernelUnit(kernel, environment.gpu.get()));
  compileAll(units, environment.threads);

  std::shared_ptr<llvm::orc::LLJIT> linker = link(units);
  auto function = [&](StringRef name) {
    return expect(linker->lookup(codegen::hostSymbol(name)))
        .toPtr<KilnFunction>();
  };
  runtime::Program program{.main = function(exec::kMainFunction),
                           .preparedVariables = tables.preparedVariables,
                           .code = linker,
                           .gpu = environment.gpu};
  if (module.lookupSymbol(exec::kPrepareFunction))
    program.prepare = function(exec::kPrepareFunction);
  llvm::StringMap<runtime::LaunchSite> kernels;
  for (auto [kernel, unit] :
       llvm::zip(module.getOps<exec::KernelOp>(), llvm::drop_begin(units))) {
    runtime::LaunchSite &site = kernels[kernel.getSymName()];
    site.kernelName = kernel.getSymName();
    site.work = [flops = codegen::flopsOf(kernel),
                 bytes = codegen::trafficOf(kernel),
                 count = kernel.getNumDims()](const int64_t *dims) {
      return runtime::Work{flops.evaluate({dims, count}),
                           bytes.evaluate({dims, count})};
    };
    if (unit.gpu)
      site.gpuKernel = loadOn(*environment.gpu, kernel, *unit.object);
    else
      site.kernel = expect(linker->lookup(unit.symbol())).toPtr<KilnKernel>();
  }
  for (Operation *launch : tables.launches)
    program.sites
        .emplace_back(kernels[cast<exec::LaunchOp>(launch).getKernel()])
        .nodes = nodesOf(launch);
  for (Operation *call : tables.hostCalls)
    program.hostCalls.push_back(
        bind(cast<exec::HostCallOp>(call), environment));
  for (Attribute constant : tables.constants)
    program.constants.push_back(
        toTensor(cast<ElementsAttr>(constant), environment.contextOwner));
  for (Attribute name : tables.variables)
    program.variables.push_back(
        environment.session.resources.variable(cast<StringAttr>(name).str()));
  return program;
}

} // namespace kiln::jit
