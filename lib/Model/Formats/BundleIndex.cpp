#include "lib/Model/Formats/BundleIndex.h"

#include "lib/Model/Formats/AtomicFile.h"
#include "lib/Model/Formats/Crc32c.h"
#include "lib/Model/Formats/InputFile.h"
#include "lib/Model/Formats/ModelKind.h"
#include "lib/Model/Formats/Varint.h"

#include <cstdio>
#include <leveldb/env.h>
#include <leveldb/iterator.h>
#include <leveldb/options.h>
#include <leveldb/table.h>
#include <leveldb/table_builder.h>

namespace kiln::formats {
namespace {

constexpr size_t kFooterSize = 48;
constexpr size_t kBlockTrailerSize = 5;

class TableSource : public leveldb::RandomAccessFile {
public:
  explicit TableSource(std::string_view bytes) : bytes(bytes) {}

  leveldb::Status Read(uint64_t offset, size_t size, leveldb::Slice *result,
                       char *scratch) const override {
    // A size below that of a trailer has overflowed inside LevelDB.
    if (size < kBlockTrailerSize || offset > bytes.size() ||
        size > bytes.size() - offset)
      return leveldb::Status::Corruption("a block lies outside the file");
    *result = {bytes.data() + offset, size};
    return leveldb::Status::OK();
  }

private:
  std::string_view bytes;
};

struct TableSink : leveldb::WritableFile {
  leveldb::Status Append(const leveldb::Slice &data) override {
    bytes.append(data.data(), data.size());
    return {};
  }
  leveldb::Status Close() override { return {}; }
  leveldb::Status Flush() override { return {}; }
  leveldb::Status Sync() override { return {}; }

  std::string bytes;
};

/// No checksum covers the footer's two offsets and two sizes, and LevelDB
/// allocates whatever they ask for.
bool hasSoundFooter(std::string_view bytes) {
  if (bytes.size() < kFooterSize || !bytes.ends_with(kTableMagic))
    return false;
  std::string_view footer = bytes.substr(bytes.size() - kFooterSize);
  for (int i = 0; i < 4; ++i)
    if (takeVarint(footer).value_or(bytes.size()) >= bytes.size())
      return false;
  return true;
}

leveldb::Status readTable(std::string_view bytes, BundleIndex &index) {
  if (!hasSoundFooter(bytes))
    return leveldb::Status::Corruption("bad footer");
  TableSource source(bytes);
  leveldb::Options options;
  options.paranoid_checks = true;
  leveldb::Table *opened = nullptr;
  leveldb::Status status =
      leveldb::Table::Open(options, &source, bytes.size(), &opened);
  if (!status.ok())
    return status;
  std::unique_ptr<leveldb::Table> table(opened);

  leveldb::ReadOptions readOptions;
  readOptions.verify_checksums = true;
  std::unique_ptr<leveldb::Iterator> entry(table->NewIterator(readOptions));
  try {
    for (entry->SeekToFirst(); entry->Valid(); entry->Next())
      index.emplace(entry->key().ToString(), entry->value().ToString());
  } catch (const std::bad_alloc &) {
    return leveldb::Status::Corruption("a block is too large");
  }
  return entry->status();
}

} // namespace

BundleIndex readBundleIndex(const std::string &path) {
  Bytes bytes = readFile(path);
  if (isLfsPointer(bytes.view))
    throw refusal(path, ModelKind::LfsPointer);
  BundleIndex index;
  if (leveldb::Status status = readTable(bytes.view, index); !status.ok())
    throw Error(Code::DataLoss,
                path + ": the checkpoint index is truncated or damaged (" +
                    status.ToString() + "); fetch or save it again");
  return index;
}

void writeBundleIndex(const std::string &path, const BundleIndex &index) {
  leveldb::Options options;
  options.compression = leveldb::kNoCompression;
  options.block_size = 256 << 10;
  TableSink sink;
  leveldb::TableBuilder table(options, &sink);
  for (const auto &[key, entry] : index)
    table.Add(key, entry);
  table.Finish();
  writeFile(path, sink.bytes);
}

std::string shardPath(const std::string &prefix, int number, int count) {
  char suffix[40];
  std::snprintf(suffix, sizeof(suffix), ".data-%05d-of-%05d", number, count);
  return prefix + suffix;
}

uint32_t crcOfLengths(std::span<const uint64_t> lengths) {
  uint32_t crc = 0;
  for (const uint64_t &length : lengths) {
    size_t width = length > UINT32_MAX ? 8 : 4;
    crc = crc32c({reinterpret_cast<const char *>(&length), width}, crc);
  }
  return crc;
}

} // namespace kiln::formats
