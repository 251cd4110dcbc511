#pragma once

#include "kiln/Tensor.h"
#include "lib/Model/Formats/proto/graph.pb.h"

#include "mlir/IR/BuiltinAttributes.h"

namespace kiln::import {

/// The attribute that holds `tensor`. A large tensor of numbers is not copied:
/// it becomes a resource blob called `name`, which shares its elements.
mlir::ElementsAttr toElementsAttr(const Tensor &tensor, llvm::StringRef name,
                                  mlir::MLIRContext *context);

/// The same for a message, which `owner` keeps alive. A single value that fills
/// a shape stays a single value.
mlir::ElementsAttr toElementsAttr(const proto::TensorProto &message,
                                  std::shared_ptr<const void> owner,
                                  llvm::StringRef name,
                                  mlir::MLIRContext *context);

/// A copy of the elements of a constant. Throws `Error`.
Tensor toTensor(mlir::ElementsAttr elements);

} // namespace kiln::import
