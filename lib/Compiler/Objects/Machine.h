#pragma once

#include "lib/Compiler/Codegen/Common/Target.h"

#include "llvm/Target/TargetMachine.h"

namespace kiln::compiler {

/// What code is compiled for.
struct Machine {
  /// Throws `Error` if the CPU has no such name.
  codegen::Target target() const;
  llvm::Triple triple() const;
  /// Whether it has this process's architecture.
  bool isNative() const;
  std::unique_ptr<llvm::TargetMachine>
  create(llvm::CodeGenOptLevel level) const;

  /// Empty for this very CPU, with all its extensions. Otherwise the code keeps
  /// to the instruction set that `codegen::Target::named` gives for it.
  std::string cpu;
  /// A compute capability, or zero.
  int gpu = 0;
  bool isSimulated = false;
};

} // namespace kiln::compiler
