// StableHLO's portable form: MLIR bytecode of the dialect "vhlo", in which each
// op, type and attribute has a version.

#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringMap.h"

namespace kiln::lowering::hlo {

/// A module in a context of its own. Its ops are unregistered and unverified.
/// Its types and attributes are builtin ones, with an integer for an enum.
class Module {
public:
  /// Throws `Error` unless `bytecode` can be read.
  explicit Module(llvm::StringRef bytecode);

  /// The body of a function. Null if there is none of that name.
  mlir::Region *find(llvm::StringRef function) const {
    return functions.lookup(function);
  }

private:
  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  mlir::Block top;
  llvm::StringMap<mlir::Region *> functions;
};

/// The op's name without its dialect and version, such as "add". Empty if this
/// version of it is unknown.
llvm::StringRef kindOf(mlir::Operation *op);

} // namespace kiln::lowering::hlo
