#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace kiln::compiler {

/// A context that no other thread has, until this object goes. Loading the
/// dialects costs more than taking one op through them, so a context that has
/// had little to do serves again.
class BorrowedContext {
public:
  BorrowedContext();
  BorrowedContext(const BorrowedContext &) = delete;
  BorrowedContext &operator=(const BorrowedContext &) = delete;
  ~BorrowedContext();

  mlir::MLIRContext &operator*() const { return *context; }

  /// Counts a module that has been imported into the context.
  void note(mlir::ModuleOp module);

private:
  std::shared_ptr<mlir::MLIRContext> context;
  /// About how many bytes it has been given, which it never frees.
  size_t burden = 0;
};

} // namespace kiln::compiler
