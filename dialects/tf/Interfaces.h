#pragma once

#include "mlir/IR/DialectInterface.h"

namespace kiln::tf {

/// Lets upstream's `--inline` take the calls that need nothing of `tf-inline`:
/// those that ask for no device, of functions with no state of their own.
std::unique_ptr<mlir::DialectInterface>
makeInlinerInterface(mlir::Dialect &dialect);

} // namespace kiln::tf
