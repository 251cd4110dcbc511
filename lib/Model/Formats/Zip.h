// What the readers and the writer of zip archives share.

#pragma once

#include "lib/Model/Formats/InputFile.h"

#include <vector>
#include <zip.h>

namespace kiln::formats {

struct ZipRelease {
  void operator()(zip_t *archive) const { zip_discard(archive); }
  void operator()(zip_file_t *member) const { zip_fclose(member); }
  void operator()(zip_source_t *source) const { zip_source_free(source); }
};
template <typename T> using ZipOwned = std::unique_ptr<T, ZipRelease>;

ZipOwned<zip_source_t> zipSourceOf(std::string_view bytes);

/// Gives null if `source` is not an archive. The caller keeps its reference.
ZipOwned<zip_t> openZip(zip_source_t *source, int flags);

/// Errors give only the cause.
class ZipReader {
public:
  /// The bytes must outlive it.
  explicit ZipReader(std::string_view bytes)
      : ZipReader(zipSourceOf(bytes), bytes.size()) {}
  explicit ZipReader(const InputFile &file);

  /// Without the folders.
  std::vector<zip_stat_t> members() const;
  /// Aligned as a tensor's bytes are, and checked.
  Bytes read(const zip_stat_t &member) const;

private:
  ZipReader(ZipOwned<zip_source_t> source, uint64_t size);

  ZipOwned<zip_t> archive;
  uint64_t size;
};

} // namespace kiln::formats
