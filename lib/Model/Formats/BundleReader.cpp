// Reads V2 checkpoints, whose index points into shards of raw values.

#include "lib/Model/Formats/BundleIndex.h"
#include "lib/Model/Formats/CheckpointReader.h"
#include "lib/Model/Formats/Crc32c.h"
#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/Folder.h"
#include "lib/Model/Formats/ModelKind.h"
#include "lib/Model/Formats/ProtoParsing.h"
#include "lib/Model/Formats/RawTensor.h"
#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Formats/Versions.h"

#include <mutex>

namespace kiln::formats {
namespace {

class BundleReader : public CheckpointReader {
public:
  explicit BundleReader(std::string prefix);

  Tensor read(std::string_view key, const Extents &slice,
              Spool *spool) override {
    proto::BundleEntryProto entry = entryFor(key);
    return readStored(
        entry.slices().empty() ? entry : entryFor(sliceKey(key, slice)), spool);
  }
  void closeFiles() override {
    std::scoped_lock lock(shardMutex);
    shards.clear();
  }

private:
  void readHeader(const std::string &path);
  proto::BundleEntryProto entryFor(std::string_view key) const;
  std::shared_ptr<const InputFile> shard(int number);
  Tensor readStored(const proto::BundleEntryProto &entry, Spool *spool);

  std::string prefix;
  BundleIndex index;
  int shardCount = 0;
  std::mutex shardMutex;
  std::map<int, std::shared_ptr<const InputFile>> shards;
};

BundleReader::BundleReader(std::string bundlePrefix)
    : prefix(std::move(bundlePrefix)) {
  std::string path = prefix + ".index";
  index = readBundleIndex(path);
  readHeader(path);
  for (const auto &[key, bytes] : index) {
    if (!isTensorKey(key))
      continue;
    proto::BundleEntryProto entry;
    if (!parseBinaryProto(bytes, entry))
      throw damagedCheckpoint(path + ": the entry of '" + key + "' is damaged");
    StoredTensor &tensor = tensors[key] = {entry.dtype(), entry.shape()};
    for (const proto::TensorSliceProto &slice : entry.slices())
      tensor.slices.push_back(toExtents(slice));
    if (tensor.slices.empty())
      tensor.slices.emplace_back(entry.shape().dim_size());
  }
}

void BundleReader::readHeader(const std::string &path) {
  proto::BundleHeaderProto header;
  auto stored = index.find("");
  if (stored == index.end() || !parseBinaryProto(stored->second, header))
    throw damagedCheckpoint(path +
                            ": the checkpoint's header is missing or damaged");
  if (header.endianness() != proto::BundleHeaderProto::LITTLE)
    throw Error(Code::Unimplemented,
                path + ": the checkpoint is big-endian; load it in TensorFlow "
                       "on a little-endian machine and save it again");
  try {
    checkCheckpointVersions(header.version());
  } catch (const Error &error) {
    throw locate(path, error);
  }
  shardCount = header.num_shards();
}

proto::BundleEntryProto BundleReader::entryFor(std::string_view key) const {
  proto::BundleEntryProto entry;
  auto stored = index.find(key);
  if (stored == index.end() || !parseBinaryProto(stored->second, entry))
    throw damagedCheckpoint("its entry in the index is incomplete or damaged");
  return entry;
}

std::shared_ptr<const InputFile> BundleReader::shard(int number) {
  if (number < 0 || number >= shardCount)
    throw damagedCheckpoint("it is in shard " + std::to_string(number) +
                            ", but there are " + std::to_string(shardCount));
  std::scoped_lock lock(shardMutex);
  if (auto opened = shards.find(number); opened != shards.end())
    return opened->second;

  std::string path = shardPath(prefix, number, shardCount);
  if (!isPresent(path))
    throw Error(Code::NotFound, "its data file " + path +
                                    " is missing; copy every .data-* file "
                                    "along with the .index file");
  if (constexpr size_t kMaxOpenShards = 64; shards.size() == kMaxOpenShards)
    shards.clear();
  return shards[number] = std::make_shared<InputFile>(path);
}

Tensor BundleReader::readStored(const proto::BundleEntryProto &entry,
                                Spool *spool) {
  DType dtype = toDType(entry.dtype());
  Shape shape = toShape(entry.shape()).value_or(Shape());
  std::shared_ptr<const InputFile> file = shard(entry.shard_id());
  auto badShard = [&](const std::string &problem) {
    return isLfsPointer(file->head(1024).view)
               ? refusal(file->path(), ModelKind::LfsPointer)
               : damagedCheckpoint(file->path() + " is " + problem);
  };

  uint64_t offset = entry.offset(), size = entry.size();
  if (offset > file->size() || size > file->size() - offset)
    throw badShard("truncated: it has " + std::to_string(file->size()) +
                   " bytes, but the tensor ends at byte " +
                   std::to_string(offset + size));
  Bytes stored = spool && dtype != DType::String
                     ? spool->read(*file, offset, size)
                     : file->read(offset, size);
  std::string_view bytes = stored.view;

  std::vector<uint64_t> lengths;
  if (dtype == DType::String)
    lengths = takeStringLengths(bytes, elementCount(shape));
  if (maskCrc(crc32c(bytes, crcOfLengths(lengths))) != entry.crc32c())
    throw badShard("damaged: the tensor's checksum does not match");
  if (dtype != DType::String)
    return tensorFromBytes(dtype, std::move(shape), bytes, stored.owner);

  // The lengths have a checksum of their own, which the one above makes
  // redundant.
  bytes.remove_prefix(std::min(sizeof(uint32_t), bytes.size()));
  return tensorFromStrings(std::move(shape), lengths, bytes);
}

} // namespace

std::shared_ptr<CheckpointReader> openBundle(const std::string &prefix) {
  return std::make_shared<BundleReader>(prefix);
}

} // namespace kiln::formats
