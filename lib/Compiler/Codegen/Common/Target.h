#pragma once

#include "mlir/IR/Operation.h"
#include "llvm/ADT/StringMap.h"

namespace kiln::codegen {

/// What schedules need to know about a CPU.
struct Target {
  /// The CPU that this process runs on.
  static const Target &host();
  /// Its extensions, as LLVM names them. Asking the CPU is slow in a VM.
  static const llvm::StringMap<bool> &hostFeatures();
  /// "host", "sse4", "avx2", "avx512" or "neon".
  static std::optional<Target> find(llvm::StringRef name);
  /// The same, where any other is an error at `op`.
  static mlir::FailureOr<Target> named(llvm::StringRef name,
                                       mlir::Operation *op);

  /// Of its instruction set, and so never "host".
  llvm::StringRef name;
  int64_t vectorBytes;
  int64_t vectorRegisters;
  /// The largest cache that a core has to itself.
  int64_t cacheBytes;
};

} // namespace kiln::codegen
