// Each kernel is compiled alone, from its text. The text is its cache key, and
// lets any thread compile it in a context of its own.

#include "lib/Compiler/Objects/Compilation.h"

#include "lib/Compiler/Codegen/Gpu/Ptx.h"
#include "lib/Compiler/Codegen/Gpu/Schedule.h"
#include "lib/Compiler/Codegen/Host/HostEmitter.h"
#include "lib/Execution/DiskCache.h"
#include "lib/Compiler/Objects/Constants.h"
#include "lib/Compiler/Objects/Expect.h"
#include "lib/Compiler/Objects/HostCallSites.h"
#include "runtime/StopScope.h"

#include <future>

using namespace mlir;

namespace kiln::jit {
namespace {

struct Unit {
  enum Kind { Host, CpuKernel, GpuKernel };

  Unit(Operation *op, Kind kind, const Machine &machine) : kind(kind) {
    llvm::raw_string_ostream stream(source);
    op->print(stream, OpPrintingFlags().useLocalScope().assumeVerified());
    std::string target =
        kind != GpuKernel ? machine.cpu
        : machine.isSimulated
            ? "simulator"
            : std::to_string(machine.gpu) + codegen::gpu::findLibdevice();
    key = CodeCache::keyFor(target + source);
  }

  /// That of host code is the prefix of its functions'.
  std::string symbol() const { return "code." + key; }

  Kind kind;
  std::string source, key;
  std::unique_ptr<llvm::MemoryBuffer> object;
};

Unit hostUnit(ModuleOp module, const codegen::HostTables &tables,
              const Machine &machine) {
  module.getContext()->loadDialect<LLVM::LLVMDialect>();
  OwningOpRef<ModuleOp> host = ModuleOp::create(module.getLoc());
  codegen::Globals globals(*host);
  expect(*module.getContext(), [&] {
    return emitHostFunctions(module, tables, machine.target(), *host, globals);
  });
  return {*host, Unit::Host, machine};
}

/// A kernel's name is left out, so that other models find it in the cache.
Unit kernelUnit(exec::KernelOp kernel, const Machine &machine) {
  OwningOpRef<exec::KernelOp> copy = kernel.clone();
  copy->setSymName(compiled::kGpuKernelName);
  return {*copy, exec::isOnGpu(kernel) ? Unit::GpuKernel : Unit::CpuKernel,
          machine};
}

void compileAll(MutableArrayRef<Unit> units, const Machine &machine,
                int threads) {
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
    std::shared_ptr<ObjectCompiler> compiler = ObjectCompiler::borrow(machine);
    for (size_t i = next++; i < missing.size(); i = next++) {
      runtime::StopScope::poll();
      Unit &unit = *missing[i];
      unit.object = unit.kind == Unit::GpuKernel
                        ? compiler->compileForGpu(unit.source)
                    : unit.kind == Unit::CpuKernel
                        ? compiler->compileKernel(unit.source, unit.symbol())
                        : compiler->compileHost(unit.source, unit.symbol());
      cache.insert(unit.key, unit.object->getBuffer());
    }
  };
  // A helper that cannot get a thread runs in `get`, and finds nothing left.
  std::vector<std::future<void>> helpers;
  for (size_t i = 1; i < std::min<size_t>(threads, missing.size()); ++i)
    helpers.push_back(
        std::async(std::launch::async | std::launch::deferred, work));
  try {
    work();
    for (std::future<void> &helper : helpers)
      helper.get();
  } catch (...) {
    // What is done stays in the cache, so that another try gets further.
    next = missing.size();
    helpers.clear();
    cache.trim();
    throw;
  }
  cache.trim();
}

compiled::ProgramImage::Kernel describe(exec::KernelOp kernel,
                                        const Unit &unit) {
  if (unit.kind == Unit::GpuKernel)
    return {kernel.getSymName().str(), unit.symbol(),
            codegen::gpu::Launch(kernel).kernel};
  return {.name = kernel.getSymName().str(),
          .symbol = unit.symbol(),
          .isDivisible =
              kernel.getRows() ||
              llvm::hasSingleElement(kernel.getOps<prim::LoopsOp>())};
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

Compilation compile(ModuleOp module, const Machine &machine,
                    const std::shared_ptr<const void> &contextOwner,
                    int threads) {
  codegen::HostTables tables(module);
  Compilation made;
  compiled::ProgramImage &image = made.image;
  std::vector<Unit> units;
  units.push_back(hostUnit(module, tables, machine));
  auto symbolOf = [&](StringRef function) {
    return units.front().symbol() + "." + codegen::hostSymbol(function);
  };
  image.main = symbolOf(exec::kMainFunction);
  if (module.lookupSymbol(exec::kPrepareFunction))
    image.prepare = symbolOf(exec::kPrepareFunction);

  llvm::StringMap<size_t> numbers;
  llvm::StringSet<> keys;
  for (exec::KernelOp kernel : module.getOps<exec::KernelOp>()) {
    runtime::StopScope::poll();
    Unit unit = kernelUnit(kernel, machine);
    numbers[kernel.getSymName()] = image.kernels.size();
    image.kernels.push_back(describe(kernel, unit));
    if (keys.insert(unit.key).second)
      units.push_back(std::move(unit));
  }
  compileAll(units, machine, threads);
  for (Unit &unit : units)
    made.pieces.push_back(
        {unit.symbol(), unit.kind == Unit::GpuKernel, std::move(unit.object)});

  for (Operation *launch : tables.launches)
    image.launches.push_back(
        {numbers.at(cast<exec::LaunchOp>(launch).getKernel()),
         nodesOf(launch)});
  for (Operation *call : tables.hostCalls)
    image.hostCalls.push_back(
        siteOf(cast<exec::HostCallOp>(call), contextOwner));
  for (Attribute constant : tables.constants)
    image.constants.push_back(
        toTensor(cast<ElementsAttr>(constant), contextOwner));
  for (Attribute name : tables.variables)
    image.variables.push_back(cast<StringAttr>(name).str());
  image.preparedVariables = tables.preparedVariables;
  return made;
}

} // namespace kiln::jit
