#pragma once

#include "lib/Compiler/Objects/Machine.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

#include <map>

namespace kiln::compiler {

/// Compiles MLIR source for a CPU, or for a GPU. It shares nothing, so each
/// thread can have one.
class ObjectCompiler {
public:
  explicit ObjectCompiler(Machine machine);

  /// One that no other thread has, until it is dropped. Making one costs as
  /// much as compiling a small kernel, so each serves a few borrowers.
  static std::shared_ptr<ObjectCompiler> borrow(const Machine &machine);

  /// Compiles an `exec.kernel`, as the function `symbol`. A draft is not
  /// optimised. Throws `Error`.
  std::string compileKernel(llvm::StringRef source, llvm::StringRef symbol,
                            bool isDraft);
  /// Compiles emitted host code. It is long and runs once a launch, so it is
  /// not optimised. Its functions' names get `prefix` and a dot. Throws
  /// `Error`.
  std::string compileHost(llvm::StringRef source, llvm::StringRef prefix);
  /// An object file that has these bytes under these symbols.
  std::string compileData(const std::map<std::string, std::string_view> &data);

  /// Compiles an `exec.kernel`, or a function of NVVM, to a module that the GPU
  /// loads. Throws `Error`.
  std::string compileForGpu(llvm::StringRef source);

private:
  using Translate =
      llvm::function_ref<std::unique_ptr<llvm::Module>(mlir::ModuleOp)>;

  /// `prepare` sees the parsed module, and returns the passes for it.
  std::unique_ptr<llvm::Module>
  lower(llvm::StringRef source,
        llvm::function_ref<mlir::PassManager &(mlir::ModuleOp)> prepare,
        Translate translate);
  std::string compile(llvm::StringRef source, llvm::StringRef symbol,
                      bool isKernel, bool optimizes);
  std::string emitObject(llvm::Module &module, bool optimizes);

  Machine machine;
  /// The context keeps every attribute that it has seen, so this is bounded.
  int compilations = 0;
  mlir::MLIRContext context;
  /// A machine keeps decisions made at its first level of optimisation.
  std::unique_ptr<llvm::TargetMachine> kernelMachine, hostMachine;
  /// They are kept, as they hold their patterns.
  mlir::PassManager kernelPasses{&context}, hostPasses{&context};
};

} // namespace kiln::compiler
