#pragma once

#include "lib/Compiler/Compile.h"
#include "lib/Model/Formats/FolderUpdate.h"

namespace kiln::aot {

/// The shared library that holds the code of a model's programs.
class Library {
public:
  explicit Library(compiler::Target target) : target(std::move(target)) {}

  void add(std::vector<runtime::Artifact::Code> pieces);
  /// Identifies all that has been added.
  std::string buildId() const;
  /// Throws `Error`.
  void link(const formats::FolderUpdate &staging) const;

private:
  compiler::Target target;
  std::map<std::string, runtime::Artifact::Code> bySymbol;
};

} // namespace kiln::aot
