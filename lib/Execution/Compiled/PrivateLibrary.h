#pragma once

#include <filesystem>
#include <string>
#include <vector>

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

/// The folder of the library, or the program, that holds this code.
extern const std::filesystem::path kOwnFolder;

/// The names of tfkiln's libraries that one in `folder` needs, directly or not,
/// and then its own. Each comes after those that it needs.
std::vector<std::string> withDependencies(const std::filesystem::path &folder,
                                          const std::string &name);

} // namespace kiln::compiled
