#pragma once

#include "lib/Model/Formats/proto/graph.pb.h"

#include "mlir/IR/Operation.h"

namespace kiln::compiler {

/// The dtype of a tensor type's elements. Throws if it is no such type.
proto::DataType dataTypeOf(mlir::Type type);

/// The node for an op, without a name or inputs. `nameOf` gives the name in the
/// graph of each function. Errors give only the cause.
proto::NodeDef
exportNode(mlir::Operation *op,
           llvm::function_ref<std::string(llvm::StringRef symbol)> nameOf);

} // namespace kiln::compiler
