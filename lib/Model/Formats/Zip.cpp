#include "lib/Model/Formats/Zip.h"

#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/RawTensor.h"
#include "runtime/Memory.h"

#include <fcntl.h>

namespace kiln::formats {
namespace {

ZipOwned<zip_source_t> sourceOf(const InputFile &file) {
  FILE *stream = fdopen(fcntl(file.descriptor(), F_DUPFD_CLOEXEC, 0), "rb");
  if (!stream)
    throw systemError("the archive", "read", errno);
  // The source closes the stream.
  ZipOwned<zip_source_t> source(
      zip_source_filep_create(stream, 0, file.size(), nullptr));
  if (!source) {
    fclose(stream);
    throw systemError("the archive", "read", EIO);
  }
  return source;
}

Error damaged(const std::string &problem) {
  return {Code::DataLoss, "the archive is damaged (" + problem +
                              "); fetch it or write it again"};
}

} // namespace

ZipOwned<zip_source_t> zipSourceOf(std::string_view bytes) {
  ZipOwned<zip_source_t> source(zip_source_buffer_create(
      bytes.data(), bytes.size(), /*freep=*/0, nullptr));
  if (!source)
    throw Error(Code::ResourceExhausted, "out of memory");
  return source;
}

ZipOwned<zip_t> openZip(zip_source_t *source, int flags) {
  ZipOwned<zip_t> archive(zip_open_from_source(source, flags, nullptr));
  if (archive)
    zip_source_keep(source);
  return archive;
}

ZipReader::ZipReader(const InputFile &file)
    : ZipReader(sourceOf(file), file.size()) {}

ZipReader::ZipReader(ZipOwned<zip_source_t> source, uint64_t size)
    : archive(openZip(source.get(), ZIP_RDONLY)), size(size) {
  if (!archive)
    throw damaged("it may be truncated");
}

std::vector<zip_stat_t> ZipReader::members() const {
  std::vector<zip_stat_t> found;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
    zip_stat_t stat;
    if (zip_stat_index(archive.get(), i, 0, &stat))
      throw damaged(zip_strerror(archive.get()));
    if (!std::string_view(stat.name).ends_with('/'))
      found.push_back(stat);
  }
  return found;
}

Bytes ZipReader::read(const zip_stat_t &stat) const {
  if (stat.comp_method != ZIP_CM_STORE && stat.comp_method != ZIP_CM_DEFLATE)
    throw Error(Code::InvalidArgument,
                "it is compressed with something other than deflate; write it "
                "with that, or with no compression");
  constexpr uint64_t kBestDeflateRatio = 1032;
  uint64_t ratio = stat.comp_method == ZIP_CM_STORE ? 1 : kBestDeflateRatio;
  if (stat.comp_size > size || stat.size > stat.comp_size * ratio)
    throw damaged("impossible size");
  expectFitsInMemory(stat.size, 1);

  ZipOwned<zip_file_t> member(zip_fopen_index(archive.get(), stat.index, 0));
  if (!member)
    throw damaged(zip_strerror(archive.get()));
  std::shared_ptr<void> buffer = runtime::allocate(stat.size);
  zip_int64_t count = zip_fread(member.get(), buffer.get(), stat.size);
  // libzip verifies the checksum only on reading past the end.
  char extra;
  zip_int64_t surplus = zip_fread(member.get(), &extra, 1);
  if (count < 0 || surplus < 0)
    throw damaged(zip_file_strerror(member.get()));
  if (count != stat.size || surplus)
    throw damaged("wrong size");
  return {{static_cast<const char *>(buffer.get()), stat.size}, buffer};
}

} // namespace kiln::formats
