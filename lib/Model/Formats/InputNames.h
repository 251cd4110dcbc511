// The names by which a command line gives a model's inputs.

#pragma once

#include "lib/Model/Formats/FileError.h"

#include <string_view>

namespace kiln::formats {

/// Whether the names are equal, but for a ":0" at the end.
inline bool namesSameTensor(std::string_view a, std::string_view b) {
  auto plain = [](std::string_view name) {
    return name.substr(0, name.size() - (name.ends_with(":0") ? 2 : 0));
  };
  return plain(a) == plain(b);
}

/// Calls `action`, and names the input in any error that it throws.
template <typename Action>
auto forInput(const std::string &name, Action action) {
  try {
    return action();
  } catch (const Error &error) {
    throw locate("input '" + name + "'", error);
  }
}

} // namespace kiln::formats
