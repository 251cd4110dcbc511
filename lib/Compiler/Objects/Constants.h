#pragma once

#include "kiln/Tensor.h"

#include "mlir/IR/BuiltinAttributes.h"

namespace kiln::jit {

/// The tensor of a constant. It shares the attribute's bytes where it can, and
/// then holds `contextOwner`.
Tensor toTensor(mlir::ElementsAttr elements,
                const std::shared_ptr<const void> &contextOwner);

} // namespace kiln::jit
