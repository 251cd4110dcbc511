// TensorFlow 1's arrays and stacks, as the local variables that they are.

#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringMap.h"

#include <deque>

namespace kiln::transforms {

struct Array {
  mlir::Operation *creator;
  /// Of a gradient array, to which writes add: the array that it is like.
  Array *forward = nullptr;
  llvm::StringMap<Array *> gradients;
  /// Of a `TensorArrayV3`: the array that says how each item has been used.
  Array *marks = nullptr;
};

/// Replaces `op`, if it is an older form of an array op.
void upgradeArrayOp(mlir::Operation *op);

bool usesArray(mlir::Operation *op);
bool changesArray(mlir::Operation *op);

/// Which array each op works on.
class Arrays {
public:
  mlir::LogicalResult find(mlir::func::FuncOp function);

  /// The marks that `op` changes, or null.
  Array *marksOf(mlir::Operation *op) const;

  llvm::DenseMap<mlir::Operation *, Array *> byOp;
  /// The gradient arrays that start as zeros just before an op.
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<Array *, 1>> startedBy;

private:
  mlir::LogicalResult add(mlir::Operation *op);
  Array *trace(mlir::Value handle) const;
  Array *gradientOf(Array &forward, mlir::Operation *op,
                    llvm::StringRef source);

  std::deque<Array> arrays;
};

/// Makes the users of an array op use list ops instead, given the list that the
/// array holds before it. Returns the list that it holds after.
mlir::Value replaceWithListOps(mlir::Operation *op, const Array &array,
                               mlir::Value list);

/// Checks, after those list ops, that the array allows `op`. Takes the array's
/// marks before it, and returns those after.
mlir::Value markItems(mlir::Operation *op, const Array &array, mlir::Value list,
                      mlir::Value marks);

} // namespace kiln::transforms
