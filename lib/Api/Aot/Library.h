#pragma once

#include "lib/Model/Formats/FolderUpdate.h"
#include "lib/Compiler/Objects/Compilation.h"

namespace kiln::aot {

/// The shared library that holds the code of a model's programs.
class Library {
public:
  explicit Library(jit::Machine machine) : machine(std::move(machine)) {}

  void add(std::vector<jit::Piece> pieces);
  /// Identifies all that has been added.
  std::string buildId() const;
  /// Runs `linker`, which is a C compiler, or else the usual one for the CPU.
  /// Throws `Error`.
  void link(const formats::FolderUpdate &staging, std::string linker) const;

private:
  jit::Machine machine;
  std::map<std::string, jit::Piece> bySymbol;
};

} // namespace kiln::aot
