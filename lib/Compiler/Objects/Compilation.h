// From planned memory to object code, for the JIT and for ahead-of-time builds.

#pragma once

#include "runtime/ProgramImage.h"
#include "lib/Compiler/Objects/ObjectCompiler.h"

namespace kiln::jit {

/// An object file that defines `symbol`, or a module for a GPU to go under it.
struct Piece {
  std::string symbol;
  bool isForGpu = false;
  std::unique_ptr<llvm::MemoryBuffer> bytes;
};

struct Compilation {
  compiled::ProgramImage image;
  /// No two have one symbol.
  std::vector<Piece> pieces;
};

/// The names of the graph nodes that an op came from.
std::vector<std::string> nodesOf(mlir::Operation *op);

/// Compiles a module in the phase `Phase::Planned`, on up to `threads` threads,
/// or takes its pieces from the disk cache. Constants stay in the module's
/// context, and hold `contextOwner`. Throws `Error`.
Compilation compile(mlir::ModuleOp module, const Machine &machine,
                    const std::shared_ptr<const void> &contextOwner,
                    int threads);

} // namespace kiln::jit
