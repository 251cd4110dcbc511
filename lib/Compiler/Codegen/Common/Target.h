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
  /// "host", and the names of the instruction sets.
  static std::vector<std::string> names();
  static std::optional<Target> find(llvm::StringRef name);
  /// The same, where any other is an error at `op`.
  static mlir::FailureOr<Target> named(llvm::StringRef name,
                                       mlir::Operation *op);

  /// The same, without the extensions that only lower precisions use.
  Target base() const;

  /// Its best instruction for sums of products of small integers.
  enum IntegerDot {
    None,
    /// `pmaddwd`, of pairs of 16 bits.
    Pairs,
    /// `vpdpbusd`, of four unsigned bytes by four signed ones.
    Vnni,
    /// `sdot`, of four signed bytes.
    Sdot
  };

  /// Of its instruction set, and so never "host".
  llvm::StringRef name;
  /// The oldest CPU that has it, as LLVM names them, and what it has besides.
  llvm::StringRef level, extensions;
  int64_t vectorBytes;
  int64_t vectorRegisters;
  /// The largest cache that a core has to itself.
  int64_t cacheBytes;
  IntegerDot integerDot;
  bool hasBFloat16Dot = false;
};

} // namespace kiln::codegen
