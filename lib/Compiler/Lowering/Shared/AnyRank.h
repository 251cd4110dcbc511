#pragma once

#include "lib/Compiler/Lowering/TensorBuilder.h"

namespace kiln::lowering {

/// As `HostResult`, but the shape is absent if only the call can tell the rank.
struct UnrankedHostResult {
  std::optional<Dims> shape;
  mlir::Type dtype;
};

/// As `b.callHost`. What follows a result of unknown rank is lowered once for
/// each rank that it may have; lib/Execution/HostCalls/AnyRank.h has the other
/// side.
std::vector<Lowered>
callHostInAnyRank(TensorBuilder &b, llvm::StringRef callee,
                  llvm::ArrayRef<Tensor> inputs,
                  llvm::ArrayRef<UnrankedHostResult> results,
                  llvm::SmallVector<mlir::NamedAttribute> settings);

} // namespace kiln::lowering
