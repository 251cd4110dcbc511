#include "lib/Compiler/Objects/Machine.h"

#include "lib/Compiler/Objects/Expect.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"

#include <mutex>

namespace kiln::compiler {
namespace {

void initializeBothArchitectures() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
  });
}

void initializeLlvm() {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
  });
}

} // namespace

codegen::Target Machine::target() const {
  if (auto found = codegen::Target::find(cpu.empty() ? "host" : cpu))
    return *found;
  throw Error(Code::InvalidArgument, "there is no CPU named '" + cpu + "'");
}

llvm::Triple Machine::triple() const {
  return llvm::Triple(target().base().name == "neon"
                          ? "aarch64-unknown-linux-gnu"
                          : "x86_64-unknown-linux-gnu");
}

bool Machine::isNative() const {
  return triple().getArch() ==
         llvm::Triple(llvm::sys::getProcessTriple()).getArch();
}

std::unique_ptr<llvm::TargetMachine>
Machine::create(llvm::CodeGenOptLevel level) const {
  initializeLlvm();
  if (!isNative())
    initializeBothArchitectures();
  auto builder = cpu.empty()
                     ? expect(llvm::orc::JITTargetMachineBuilder::detectHost())
                     : llvm::orc::JITTargetMachineBuilder(triple());
  if (!cpu.empty())
    builder.setCPU(target().level.str());
  if (!cpu.empty() && cpu != "host")
    for (llvm::StringRef extension : llvm::split(target().extensions, ','))
      builder.getFeatures().AddFeature(extension);
  return expect(builder.setRelocationModel(llvm::Reloc::PIC_)
                    .setCodeModel(llvm::CodeModel::Small)
                    .setCodeGenOptLevel(level)
                    .createTargetMachine());
}

} // namespace kiln::compiler
