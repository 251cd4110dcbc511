#include "lib/Compiler/Objects/ObjectCompiler.h"

#include "dialects/exec/Exec.h"
#include "dialects/tf/TF.h"
#include "lib/Compiler/Codegen/Common/LlvmPasses.h"
#include "lib/Compiler/Codegen/Gpu/Ptx.h"
#include "lib/Compiler/Codegen/Gpu/Retarget.h"
#include "lib/Compiler/Codegen/Passes.h"
#include "lib/Compiler/Objects/Expect.h"
#include "lib/Compiler/Pipeline/RunPasses.h"
#include "runtime/StopScope.h"

#include "mlir/Parser/Parser.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Pass.h"
#include "llvm/TargetParser/Host.h"

#include <mutex>

using namespace mlir;

namespace kiln::compiler {
namespace {

/// Whether `module` interleaves polynomials, as vectors of several registers.
bool hasLongVectors(llvm::Module &module, const codegen::Target &target) {
  return llvm::any_of(module, [&](llvm::Function &function) {
    return function.getIntrinsicID() == llvm::Intrinsic::fma &&
           function.getReturnType()->getPrimitiveSizeInBits() >
               8 * target.vectorBytes;
  });
}

/// LLVM's scheduler saves registers by finishing one chain of instructions
/// before it starts the next, which would undo their interleaving.
class BackEndPasses : public llvm::legacy::PassManager {
public:
  explicit BackEndPasses(bool keepsOrder) : keepsOrder(keepsOrder) {}

  void add(llvm::Pass *pass) override {
    if (keepsOrder && pass->getPassID() == &llvm::MachineSchedulerID)
      delete pass;
    else
      PassManager::add(pass);
  }

private:
  bool keepsOrder;
};

} // namespace

ObjectCompiler::ObjectCompiler(Machine chosen)
    : machine(std::move(chosen)), context(MLIRContext::Threading::DISABLED),
      // The next level compiles more slowly, and its kernels are no faster.
      kernelMachine(machine.create(llvm::CodeGenOptLevel::Less)),
      hostMachine(machine.create(llvm::CodeGenOptLevel::None)) {
  context.disableMultithreading();
  // The tf dialect is slow to load, and only kernels on strings need it.
  DialectRegistry registry;
  registry.insert<tf::TFDialect>();
  codegen::gpu::registerTranslations(registry);
  context.appendDialectRegistry(registry);
  context.loadDialect<exec::ExecDialect, LLVM::LLVMDialect>();
  kernelPasses.addPass(
      codegen::createEmitCpuPass({machine.cpu.empty() ? "host" : machine.cpu}));
  for (PassManager *passes : {&kernelPasses, &hostPasses})
    passes->addPass(codegen::createLowerToLlvmPass());
}

std::shared_ptr<ObjectCompiler> ObjectCompiler::borrow(const Machine &machine) {
  constexpr int kMaxCompilations = 32;
  constexpr size_t kMaxIdle = 2;
  struct Pool {
    std::mutex mutex;
    std::vector<std::unique_ptr<ObjectCompiler>> idle;
  };
  // It is never destroyed, since LLVM's globals might go first.
  static Pool &pool = *new Pool;
  std::unique_ptr<ObjectCompiler> compiler;
  if (std::lock_guard lock(pool.mutex); !pool.idle.empty()) {
    compiler = std::move(pool.idle.back());
    pool.idle.pop_back();
  }
  if (compiler && compiler->machine.cpu == machine.cpu)
    compiler->machine = machine;
  else
    compiler = std::make_unique<ObjectCompiler>(machine);
  return {compiler.release(), [](ObjectCompiler *returned) {
            std::unique_ptr<ObjectCompiler> owned(returned);
            std::lock_guard lock(pool.mutex);
            if (owned->compilations < kMaxCompilations &&
                pool.idle.size() < kMaxIdle)
              pool.idle.push_back(std::move(owned));
          }};
}

std::string ObjectCompiler::compileKernel(StringRef source, StringRef symbol,
                                          bool isDraft) {
  return compile(source, symbol, /*isKernel=*/true, !isDraft);
}

std::string ObjectCompiler::compileHost(StringRef source, StringRef prefix) {
  return compile(source, prefix, /*isKernel=*/false, /*optimizes=*/false);
}

std::string ObjectCompiler::compileData(
    const std::map<std::string, std::string_view> &data) {
  llvm::LLVMContext llvmContext;
  llvm::Module module("data", llvmContext);
  for (const auto &[symbol, bytes] : data) {
    llvm::Constant *value = llvm::ConstantDataArray::getString(
        llvmContext, bytes, /*AddNull=*/false);
    auto *global = cast<llvm::GlobalVariable>(
        module.getOrInsertGlobal(symbol, value->getType()));
    global->setInitializer(value);
    global->setConstant(true);
    global->setAlignment(llvm::Align(alignof(std::max_align_t)));
  }
  return emitObject(module, /*optimizes=*/false);
}

std::unique_ptr<llvm::Module>
ObjectCompiler::lower(StringRef source,
                      function_ref<PassManager &(ModuleOp)> prepare,
                      Translate translate) {
  ++compilations;
  std::unique_ptr<llvm::Module> translated;
  expect(context, [&] {
    auto module = parseSourceString<ModuleOp>(source, &context);
    if (!module)
      return failure();
    PassManager &passes = prepare(*module);
    passes.enableVerifier(std::getenv("TFKILN_VERIFY"));
    if (failed(runPasses(passes, *module)))
      return failure();
    runtime::StopScope::poll();
    translated = translate(*module);
    return success(translated != nullptr);
  });
  return translated;
}

std::string ObjectCompiler::compile(StringRef source, StringRef symbol,
                                    bool isKernel, bool optimizes) {
  llvm::LLVMContext llvmContext;
  llvmContext.setDiscardValueNames(true);
  auto prepare = [&](ModuleOp module) -> PassManager & {
    if (!isKernel)
      return hostPasses;
    SymbolTable::setSymbolName(&module.getBody()->front(), symbol);
    return kernelPasses;
  };
  std::unique_ptr<llvm::Module> module =
      lower(source, prepare, [&](ModuleOp lowered) {
        return translateModuleToLLVMIR(lowered, llvmContext, symbol);
      });
  for (llvm::Function &function : *module) {
    if (!isKernel && !function.isDeclaration())
      function.setName(symbol + "." + function.getName());
    if (machine.cpu == "host")
      function.addFnAttr("tune-cpu", llvm::sys::getHostCPUName());
  }
  return emitObject(*module, optimizes);
}

std::string ObjectCompiler::compileForGpu(StringRef source) {
  llvm::LLVMContext llvmContext;
  PassManager passes(&context);
  auto prepare = [&](ModuleOp module) -> PassManager & {
    if (!module.getOps<exec::KernelOp>().empty())
      passes.addPass(codegen::createEmitGpuPass());
    passes.addPass(codegen::createLowerToLlvmPass({.approximates = false}));
    return passes;
  };
  std::unique_ptr<llvm::Module> module =
      lower(source, prepare, [&](ModuleOp lowered) {
        return codegen::gpu::translate(lowered, llvmContext);
      });
  if (!machine.isSimulated)
    return codegen::gpu::compileToPtx(*module, machine.gpu) + '\0';
  codegen::gpu::optimizeForSimulator(*module, machine.gpu);
  module->setDataLayout(kernelMachine->createDataLayout());
  sim::retarget(*module);
  return sim::imageOf(emitObject(*module, /*optimizes=*/true));
}

std::string ObjectCompiler::emitObject(llvm::Module &module, bool optimizes) {
  // Kernels arrive tiled and vectorised, so they need only tidying.
  // `instcombine` splits addresses, and so leaves more to hoist.
  constexpr StringLiteral kTidying =
      "function(lower-expect,early-cse,simplifycfg,loop-mssa(loop-rotate,licm),"
      "instcombine<no-verify-fixpoint>,early-cse<memssa>,simplifycfg,"
      "loop-mssa(licm))";
  llvm::TargetMachine &backEnd = optimizes ? *kernelMachine : *hostMachine;
  module.setTargetTriple(backEnd.getTargetTriple());
  module.setDataLayout(backEnd.createDataLayout());
  if (optimizes)
    codegen::runLlvmPasses(module, backEnd, kTidying);
  runtime::StopScope::poll();
  SmallString<0> object;
  llvm::raw_svector_ostream stream(object);
  BackEndPasses passes(/*keepsOrder=*/optimizes &&
                       hasLongVectors(module, machine.target()));
  llvm::MCContext *unused = nullptr;
  if (backEnd.addPassesToEmitMC(passes, unused, stream))
    throw Error(Code::Internal, "LLVM cannot write objects for this CPU");
  passes.run(module);
  return std::string(object);
}

} // namespace kiln::compiler
