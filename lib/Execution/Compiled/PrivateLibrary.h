#pragma once

#include <string>

namespace kiln::compiled {

/// A shared library that is loaded from a copy in memory, so that nothing which
/// happens to its file afterwards can change it. Methods throw `Error`.
class PrivateLibrary {
public:
  explicit PrivateLibrary(std::string path);
  PrivateLibrary(const PrivateLibrary &) = delete;
  PrivateLibrary &operator=(const PrivateLibrary &) = delete;
  ~PrivateLibrary();

  void *addressOf(const char *symbol) const;

private:
  void load();

  std::string path;
  /// The loader knows the copy by this number, which must not be used again
  /// while it is loaded.
  int descriptor = -1;
  void *handle = nullptr;
};

} // namespace kiln::compiled
