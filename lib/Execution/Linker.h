#pragma once

#include <map>
#include <memory>
#include <string>

namespace kiln::execution {

using Addresses = std::map<std::string, void *, std::less<>>;

struct LinkedCode {
  /// Keeps the addresses valid.
  std::shared_ptr<void> memory;
  Addresses symbols;
};

/// Loads an object file into this process. What that needs comes from
/// `imports`, or else from the process's libraries. Throws `Error`.
LinkedCode link(std::string_view object, const Addresses &imports = {});

} // namespace kiln::execution
