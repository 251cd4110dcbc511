#pragma once

#include "dialects/prim/Dim.h"
#include "dialects/tf/TF.h"
#include "kiln/Error.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"

namespace kiln::lowering {

/// The text of an error, with dimensions that may be known only at run time.
/// It is built from strings, numbers, dimensions, shapes and dtypes.
class Message {
public:
  template <typename... Parts> explicit Message(const Parts &...parts) {
    (append(parts), ...);
  }

  /// In the form that `exec.require` takes.
  const std::string &pattern() const { return text; }
  const Dims &details() const { return dims; }

private:
  void append(llvm::StringRef part) {
    for (char each : part)
      text.append(each == '{' ? 2 : 1, each ? each : ' ');
  }
  void append(const Dim &dim) {
    if (dim.isConstant())
      return append(dim.str());
    text += '{' + std::to_string(dims.size()) + '}';
    dims.push_back(dim);
  }
  void append(const Dims &shape) {
    constexpr size_t kMaxShown = 32;
    text += '[';
    llvm::interleave(
        llvm::ArrayRef(shape).take_front(kMaxShown),
        [&](const Dim &dim) { append(dim); }, [&] { text += ','; });
    text += shape.size() > kMaxShown ? ",...]" : "]";
  }
  void append(mlir::Type dtype) { append(tf::dtypeName(dtype)); }

  std::string text;
  Dims dims;
};

/// Thrown by a lowering, and caught by the pass that called it. No MLIR frame
/// lies between them, so lowerings must not run inside MLIR callbacks.
struct LoweringError {
  /// The message, between the op's node and the calls that led to it.
  std::string text() const {
    return (llvm::isa<mlir::func::ReturnOp>(op) ? "an output: "
                                                : tf::errorPrefix(op)) +
           message + tf::describeCalls(op);
  }

  mlir::Operation *op;
  Code code;
  std::string message;
  /// The tensor that had to be constant, if that is the cause.
  mlir::Value notConstant;
  /// Whether the op is sound, but declares a result type that it cannot have.
  bool isMisdeclared = false;
  /// Whether the op could be lowered once the ops before it had run.
  bool needsCut = false;
};

} // namespace kiln::lowering
