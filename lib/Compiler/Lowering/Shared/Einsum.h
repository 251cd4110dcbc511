#pragma once

#include "lib/Compiler/Lowering/TensorBuilder.h"

namespace kiln::lowering {

/// A sum of products of one tensor or two, by an equation such as
/// "...mk,...kn->...mn".
Tensor einsum(TensorBuilder &b, llvm::StringRef equation,
              llvm::ArrayRef<Tensor> tensors);

} // namespace kiln::lowering
