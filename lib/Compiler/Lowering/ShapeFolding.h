// Compile-time arithmetic on small integer tensors, such as shapes. It works on
// primitives, so no op needs a folder of its own.

#pragma once

#include "dialects/prim/Prim.h"

namespace kiln::lowering {

/// Whether tensors of this type are small and integral enough to fold.
bool isFoldable(mlir::Type tensor);

/// The elements of a foldable tensor, if they are known without running it.
/// Booleans are 0 or 1, and other integers are read as signed.
std::optional<Dims> knownElements(mlir::Value tensor);

/// The reverse of `knownElements`, for elements that are all constants.
mlir::DenseElementsAttr elementsAttr(mlir::RankedTensorType type,
                                     llvm::ArrayRef<Dim> elements);

/// The elements that a map or scatter computes, if its inputs are known.
std::optional<Dims> foldStage(prim::LoopsOp stage);

} // namespace kiln::lowering
