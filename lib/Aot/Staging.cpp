#include "lib/Aot/Staging.h"

#include "lib/Formats/FileError.h"
#include "lib/Formats/Folder.h"

#include <filesystem>

namespace kiln::aot {

namespace fs = std::filesystem;

Staging::Staging(std::string destination)
    : folder(std::move(destination)),
      temporary(fs::absolute(folder) / ".tfkiln-XXXXXX"),
      existed(formats::isPresent(folder)) {
  formats::createFolder(folder);
  if (!mkdtemp(temporary.data()))
    throw formats::systemError(folder, "write", errno);
}

Staging::~Staging() {
  std::error_code ignored;
  fs::remove_all(temporary, ignored);
  // This leaves a folder that has anything in it.
  if (!existed)
    fs::remove(folder, ignored);
}

std::string Staging::place(const std::string &name) const {
  std::string path = temporary + "/kept/" + name;
  formats::createFolder(formats::folderOf(path));
  return path;
}

void Staging::copy(const std::string &source, const std::string &name) const {
  if (std::error_code error; !fs::copy_file(source, place(name), error))
    throw formats::systemError(source, "copy", error.value());
}

std::string Staging::scratch(const std::string &name) const {
  return temporary + "/" + name;
}

/// Renaming leaves the old files whole for any process that has them mapped.
void Staging::commit() const {
  fs::path kept = temporary + "/kept";
  std::vector<fs::path> files;
  for (const fs::directory_entry &each : fs::recursive_directory_iterator(kept))
    if (each.is_symlink() || !each.is_directory())
      files.push_back(each.path().lexically_relative(kept));
  for (const fs::path &file : files) {
    formats::createFolder((folder / file).parent_path());
    if (std::rename((kept / file).c_str(), (folder / file).c_str()))
      throw formats::systemError(folder / file, "write", errno);
  }
}

} // namespace kiln::aot
