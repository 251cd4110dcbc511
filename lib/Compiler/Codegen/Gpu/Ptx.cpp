#include "lib/Compiler/Codegen/Gpu/Ptx.h"

#include "kiln/Error.h"
#include "lib/Compiler/Codegen/Common/LlvmPasses.h"
#include "lib/Compiler/Codegen/Gpu/Libdevice.h"
#include "lib/Compiler/Codegen/Passes.h"

#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/IPO/Internalize.h"

namespace kiln::codegen {

#define GEN_PASS_DEF_PRINTPTXPASS
#include "lib/Compiler/Codegen/Passes.h.inc"

namespace gpu {
namespace {

bool isLibraryFunction(const llvm::Function &function) {
  return function.isDeclaration() && !function.isIntrinsic();
}

bool usesHalves(const llvm::Function &function) {
  return llvm::any_of(
      llvm::instructions(function),
      [](const llvm::Instruction &each) { return each.getType()->isHalfTy(); });
}

/// NVPTX computes a remainder from the quotient, which is inexact.
void callRemainders(llvm::Function &function) {
  for (llvm::Instruction &each :
       llvm::make_early_inc_range(llvm::instructions(function))) {
    if (each.getOpcode() != llvm::Instruction::FRem)
      continue;
    llvm::Type *type = each.getType();
    auto callee = function.getParent()->getOrInsertFunction(
        type->isFloatTy() ? "fmodf" : "fmod", type, type, type);
    each.replaceAllUsesWith(llvm::IRBuilder<>(&each).CreateCall(
        callee, {each.getOperand(0), each.getOperand(1)}));
    each.eraseFromParent();
  }
}

void linkLibdevice(llvm::Module &module) {
  llvm::SMDiagnostic diagnostic;
  std::unique_ptr<llvm::Module> library =
      libdevice().empty()
          ? nullptr
          : llvm::getLazyIRModule(llvm::MemoryBuffer::getMemBuffer(
                                      libdevice(), "libdevice", false),
                                  diagnostic, module.getContext());
  if (!library)
    throw Error(Code::Unavailable,
                "the GPU's maths functions need libdevice; install the CUDA "
                "toolkit, and set CUDA_HOME unless it is in /usr/local/cuda");
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  auto hide = [](llvm::Module &linked, const llvm::StringSet<> &names) {
    llvm::internalizeModule(linked, [&](const llvm::GlobalValue &value) {
      return !names.contains(value.getName());
    });
  };
  if (llvm::Linker::linkModules(module, std::move(library),
                                llvm::Linker::LinkOnlyNeeded, hide))
    throw Error(Code::Internal, "cannot link libdevice");
}

std::unique_ptr<llvm::TargetMachine> machineFor(int capability) {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
  // The driver compiles PTX for any later device.
  const char *chip = capability >= 90   ? "sm_90"
                     : capability >= 80 ? "sm_80"
                     : capability >= 75 ? "sm_75"
                                        : "sm_70";
  llvm::Triple triple("nvptx64-nvidia-cuda");
  std::string message;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, message);
  if (!target)
    throw Error(Code::Unavailable, message);
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, chip, capability >= 90 ? "+ptx78" : "+ptx70", {}, std::nullopt));
}

std::unique_ptr<llvm::TargetMachine> prepare(llvm::Module &module,
                                             int capability) {
  std::unique_ptr<llvm::TargetMachine> machine = machineFor(capability);
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  return machine;
}

} // namespace

void registerTranslations(mlir::DialectRegistry &registry) {
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
}

std::unique_ptr<llvm::Module> translate(mlir::ModuleOp source,
                                        llvm::LLVMContext &context) {
  std::unique_ptr<llvm::Module> module =
      translateModuleToLLVMIR(source, context, "kernels");
  if (!module)
    return nullptr;
  llvm::for_each(*module, callRemainders);
  for (llvm::Function &function : *module)
    if (isLibraryFunction(function))
      function.setName(kLibdevicePrefix + function.getName());
  return module;
}

void optimizeForSimulator(llvm::Module &module, int capability) {
  // For a GPU, it is the back end that merges accesses.
  runLlvmPasses(module, *prepare(module, capability),
                "default<O2>,function(load-store-vectorizer,dce)");
}

std::string compileToPtx(llvm::Module &module, int capability) {
  std::unique_ptr<llvm::TargetMachine> machine = prepare(module, capability);
  bool flushes = llvm::none_of(module, usesHalves);
  if (llvm::any_of(module, isLibraryFunction))
    linkLibdevice(module);
  // Denormals flush to zero in float32; a GPU cannot do that in float64. NVPTX
  // would flush those of float16 too, which are ordinary small numbers.
  if (flushes) {
    module.setModuleFlag(llvm::Module::Override, "nvvm-reflect-ftz", 1);
    for (llvm::Function &function : module)
      function.addFnAttr("denormal-fp-math-f32", "preserve-sign,preserve-sign");
  }
  runLlvmPasses(module, *machine, "default<O2>");

  llvm::SmallString<0> text;
  llvm::raw_svector_ostream stream(text);
  llvm::legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, stream, nullptr,
                                   llvm::CodeGenFileType::AssemblyFile))
    throw Error(Code::Internal, "LLVM cannot write PTX");
  passes.run(module);
  return text.str().str();
}

} // namespace gpu

namespace {

struct PrintPtxPass : impl::PrintPtxPassBase<PrintPtxPass> {
  using Base::Base;

  void getDependentDialects(mlir::DialectRegistry &registry) const override {
    gpu::registerTranslations(registry);
  }

  void runOnOperation() override {
    llvm::LLVMContext context;
    std::unique_ptr<llvm::Module> module =
        gpu::translate(getOperation(), context);
    if (!module)
      return signalPassFailure();
    try {
      llvm::outs() << gpu::compileToPtx(*module, capability);
      getOperation().getBody()->clear();
    } catch (const Error &error) {
      mlir::emitError(getOperation().getLoc(), error.what());
      signalPassFailure();
    }
  }
};

} // namespace
} // namespace kiln::codegen
