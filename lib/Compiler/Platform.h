// What an ahead-of-time build needs besides artifacts. Nothing here needs MLIR.

#pragma once

#include "lib/Compiler/Compile.h"

namespace kiln::compiler {

/// The kind of CPU that a target names.
struct Platform {
  /// Throws `Error` if there is no such CPU.
  explicit Platform(const Target &target);

  /// One of `cpuNames`, but not "host".
  std::string instructionSet;
  /// As in a target triple.
  std::string architecture;
  /// Whether that is this process's.
  bool isNative;
};

/// `cpu`, unless that is "host" and `precision` needs the extensions that
/// "host" leaves out.
std::string resolveCpu(const std::string &cpu, Precision precision);

/// An object file that has these bytes under these symbols.
std::string compileData(const Target &target,
                        const std::map<std::string, std::string_view> &data);

} // namespace kiln::compiler
