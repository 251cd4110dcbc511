#include "kiln/TensorFiles.h"
#include "lib/Model/Formats/AtomicFile.h"
#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/InputFile.h"
#include "lib/Model/Formats/ModelKind.h"
#include "lib/Model/Formats/Npy.h"
#include "lib/Model/Formats/RawTensor.h"
#include "lib/Model/Formats/Unicode.h"
#include "runtime/Memory.h"

#include <fcntl.h>
#include <zip.h>

namespace kiln {
using namespace formats;
namespace {

constexpr std::string_view kSuffix = ".npy";

struct Release {
  void operator()(zip_t *archive) const { zip_discard(archive); }
  void operator()(zip_file_t *member) const { zip_fclose(member); }
  void operator()(zip_source_t *source) const { zip_source_free(source); }
};
template <typename T> using Owned = std::unique_ptr<T, Release>;

Owned<zip_source_t> sourceOf(std::string_view bytes) {
  Owned<zip_source_t> source(zip_source_buffer_create(
      bytes.data(), bytes.size(), /*freep=*/0, nullptr));
  if (!source)
    throw Error(Code::ResourceExhausted, "out of memory");
  return source;
}

Owned<zip_source_t> sourceOf(const InputFile &file) {
  FILE *stream = fdopen(fcntl(file.descriptor(), F_DUPFD_CLOEXEC, 0), "rb");
  if (!stream)
    throw systemError(file.path(), "read", errno);
  // The source closes the stream.
  Owned<zip_source_t> source(
      zip_source_filep_create(stream, 0, file.size(), nullptr));
  if (!source) {
    fclose(stream);
    throw systemError(file.path(), "read", EIO);
  }
  return source;
}

/// Gives null if `source` is not an archive. The caller keeps its reference.
Owned<zip_t> openArchive(zip_source_t *source, int flags) {
  Owned<zip_t> archive(zip_open_from_source(source, flags, nullptr));
  if (archive)
    zip_source_keep(source);
  return archive;
}

Error damaged(const std::string &problem) {
  return {Code::DataLoss, "the archive is damaged (" + problem +
                              "); fetch it or write it again"};
}

Tensor readMember(zip_t *archive, const zip_stat_t &stat, size_t archiveSize) {
  if (stat.comp_method != ZIP_CM_STORE && stat.comp_method != ZIP_CM_DEFLATE)
    throw Error(Code::InvalidArgument,
                "it is compressed with something other than deflate; write it "
                "with numpy.savez or numpy.savez_compressed");
  constexpr uint64_t kBestDeflateRatio = 1032;
  uint64_t ratio = stat.comp_method == ZIP_CM_STORE ? 1 : kBestDeflateRatio;
  if (stat.comp_size > archiveSize || stat.size > stat.comp_size * ratio)
    throw damaged("impossible size");
  expectFitsInMemory(stat.size, 1);

  Owned<zip_file_t> member(zip_fopen_index(archive, stat.index, 0));
  if (!member)
    throw damaged(zip_strerror(archive));
  std::shared_ptr<void> buffer = runtime::allocate(stat.size);
  zip_int64_t count = zip_fread(member.get(), buffer.get(), stat.size);
  // libzip verifies the checksum only on reading past the end.
  char extra;
  zip_int64_t surplus = zip_fread(member.get(), &extra, 1);
  if (count < 0 || surplus < 0)
    throw damaged(zip_file_strerror(member.get()));
  if (count != stat.size || surplus)
    throw damaged("wrong size");
  return decodeNpy({static_cast<const char *>(buffer.get()), stat.size},
                   buffer);
}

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
  Owned<zip_source_t> source = isWhole ? sourceOf(bytes) : sourceOf(file);
  Owned<zip_t> archive = openArchive(source.get(), ZIP_RDONLY);
  if (!archive)
    throw locate(path, damaged("it may be truncated"));

  std::vector<std::pair<std::string, Tensor>> tensors;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
    zip_stat_t stat;
    if (zip_stat_index(archive.get(), i, 0, &stat))
      throw locate(path, damaged(zip_strerror(archive.get())));
    std::string key = stat.name;
    if (key.ends_with('/'))
      continue;
    if (key.ends_with(kSuffix))
      key.resize(key.size() - kSuffix.size());
    try {
      tensors.emplace_back(key,
                           readMember(archive.get(), stat,
                                      isWhole ? bytes.size() : file.size()));
    } catch (const Error &error) {
      throw locate(path + ": array '" + key + "'", error);
    }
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
  Owned<zip_source_t> buffer = sourceOf({});
  Owned<zip_t> archive = openArchive(buffer.get(), ZIP_TRUNCATE);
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
