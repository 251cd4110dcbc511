// Each kernel is compiled alone, from its text. The text is its cache key, and
// lets any thread compile it in a context of its own.

#include "lib/Compiler/Objects/Emission.h"

#include "dialects/tf/Nodes.h"
#include "dialects/tf/TF.h"
#include "lib/Compiler/Codegen/Common/KernelNeeds.h"
#include "lib/Compiler/Codegen/Gpu/Libdevice.h"
#include "lib/Compiler/Codegen/Gpu/Schedule.h"
#include "lib/Compiler/Codegen/Host/HostEmitter.h"
#include "lib/Compiler/Import/Constants.h"
#include "lib/Compiler/Objects/Expect.h"
#include "lib/Compiler/Objects/Formulas.h"
#include "lib/Compiler/Objects/HostCallSites.h"
#include "lib/Compiler/Objects/ObjectCompiler.h"
#include "lib/Model/Digest.h"
#include "runtime/StopScope.h"

#include "mlir/IR/DialectResourceBlobManager.h"

#include <future>

using namespace mlir;

namespace kiln::compiler {
namespace {

constexpr StringLiteral kSymbolPrefix = "code.";

struct Unit {
  enum Kind { Host, CpuKernel, DraftKernel, GpuKernel };

  Unit(Operation *op, Kind kind, const Machine &machine) : kind(kind) {
    llvm::raw_string_ostream stream(source);
    op->print(stream, OpPrintingFlags().useLocalScope().assumeVerified());
    std::string target =
        kind != GpuKernel ? machine.cpu
        : machine.isSimulated
            ? "simulator" + std::to_string(machine.gpu)
            : std::to_string(machine.gpu) + " " +
                  std::to_string(codegen::gpu::libdevice().size());
    key = model::Digest().add(target, source).finish();
  }

  /// That of host code is the prefix of its functions'.
  std::string symbol() const { return kSymbolPrefix.str() + key; }
  /// A draft has the symbol of the kernel that will replace it.
  std::string entry() const {
    return kind == DraftKernel ? key + "-draft" : key;
  }

  Kind kind;
  std::string source, key;
  std::optional<std::string> object;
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
Unit kernelUnit(exec::KernelOp kernel, const Machine &machine, bool isDraft) {
  OwningOpRef<exec::KernelOp> copy = kernel.clone();
  copy->setSymName(runtime::kGpuKernelName);
  return {*copy,
          exec::isOnGpu(kernel) ? Unit::GpuKernel
          : isDraft             ? Unit::DraftKernel
                                : Unit::CpuKernel,
          machine};
}

void compileAll(MutableArrayRef<Unit> units, const Machine &machine,
                const Workspace &workspace) {
  SmallVector<Unit *> missing;
  // The host code comes last, so that the caller starts on a kernel.
  for (Unit &unit : llvm::reverse(units))
    if (!(unit.object = workspace.objects.find(unit.entry())))
      missing.push_back(&unit);
  if (missing.empty())
    return;

  std::atomic<size_t> next = 0;
  auto work = [&] {
    std::shared_ptr<ObjectCompiler> compiler = ObjectCompiler::borrow(machine);
    for (size_t i = next++; i < missing.size(); i = next++) {
      runtime::StopScope::poll();
      Unit &unit = *missing[i];
      unit.object =
          unit.kind == Unit::GpuKernel ? compiler->compileForGpu(unit.source)
          : unit.kind == Unit::Host
              ? compiler->compileHost(unit.source, unit.symbol())
              : compiler->compileKernel(unit.source, unit.symbol(),
                                        unit.kind == Unit::DraftKernel);
      workspace.objects.insert(unit.entry(), *unit.object);
    }
  };
  // A helper that cannot get a thread runs in `get`, and finds nothing left.
  std::vector<std::future<void>> helpers;
  for (size_t i = 1; i < std::min<size_t>(workspace.threads, missing.size());
       ++i)
    helpers.push_back(
        std::async(std::launch::async | std::launch::deferred, work));
  try {
    work();
    for (std::future<void> &helper : helpers)
      helper.get();
  } catch (...) {
    // What is done stays in the cache, so that another try gets further.
    next = missing.size();
    throw;
  }
}

runtime::ProgramImage::Kernel describe(exec::KernelOp kernel,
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

/// How far a tuned kernel may be from the plain one, as a share of an
/// element's size. A wrong layout is off by far more.
double toleranceOf(const codegen::gpu::Tuning &tuning, DType result) {
  using codegen::gpu::Math;
  bool isRough = tuning.math == Math::Tf32 || tuning.math == Math::BFloat16 ||
                 sizeOf(result) < sizeof(float);
  return isRough ? 1e-1 : 1e-3;
}

/// If `kernel` is tuned, describes its plain form in `tuned` and returns that.
std::optional<Unit> addPlainForm(exec::KernelOp kernel, const Machine &machine,
                                 runtime::GpuKernel &tuned) {
  OwningOpRef<exec::KernelOp> plain = kernel.clone();
  prim::LoopsOp stage = *plain->getOps<prim::LoopsOp>().begin();
  std::optional<codegen::gpu::Tuning> tuning = codegen::gpu::Tuning::of(stage);
  std::optional<DType> dtype = tf::dtypeOf(stage->getResult(0).getType());
  if (!tuning || !dtype || kernel.getRows())
    return std::nullopt;
  stage->removeAttr(codegen::gpu::kTuningAttr);
  Unit unit = kernelUnit(*plain, machine, /*isDraft=*/false);
  codegen::gpu::Launch launch(*plain);
  tuned.plain = {unit.symbol(),
                 launch.kernel.threads,
                 toFormula(launch.blocks),
                 *dtype,
                 toFormula(product(stage.getExtents())),
                 toleranceOf(*tuning, *dtype)};
  return unit;
}

/// A weight stays where the model has it. Any other constant is copied, since
/// the module's context may serve again.
void addConstants(ArrayRef<Attribute> constants,
                  std::span<const Tensor> weights,
                  runtime::Artifact &artifact) {
  DenseMap<const void *, size_t> sources;
  for (auto [number, weight] : llvm::enumerate(weights))
    sources[weight.data()] = number;
  std::vector<Tensor> &tensors = artifact.image.constants;
  for (Attribute constant : constants) {
    auto blob = dyn_cast<DenseResourceElementsAttr>(constant);
    auto source = blob ? sources.find(blob.getData().data()) : sources.end();
    if (source == sources.end()) {
      tensors.push_back(import::toTensor(cast<ElementsAttr>(constant)));
      continue;
    }
    artifact.weights.push_back({tensors.size(), source->second});
    tensors.push_back(weights[source->second]);
  }
}

} // namespace

std::optional<std::string> findOptimized(const runtime::Artifact::Code &draft,
                                         const ObjectStore &objects) {
  return objects.find(draft.symbol.substr(kSymbolPrefix.size()));
}

std::string optimize(const runtime::Artifact::Code &draft,
                     ObjectStore &objects) {
  std::string object = ObjectCompiler::borrow({})->compileKernel(
      draft.draftOf, draft.symbol, /*isDraft=*/false);
  objects.insert(draft.symbol.substr(kSymbolPrefix.size()), object);
  return object;
}

void emit(ModuleOp module, const Target &target, const Workspace &workspace,
          runtime::Artifact &artifact) {
  Machine machine{target.cpu, target.gpu, target.isSimulated};
  codegen::HostTables tables(module);
  runtime::ProgramImage &image = artifact.image;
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
    Unit unit = kernelUnit(kernel, machine, target.makesDrafts);
    numbers[kernel.getSymName()] = image.kernels.size();
    image.kernels.push_back(describe(kernel, unit));
    artifact.work.push_back({toFormula(codegen::flopsOf(kernel)),
                             toFormula(codegen::trafficOf(kernel)),
                             kernel.getNumDims()});
    if (auto &onGpu = image.kernels.back().gpu; onGpu && target.holdsTrials)
      if (std::optional<Unit> plain = addPlainForm(kernel, machine, *onGpu);
          plain && keys.insert(plain->key).second)
        units.push_back(std::move(*plain));
    if (keys.insert(unit.key).second)
      units.push_back(std::move(unit));
  }
  compileAll(units, machine, workspace);
  for (Unit &unit : units)
    artifact.code.push_back(
        {unit.symbol(), unit.kind == Unit::GpuKernel, std::move(*unit.object),
         unit.kind == Unit::DraftKernel ? std::move(unit.source) : ""});

  for (Operation *launch : tables.launches) {
    image.launches.push_back(
        numbers.at(cast<exec::LaunchOp>(launch).getKernel()));
    artifact.nodes.push_back(tf::nodesOf(launch));
  }
  for (Operation *call : tables.hostCalls)
    image.hostCalls.push_back(siteOf(cast<exec::HostCallOp>(call)));
  addConstants(tables.constants.getArrayRef(), workspace.weights, artifact);
  for (Attribute name : tables.variables)
    image.variables.push_back(cast<StringAttr>(name).str());
  image.preparedVariables = tables.preparedVariables;
}

} // namespace kiln::compiler
