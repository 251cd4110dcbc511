#include "lib/Model/Formats/Checkpoint.h"

#include "lib/Model/Formats/Crc32c.h"
#include "lib/Model/Formats/ProtoParsing.h"
#include "lib/Model/Formats/TensorSlices.h"
#include "lib/Model/Formats/proto/bundle.pb.h"
#include "test/unit/Formats/FormatsTest.h"

#include <leveldb/env.h>
#include <leveldb/table_builder.h>

namespace kiln::formats {
namespace {

const std::string kShard0 = "m.data-00000-of-00002";
const std::string kShard1 = "m.data-00001-of-00002";

/// Builds a checkpoint of two shards.
struct Checkpoints : FolderTest {
  /// Indexes `data` under `key`. `fields` is the start of the entry, as text.
  proto::BundleEntryProto &add(const std::string &key,
                               const std::string &fields,
                               const std::string &data = "") {
    proto::BundleEntryProto &entry = entries[key];
    EXPECT_EQ(parseTextProto(fields, entry), std::nullopt);
    std::string &shard = shards[entry.shard_id()];
    entry.set_offset(shard.size());
    entry.set_size(data.size());
    entry.set_crc32c(maskCrc(crc32c(data)));
    shard += data;
    return entry;
  }

  void addPair(const std::string &key, int shard,
               const std::vector<float> &values) {
    add(key,
        "dtype: DT_FLOAT shape { dim { size: 2 } } shard_id: " +
            std::to_string(shard),
        bytesOf(values));
  }

  /// Adds some columns of the 2x3 matrix "p".
  void addColumns(int start, int length, const std::vector<int32_t> &values) {
    auto type = [](int columns) {
      return "dtype: DT_INT32 shape { dim { size: 2 } dim { size: " +
             std::to_string(columns) + " } }";
    };
    add(sliceKey("p", {{Extent{}, Extent{start, length}}}), type(length),
        bytesOf(values));
    if (!entries.contains("p"))
      add("p", type(3));
    proto::TensorSliceProto *slice = entries["p"].add_slices();
    slice->add_extent();
    slice->add_extent()->set_start(start);
    slice->mutable_extent(1)->set_length(length);
  }

  Checkpoint save() {
    put(kShard0, shards[0]);
    put(kShard1, shards[1]);
    leveldb::Options options;
    options.compression = leveldb::kNoCompression;
    leveldb::WritableFile *opened = nullptr;
    EXPECT_TRUE(options.env->NewWritableFile(path("m.index"), &opened).ok());
    std::unique_ptr<leveldb::WritableFile> file(opened);
    leveldb::TableBuilder table(options, file.get());
    header.set_num_shards(2);
    table.Add("", header.SerializeAsString());
    for (const auto &[key, entry] : entries)
      table.Add(key, entry.SerializeAsString());
    EXPECT_TRUE(table.Finish().ok() && file->Close().ok());
    return open();
  }

  Checkpoint open() { return Checkpoint(path("m")); }

  proto::BundleHeaderProto header;
  std::map<std::string, proto::BundleEntryProto> entries;
  std::string shards[2];
};

TEST(Crc32c, MatchesKnownValuesAtAnySplit) {
  EXPECT_EQ(crc32c("123456789"), 0xe3069283);
  EXPECT_EQ(crc32c(std::string(32, '\0')), 0x8a9136aa);
  std::string_view text = "The quick brown fox jumps over the lazy dog";
  for (size_t i = 0; i <= text.size(); ++i)
    EXPECT_EQ(crc32c(text.substr(i), portableCrc32c(text.substr(0, i))),
              0x22620404);
}

TEST(SliceKey, MatchesTensorFlow) {
  EXPECT_EQ(sliceKey("w", {{Extent{100, 63}, Extent{}}}),
            "\0w\0\x01\x01\x02\xc0\x64\xbf\x80\x7f"s);
  EXPECT_EQ(sliceKey("w", {{Extent{8191, 8192}}}),
            "\0w\0\x01\x01\x01\xdf\xff\xe0\x20\0"s);
}

TEST_F(Checkpoints, ReadsShardsInPlace) {
  addPair("b", 0, {1, 2});
  add("flag", "dtype: DT_BOOL", "\1");
  addPair("misaligned", 0, {3, 4});
  addPair("a", 1, {5, 6});
  Checkpoint checkpoint = save();
  EXPECT_EQ(checkpoint.keys(),
            (std::vector<std::string>{"a", "b", "flag", "misaligned"}));
  EXPECT_TRUE(checkpoint.contains("a"));
  EXPECT_FALSE(checkpoint.contains(""));
  EXPECT_EQ(show(checkpoint.read("flag")), "bool[] true");
  EXPECT_EQ(show(checkpoint.read("misaligned")), "float32[2] [3, 4]");
  Tensor outlivesCheckpoint = open().read("a");
  EXPECT_EQ(show(outlivesCheckpoint), "float32[2] [5, 6]");
  EXPECT_ERROR(checkpoint.read("c"), NotFound, path("m"), "'c'");
}

TEST_F(Checkpoints, ReadsStrings) {
  std::string lengths = bytesOf<uint32_t>({2, 0, 1});
  std::string body = bytesOf<uint32_t>({maskCrc(crc32c(lengths))}) + "xyz";
  add("s", "dtype: DT_STRING shape { dim { size: 3 } }", "\2\0\1"s + body)
      .set_crc32c(maskCrc(crc32c(lengths + body)));
  EXPECT_EQ(show(save().read("s")), R"(string[3] ["xy", "", "z"])");
  shards[0].replace(0, 2, "\1\1");
  EXPECT_ERROR(save().read("s"), DataLoss, "checksum");
}

TEST_F(Checkpoints, AssemblesPartitions) {
  addColumns(1, 2, {2, 3, 5, 6});
  EXPECT_ERROR(save().read("p"), InvalidArgument, "'p'", "do not cover");
  addColumns(0, 1, {1, 4});
  EXPECT_EQ(show(save().read("p")), "int32[2,3] [[1, 2, 3], [4, 5, 6]]");
  EXPECT_EQ(open().keys(), std::vector<std::string>{"p"});
  addColumns(2, 1, {0, 0});
  EXPECT_ERROR(save().read("p"), InvalidArgument, "overlap");
  entries.clear();
  addColumns(3, 1, {0, 0});
  EXPECT_ERROR(save().read("p"), InvalidArgument, "do not fit");
}

TEST_F(Checkpoints, NamesTheShardAtFault) {
  addPair("a", 0, {1, 2});
  addPair("b", 1, {3, 4});
  save();
  put(kShard1, bytesOf<float>({3, 5}));
  EXPECT_ERROR(open().read("b"), DataLoss, kShard1, "'b'", "checksum");
  put(kShard1, "abc");
  EXPECT_ERROR(open().read("b"), DataLoss, kShard1, "truncated");
  put(kShard1, "version https://git-lfs.github.com/spec/v1\n");
  EXPECT_ERROR(open().read("b"), InvalidArgument, kShard1, "LFS");
  std::filesystem::remove(path(kShard1));
  EXPECT_ERROR(open().read("b"), NotFound, kShard1);
  EXPECT_EQ(abridge(open().read("a")), "[1, 2]");
}

TEST_F(Checkpoints, RefusesImpossibleEntries) {
  EXPECT_ERROR(open(), NotFound, "m.index");
  add("offset", "dtype: DT_INT8", "x").set_offset(-1);
  add("shard", "dtype: DT_INT8", "x").set_shard_id(2);
  add("size", "dtype: DT_INT8 shape { dim { size: 1000000000000 } }", "x");
  Checkpoint checkpoint = save();
  for (const std::string &key : checkpoint.keys())
    EXPECT_ERROR(checkpoint.read(key), DataLoss, key);
  header.set_endianness(proto::BundleHeaderProto::BIG);
  EXPECT_ERROR(save(), Unimplemented, "big-endian");
}

TEST_F(Checkpoints, DamagedIndexNeverGivesWrongValues) {
  addPair("a", 1, {1, 2});
  save();
  std::string index = get("m.index");
  forEachDamage(index, [&](const std::string &damaged) {
    put("m.index", damaged);
    EXPECT_EQ(show(open().read("a")), "float32[2] [1, 2]");
  });
  put("m.index", index.replace(4, 1, "?"));
  EXPECT_ERROR(open(), DataLoss, "m.index", "checksum");
}

} // namespace
} // namespace kiln::formats
