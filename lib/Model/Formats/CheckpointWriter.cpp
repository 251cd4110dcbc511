#include "lib/Model/Formats/CheckpointWriter.h"

#include "lib/Model/Formats/AtomicFile.h"
#include "lib/Model/Formats/BundleIndex.h"
#include "lib/Model/Formats/CheckpointPath.h"
#include "lib/Model/Formats/CheckpointReader.h"
#include "lib/Model/Formats/Crc32c.h"
#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/Folder.h"
#include "lib/Model/Formats/ProtoParsing.h"
#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Formats/Varint.h"
#include "lib/Model/Formats/Versions.h"

#include <filesystem>
#include <unistd.h>

namespace kiln::formats {
namespace fs = std::filesystem;
namespace {

using Entries = std::map<std::string, proto::BundleEntryProto>;

/// Adds an entry, or the slices of one to those that its tensor has.
void addEntry(Entries &entries, const std::string &key,
              const proto::BundleEntryProto &entry) {
  auto [place, isNew] = entries.emplace(key, entry);
  if (isNew)
    return;
  proto::BundleEntryProto &known = place->second;
  if (known.slices().empty() || entry.slices().empty() ||
      known.dtype() != entry.dtype() ||
      toShape(known.shape()) != toShape(entry.shape()))
    throw Error(Code::InvalidArgument,
                (isTensorKey(key) ? "'" + key + "'" : "a partition") +
                    " is saved twice; give each tensor a key of its own");
  known.mutable_slices()->MergeFrom(entry.slices());
}

class ShardWriter {
public:
  explicit ShardWriter(const std::string &path) : file(path) {}

  void add(const CheckpointEntry &entry) {
    if (!isTensorKey(entry.key))
      throw Error(Code::InvalidArgument, "a tensor to save has no name");
    if (entry.slice.empty())
      return addEntry(entries, entry.key, append(entry));
    SliceSpec spec = parseSliceSpec(entry.slice);
    Shape sizes = sizesOf(*resolve(spec.extents, spec.shape));
    if (sizes != entry.values.shape())
      throw Error(Code::InvalidArgument, "'" + entry.key + "' has shape " +
                                             toString(entry.values.shape()) +
                                             ", but its slice '" + entry.slice +
                                             "' has " + toString(sizes));
    if (sizes == spec.shape)
      return addEntry(entries, entry.key, append(entry));
    addEntry(entries, entry.key, describeSlice(entry, spec));
    addEntry(entries, sliceKey(entry.key, spec.extents), append(entry));
  }

  Entries commit() {
    file.commit();
    return std::move(entries);
  }

private:
  static proto::BundleEntryProto describe(const CheckpointEntry &saved,
                                          const Shape &shape) {
    auto type = static_cast<proto::DataType>(saved.storedType);
    DType dtype = saved.values.dtype();
    proto::BundleEntryProto entry;
    entry.set_dtype(findDType(type) == dtype ? type : toProto(dtype));
    *entry.mutable_shape() = toProto(shape);
    return entry;
  }

  static proto::BundleEntryProto describeSlice(const CheckpointEntry &saved,
                                               const SliceSpec &spec) {
    proto::BundleEntryProto entry = describe(saved, spec.shape);
    proto::TensorSliceProto &slice = *entry.add_slices();
    for (auto [start, length] : spec.extents) {
      proto::TensorSliceProto::Extent &extent = *slice.add_extent();
      extent.set_start(start);
      if (length != -1)
        extent.set_length(length);
    }
    return entry;
  }

  proto::BundleEntryProto append(const CheckpointEntry &saved) {
    const Tensor &tensor = saved.values;
    proto::BundleEntryProto entry = describe(saved, tensor.shape());
    entry.set_offset(size);
    entry.set_crc32c(maskCrc(tensor.dtype() == DType::String
                                 ? writeStrings(tensor.values<std::string>())
                                 : writeNumbers(tensor)));
    entry.set_size(size - entry.offset());
    return entry;
  }

  /// These two return the checksum.
  uint32_t writeNumbers(const Tensor &tensor) {
    std::string_view bytes(static_cast<const char *>(tensor.data()),
                           tensor.byteSize());
    write(bytes);
    return crc32c(bytes);
  }

  uint32_t writeStrings(std::span<const std::string> strings) {
    std::vector<uint64_t> lengths;
    std::string varints;
    for (const std::string &string : strings)
      appendVarint(varints, lengths.emplace_back(string.size()));
    uint32_t crc = crcOfLengths(lengths), masked = maskCrc(crc);
    std::string body(reinterpret_cast<const char *>(&masked), sizeof(masked));
    for (const std::string &string : strings)
      body += string;
    write(varints);
    write(body);
    return crc32c(body, crc);
  }

  void write(std::string_view bytes) {
    file.write(bytes);
    size += bytes.size();
  }

  AtomicFile file;
  uint64_t size = 0;
  Entries entries;
};

int shardCountOf(const BundleIndex &index) {
  proto::BundleHeaderProto header;
  auto found = index.find("");
  return found != index.end() && parseBinaryProto(found->second, header)
             ? header.num_shards()
             : 0;
}

/// Zero if there is no checkpoint that could be read.
int shardCountAt(const std::string &prefix) {
  try {
    return shardCountOf(readBundleIndex(prefix + ".index"));
  } catch (const Error &) {
    return 0;
  }
}

/// Removes the shards at `prefix` that its index, if any, does not count.
void removeStrayShards(const std::string &prefix) {
  int count = shardCountAt(prefix);
  if (!count && isPresent(prefix + ".index"))
    return;
  std::string current = shardPath("", 0, count);
  current.erase(0, current.find("-of-"));
  for (const std::string &file : checkpointFiles(prefix))
    if (file.starts_with(prefix + ".data-") && !file.ends_with(current))
      unlink(file.c_str());
}

std::string createFolderFor(const std::string &prefix) {
  std::string name = fs::path(prefix).filename();
  if (name.empty() || name == "." || name == "..")
    throw Error(Code::InvalidArgument,
                "'" + prefix +
                    "' is not a prefix for a checkpoint's files; "
                    "end it with a name, as in 'run/model.ckpt'");
  createFolder(folderOf(prefix));
  return folderOf(prefix);
}

/// One save's turn at a folder.
class Publisher {
public:
  explicit Publisher(std::string name)
      : prefix(std::move(name)), folder(createFolderFor(prefix)), lock(folder),
        temporary(folder, prefix, kKind), workspace(temporary.workspace()) {
    clearAbandoned(folder, kKind, [&](const std::string &left) {
      for (const std::string &unfinished : listFolder(left + kNotes))
        removeStrayShards(folder + "/" + unfinished);
    });
  }

  /// Where to write a shard.
  std::string stagedShard() const { return workspace + "/shard"; }

  /// Makes a checkpoint of files that have been written elsewhere.
  void publish(const Entries &entries, const std::vector<std::string> &shards) {
    createFolder(workspace + kNotes + fs::path(prefix).filename().native());
    int count = static_cast<int>(shards.size());
    try {
      // No one step can replace both an index and its shards. But the shards'
      // names include their count, so a detour through another count frees
      // those names.
      if (shardCountAt(prefix) == count)
        install(entries, shards, count + 1);
      install(entries, shards, count);
    } catch (const Error &) {
      removeStrayShards(prefix);
      throw;
    }
    removeStrayShards(prefix);
  }

private:
  static constexpr const char *kKind = "checkpoint";
  /// A name in this folder of the workspace tells a later save which prefix a
  /// kill may have left with stray shards.
  static constexpr const char *kNotes = "/publishing/";

  /// Gives `shards` the names that they have in a checkpoint of `count` shards,
  /// and then switches to them by replacing the index.
  void install(const Entries &entries, const std::vector<std::string> &shards,
               int count) const {
    proto::BundleHeaderProto header;
    header.set_num_shards(count);
    header.mutable_version()->set_producer(kCheckpointVersion);
    BundleIndex index{{"", header.SerializeAsString()}};
    for (const auto &[key, entry] : entries)
      index[key] = entry.SerializeAsString();
    writeBundleIndex(workspace + "/index", index);

    for (size_t number = 0; number < shards.size(); ++number) {
      std::string name = shardPath(prefix, number, count);
      unlink(name.c_str());
      if (link(shards[number].c_str(), name.c_str()))
        copyFile(shards[number], name);
    }
    // Writing there would follow a link, out of the checkpoint's folder.
    moveFile(workspace + "/index", prefix + ".index");
  }

  std::string prefix, folder;
  FolderLock lock;
  Temporary temporary;
  std::string workspace;
};

} // namespace

void writeCheckpoint(const std::string &prefix,
                     std::span<const CheckpointEntry> entries) {
  Publisher publisher(prefix);
  try {
    ShardWriter writer(publisher.stagedShard());
    for (const CheckpointEntry &entry : entries)
      writer.add(entry);
    publisher.publish(writer.commit(), {publisher.stagedShard()});
  } catch (const Error &error) {
    throw locate(prefix, error);
  }
}

void mergeCheckpoints(std::span<const std::string> sources,
                      const std::string &prefix) {
  Publisher publisher(prefix);
  Entries entries;
  std::vector<std::string> shards;
  for (const std::string &source : sources) {
    std::error_code ignored;
    if (fs::equivalent(source + ".index", prefix + ".index", ignored))
      throw Error(Code::InvalidArgument,
                  prefix + ": a checkpoint cannot be merged into itself");
    BundleIndex index = readBundleIndex(source + ".index");
    int count = shardCountOf(index), first = static_cast<int>(shards.size());
    index.erase("");
    for (const auto &[key, bytes] : index) {
      proto::BundleEntryProto entry;
      if (!parseBinaryProto(bytes, entry) || entry.shard_id() < 0 ||
          entry.shard_id() >= count)
        throw damagedCheckpoint(source + ".index: an entry is damaged");
      entry.set_shard_id(first + entry.shard_id());
      addEntry(entries, key, entry);
    }
    for (int number = 0; number < count; ++number)
      if (!isPresent(shards.emplace_back(shardPath(source, number, count))))
        throw systemError(shards.back(), "read", ENOENT);
  }
  publisher.publish(entries, shards);
  for (const std::string &source : sources)
    for (const std::string &file : checkpointFiles(source))
      unlink(file.c_str());
}

} // namespace kiln::formats
