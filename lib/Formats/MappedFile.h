#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace kiln::formats {

/// The bytes of a file, mapped read-only for as long as anything shares them.
/// The file may be replaced or removed meanwhile, but not rewritten in place.
class MappedFile {
public:
  /// Throws if `path` cannot be read. A pipe, which cannot be mapped, is read
  /// to its end instead.
  static std::shared_ptr<const MappedFile> open(const std::string &path);

  const std::string &path() const { return filePath; }
  std::string_view bytes() const { return view; }
  /// Keeps the bytes alive too, and lets `runtime::dropPages` know them.
  const std::shared_ptr<const void> &memory() const { return owner; }

private:
  explicit MappedFile(std::string path) : filePath(std::move(path)) {}

  std::string filePath;
  std::string_view view;
  std::shared_ptr<const void> owner;
};

} // namespace kiln::formats
