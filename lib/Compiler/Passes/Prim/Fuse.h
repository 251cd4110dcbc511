// Fusion, for the passes that leave something more to fuse.

#pragma once

#include "dialects/exec/Exec.h"

namespace kiln::transforms {

void fuse(mlir::func::FuncOp function);

/// Replaces `stage` by elements of `source`, at the index that `locate` gives
/// for each of the stage's. Those that read it do so in place, where they can.
void replaceWithView(prim::MapOp stage, mlir::Value source,
                     llvm::function_ref<Dims(llvm::ArrayRef<Dim>)> locate);

} // namespace kiln::transforms
