#include "kiln/TensorFiles.h"
#include "lib/Model/Formats/AtomicFile.h"
#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/InputFile.h"
#include "lib/Model/Formats/ModelKind.h"
#include "lib/Model/Formats/Npy.h"
#include "lib/Model/Formats/Unicode.h"
#include "lib/Model/Formats/Zip.h"

namespace kiln {
using namespace formats;
namespace {

constexpr std::string_view kSuffix = ".npy";

Error writeError(const std::string &path, zip_error_t *error) {
  return {Code::Unknown, path + ": cannot write: " + zip_error_strerror(error)};
}

/// `npy` must outlive `archive`.
void addMember(const std::string &path, zip_t *archive, const std::string &key,
               const EncodedNpy &npy) {
  std::string name = key + std::string(kSuffix);
  if (name.find('\0') != name.npos || name.size() > UINT16_MAX)
    throw Error(Code::InvalidArgument, path + ": " + quote(key) +
                                           " cannot be a key of a .npz file; "
                                           "rename the tensor");

  auto fragment = [](std::string_view bytes) {
    auto *start = reinterpret_cast<const zip_uint8_t *>(bytes.data());
    return zip_buffer_fragment_t{const_cast<zip_uint8_t *>(start),
                                 bytes.size()};
  };
  zip_buffer_fragment_t parts[] = {fragment(npy.head), fragment(npy.tail)};
  zip_source_t *source = zip_source_buffer_fragment(
      archive, parts, npy.tail.empty() ? 1 : 2, /*freep=*/0);
  zip_int64_t index =
      source ? zip_file_add(archive, name.c_str(), source, ZIP_FL_ENC_GUESS)
             : -1;
  if (index < 0) {
    zip_source_free(source);
    if (zip_error_code_zip(zip_get_error(archive)) == ZIP_ER_EXISTS)
      throw Error(Code::InvalidArgument, path + ": two tensors are named '" +
                                             key + "'; give each name once");
  }
  // A fixed date makes equal tensors give equal files.
  constexpr zip_uint16_t kFirstDosDate = 1 << 5 | 1;
  if (index < 0 || zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) ||
      zip_file_set_dostime(archive, index, 0, kFirstDosDate, 0))
    throw writeError(path, zip_get_error(archive));
}

void copySource(const std::string &path, zip_source_t *source,
                AtomicFile &file) {
  if (zip_source_open(source))
    throw writeError(path, zip_source_error(source));
  std::string chunk(size_t{1} << 18, '\0');
  while (zip_int64_t count =
             zip_source_read(source, chunk.data(), chunk.size())) {
    if (count < 0)
      throw writeError(path, zip_source_error(source));
    file.write({chunk.data(), static_cast<size_t>(count)});
  }
}

} // namespace

std::vector<std::pair<std::string, Tensor>> readNpz(const std::string &path) {
  // Arrays go straight from a file to their memory, but a pipe cannot seek.
  constexpr uint64_t kHeadBytes = 4096;
  InputFile file(path);
  bool isWhole = file.size() <= kHeadBytes;
  Bytes start = isWhole ? file.readAll() : file.head(kHeadBytes);
  std::string_view bytes = start.view;
  if (isLfsPointer(bytes))
    throw refusal(path, ModelKind::LfsPointer);
  if (!bytes.starts_with("PK")) {
    const char *problem = bytes.empty() ? "the file is empty"
                          : bytes.starts_with("\x93NUMPY")
                              ? "this is a single .npy array, with no name"
                              : "this is not a NumPy .npz archive";
    throw Error(Code::InvalidArgument,
                path + ": " + problem +
                    "; write named arrays with numpy.savez");
  }
  std::vector<std::pair<std::string, Tensor>> tensors;
  std::string place = path;
  try {
    ZipReader archive = isWhole ? ZipReader(bytes) : ZipReader(file);
    for (const zip_stat_t &member : archive.members()) {
      std::string key = member.name;
      if (key.ends_with(kSuffix))
        key.resize(key.size() - kSuffix.size());
      place = path + ": array '" + key + "'";
      Bytes npy = archive.read(member);
      tensors.emplace_back(key, decodeNpy(npy.view, npy.owner));
    }
  } catch (const Error &error) {
    throw locate(place, error);
  }
  return tensors;
}

void writeNpz(const std::string &path,
              const std::vector<std::pair<std::string, Tensor>> &tensors) {
  AtomicFile file(path);
  if (tensors.empty()) {
    // libzip does not write an archive that has no members.
    file.write(std::string("PK\x05\x06") + std::string(18, '\0'));
    file.commit();
    return;
  }

  std::vector<EncodedNpy> members;
  for (const auto &[key, tensor] : tensors) {
    try {
      members.push_back(encodeNpy(tensor));
    } catch (const Error &error) {
      throw locate(path + ": array '" + key + "'", error);
    }
  }
  ZipOwned<zip_source_t> buffer = zipSourceOf({});
  ZipOwned<zip_t> archive = openZip(buffer.get(), ZIP_TRUNCATE);
  if (!archive)
    throw systemError(path, "write", ENOMEM);
  for (size_t i = 0; i < members.size(); ++i)
    addMember(path, archive.get(), tensors[i].first, members[i]);
  // Closing frees the archive, unless it fails.
  zip_t *closing = archive.release();
  if (zip_close(closing)) {
    archive.reset(closing);
    throw writeError(path, zip_get_error(closing));
  }
  copySource(path, buffer.get(), file);
  file.commit();
}

} // namespace kiln
