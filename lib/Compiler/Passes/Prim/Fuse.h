// Fusion, for the passes that leave something more to fuse.

#pragma once

#include "dialects/exec/Exec.h"

namespace kiln::transforms {

void fuse(mlir::func::FuncOp function);

/// Replaces `stage` by a view of `source`: its element at an index is that of
/// `source` at `locate(index)`. Where they can, the stage's readers then load
/// straight from `source`.
void replaceWithView(prim::MapOp stage, mlir::Value source,
                     llvm::function_ref<Dims(llvm::ArrayRef<Dim>)> locate);

} // namespace kiln::transforms
