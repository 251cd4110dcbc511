// What an ahead-of-time build needs besides artifacts. Nothing here needs MLIR.

#pragma once

#include "lib/Compiler/Compile.h"

namespace kiln::compiler {

/// The kind of CPU that a target names.
struct Platform {
  /// Throws `Error` if there is no such CPU.
  explicit Platform(const Target &target);

  /// "sse4", "avx2", "avx512" or "neon".
  std::string instructionSet;
  /// As in a target triple.
  std::string architecture;
  /// Whether that is this process's.
  bool isNative;
};

/// An object file that has these bytes under these symbols.
std::string compileData(const Target &target,
                        const std::map<std::string, std::string_view> &data);

} // namespace kiln::compiler
