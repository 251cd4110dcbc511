// Turns LLVM's errors and MLIR's diagnostics into the project's exception.

#pragma once

#include "kiln/Error.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/Error.h"

namespace kiln::compiler {

inline void expect(llvm::Error error) {
  if (error)
    throw Error(Code::Internal,
                "cannot compile: " + llvm::toString(std::move(error)));
}

template <typename T> T expect(llvm::Expected<T> result) {
  expect(result.takeError());
  return std::move(*result);
}

/// Throws the first diagnostic that `step` reports, if it fails.
inline void expect(mlir::MLIRContext &context,
                   llvm::function_ref<mlir::LogicalResult()> step) {
  std::string message;
  mlir::ScopedDiagnosticHandler handler(&context,
                                        [&](mlir::Diagnostic &diagnostic) {
                                          if (message.empty())
                                            message = diagnostic.str();
                                        });
  if (mlir::failed(step()))
    throw Error(Code::Internal, "cannot compile: " + message);
}

} // namespace kiln::compiler
