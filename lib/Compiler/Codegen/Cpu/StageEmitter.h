#pragma once

#include "lib/Compiler/Codegen/Cpu/Schedule.h"
#include "lib/Compiler/Codegen/Cpu/TileEmitter.h"

namespace kiln::codegen {

/// Calls `body` for the indices of `extents` in order: for the share of them
/// that is the `KilnWorker`'s, or for all if `worker` is null.
void forEachTask(Emitter &emitter, llvm::ArrayRef<Dim> extents,
                 mlir::Value worker,
                 llvm::function_ref<void(const Dims &)> body);

/// Emits the loops of a stage under its schedule. `fixed` gives the indices of
/// its leading loops, which the caller runs. Workers share the rest as in
/// `forEachTask`.
void emitStage(Emitter &emitter, TileEmitter &tiles, prim::LoopsOp stage,
               const Target &target, llvm::ArrayRef<Dim> fixed,
               mlir::Value worker);

} // namespace kiln::codegen
