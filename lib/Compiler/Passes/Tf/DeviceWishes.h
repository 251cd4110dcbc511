#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringSet.h"

namespace kiln::transforms {

/// Keeps the devices and colocation of a function's ops meaningful in one
/// inlined copy of it, where their names are no longer unique.
class DeviceWishes {
public:
  /// `caller` and `outer` are null for the entry function. No other copy has
  /// `number`.
  DeviceWishes(mlir::func::FuncOp function, mlir::Operation *caller,
               const DeviceWishes *outer, int64_t number);

  void applyTo(mlir::Operation *copy) const;

private:
  /// That of the call, for the ops that name none.
  mlir::Attribute device;
  int64_t number;
  /// The nodes that others are colocated with.
  llvm::StringSet<> leaders;
};

} // namespace kiln::transforms
