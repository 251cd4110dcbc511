#pragma once

#include "mlir/IR/Diagnostics.h"

#include <string>

namespace kiln::import {

/// While it lives, keeps the first error of a context and prints nothing.
class ErrorCapture {
public:
  explicit ErrorCapture(mlir::MLIRContext &context);

  /// What went wrong.
  const std::string &cause() const { return text; }
  /// The cause, after its place in a file or its node if it does not name one.
  std::string message() const { return place + text; }

private:
  void record(const mlir::Diagnostic &diagnostic);

  std::string place;
  std::string text;
  mlir::ScopedDiagnosticHandler handler;
};

} // namespace kiln::import
