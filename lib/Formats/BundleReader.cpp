// Reads V2 checkpoints, whose index points into shards of raw values.

#include "lib/Formats/BundleIndex.h"
#include "lib/Formats/CheckpointReader.h"
#include "lib/Formats/Crc32c.h"
#include "lib/Formats/Folder.h"
#include "lib/Formats/MappedFile.h"
#include "lib/Formats/ModelKind.h"
#include "lib/Formats/ProtoParsing.h"
#include "lib/Formats/RawTensor.h"
#include "lib/Formats/TensorProto.h"

#include <mutex>

namespace kiln::formats {
namespace {

class BundleReader : public CheckpointReader {
public:
  explicit BundleReader(std::string prefix);

  Tensor read(std::string_view key, const Extents &slice) override {
    proto::BundleEntryProto entry = entryFor(key);
    return readStored(entry.slices().empty() ? entry
                                             : entryFor(sliceKey(key, slice)));
  }

private:
  void readHeader(const std::string &path);
  proto::BundleEntryProto entryFor(std::string_view key) const;
  std::shared_ptr<const MappedFile> shard(int number);
  Tensor readStored(const proto::BundleEntryProto &entry);

  std::string prefix;
  BundleIndex index;
  int shardCount = 0;
  std::mutex shardMutex;
  std::map<int, std::shared_ptr<const MappedFile>> shards;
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
  if (header.version().min_consumer() > kBundleVersion)
    throw Error(Code::Unimplemented,
                path + ": the checkpoint needs a reader of format version " +
                    std::to_string(header.version().min_consumer()) +
                    "; save it with TensorFlow 2.19 or earlier");
  shardCount = header.num_shards();
}

proto::BundleEntryProto BundleReader::entryFor(std::string_view key) const {
  proto::BundleEntryProto entry;
  auto stored = index.find(key);
  if (stored == index.end() || !parseBinaryProto(stored->second, entry))
    throw damagedCheckpoint("its entry in the index is incomplete or damaged");
  return entry;
}

std::shared_ptr<const MappedFile> BundleReader::shard(int number) {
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
  return shards[number] = MappedFile::open(path);
}

Tensor BundleReader::readStored(const proto::BundleEntryProto &entry) {
  DType dtype = toDType(entry.dtype());
  Shape shape = toShape(entry.shape()).value_or(Shape());
  std::shared_ptr<const MappedFile> file = shard(entry.shard_id());
  std::string_view bytes = file->bytes();
  auto badShard = [&](const std::string &problem) {
    return isLfsPointer(file->bytes())
               ? refusal(file->path(), ModelKind::LfsPointer)
               : damagedCheckpoint(file->path() + " is " + problem);
  };

  uint64_t offset = entry.offset(), size = entry.size();
  if (offset > bytes.size() || size > bytes.size() - offset)
    throw badShard("truncated: it has " + std::to_string(bytes.size()) +
                   " bytes, but the tensor ends at byte " +
                   std::to_string(offset + size));
  bytes = bytes.substr(offset, size);

  std::vector<uint64_t> lengths;
  if (dtype == DType::String)
    lengths = takeStringLengths(bytes, elementCount(shape));
  if (maskCrc(crc32c(bytes, crcOfLengths(lengths))) != entry.crc32c())
    throw badShard("damaged: the tensor's checksum does not match");
  if (dtype != DType::String)
    return tensorFromBytes(dtype, std::move(shape), bytes, file->memory());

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
