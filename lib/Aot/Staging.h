#pragma once

#include <string>
#include <string_view>

namespace kiln::aot {

/// Collects files, and puts them in their folder only when all are ready.
/// Whatever else that folder holds is kept. Methods throw `Error`.
class Staging {
public:
  explicit Staging(std::string folder);
  Staging(const Staging &) = delete;
  Staging &operator=(const Staging &) = delete;
  ~Staging();

  /// Where to write the file that will have this relative path.
  std::string place(const std::string &name) const;
  void copy(const std::string &source, const std::string &name) const;
  /// Where to write a file that is not kept.
  std::string scratch(const std::string &name) const;

  void commit() const;

private:
  std::string folder, temporary;
  bool existed;
};

} // namespace kiln::aot
