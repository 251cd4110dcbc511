#pragma once

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace kiln::codegen {

/// Runs a pipeline that is written as for `opt -passes`.
void runLlvmPasses(llvm::Module &module, llvm::TargetMachine &machine,
                   llvm::StringRef pipeline);

} // namespace kiln::codegen
