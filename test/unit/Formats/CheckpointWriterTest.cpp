#include "lib/Model/Formats/CheckpointWriter.h"

#include "lib/Model/Formats/BundleIndex.h"
#include "lib/Model/Formats/Checkpoint.h"
#include "lib/Model/Formats/CheckpointPath.h"
#include "lib/Model/Formats/Crc32c.h"
#include "lib/Model/Formats/Folder.h"
#include "lib/Model/Formats/proto/bundle.pb.h"
#include "test/unit/Formats/FormatsTest.h"
#include "test/unit/Formats/Killing.h"

#include <csignal>
#include <set>
#include <sys/resource.h>
#include <unistd.h>

namespace kiln::formats {
namespace {

using Entries = std::vector<CheckpointEntry>;
using Names = std::vector<std::string>;

Tensor ints(Shape shape, const std::vector<int32_t> &values) {
  return Tensor::of(std::move(shape), values);
}

struct SavedCheckpoints : FolderTest {
  /// Two tensors that both hold `step`.
  void save(const std::string &name, int step, int maxToKeep = 0) {
    writeCheckpoint(path(name),
                    Entries{{"a", ints({}, {step})},
                            {"b", ints({500}, std::vector(500, step))}});
    recordCheckpoint(path(name), maxToKeep);
  }

  int latestStep() {
    Checkpoint checkpoint(findCheckpointPrefix(folder));
    int step = checkpoint.read("a").values<int32_t>()[0];
    EXPECT_EQ(checkpoint.read("b").values<int32_t>()[499], step);
    return step;
  }
};

TEST_F(SavedCheckpoints, ReadBackAsWritten) {
  Entries entries{
      {"flags", Tensor::of<bool>({3}, {true, false, true})},
      {"none", Tensor(DType::Float64, {0, 2})},
      {"text", Tensor::of<std::string>({3}, {"a", "", std::string(200, 'b')})},
      {"wide", Tensor::of<double>({2}, {1.5, -2})}};
  writeCheckpoint(path("new/m"), entries);
  EXPECT_EQ(listFolder(path("new")),
            (Names{"m.data-00000-of-00001", "m.index"}));
  Checkpoint checkpoint(path("new/m"));
  for (const CheckpointEntry &entry : entries)
    EXPECT_EQ(show(checkpoint.read(entry.key)), show(entry.values));
}

TEST_F(SavedCheckpoints, MergeAndGiveAnySlice) {
  writeCheckpoint(path("t/0"),
                  Entries{{"p", ints({2, 1}, {1, 4}), "2 3 -:0,1"}});
  writeCheckpoint(path("t/1"),
                  Entries{{"p", ints({2, 2}, {2, 3, 5, 6}), "2 3 -:1,2"}});
  mergeCheckpoints(Names{path("t/0"), path("t/1")}, path("m"));
  EXPECT_EQ(listFolder(path("t")), Names{});
  Checkpoint checkpoint(path("m"));
  EXPECT_EQ(abridge(checkpoint.read("p")), "[[1, 2, 3], [4, 5, 6]]");
  EXPECT_EQ(abridge(checkpoint.read("p", "2 3 1,1:0,2")), "[[4, 5]]");
  EXPECT_ERROR(checkpoint.read("p", "2 4 -:-"), InvalidArgument, "[2,3]",
               "[2,4]");
  for (const char *slice :
       {"2 3", "2 3 -", "2 3 -:2,2", "2 3 -:-1,2", "x 3 -:-"})
    EXPECT_ERROR(checkpoint.read("p", slice), InvalidArgument, slice);
}

TEST_F(SavedCheckpoints, BadEntriesLeaveThePreviousOne) {
  save("m", 1);
  Tensor one = ints({1}, {1});
  EXPECT_ERROR(writeCheckpoint(path("m"), Entries(2, {"a", one})),
               InvalidArgument, "twice");
  EXPECT_ERROR(writeCheckpoint(path("m"), Entries(1, {"", one})),
               InvalidArgument, "no name");
  EXPECT_ERROR(writeCheckpoint(path("m"), Entries(1, {"a", one, "4 0,2"})),
               InvalidArgument, "slice");
  EXPECT_ERROR(writeCheckpoint(path(""), {}), InvalidArgument, "prefix");
  EXPECT_EQ(latestStep(), 1);
  EXPECT_EQ(fileCount(), 3);
}

TEST_F(SavedCheckpoints, OnlyTheNewestAreKept) {
  for (int step : {1, 2, 10, 2, 3}) {
    put("m-" + std::to_string(step) + ".meta", "");
    save("m-" + std::to_string(step), step, /*maxToKeep=*/2);
  }
  CheckpointState state = *readState(folder);
  EXPECT_EQ(state.latest, path("m-3"));
  ASSERT_EQ(state.all.size(), 2);
  EXPECT_EQ(state.all[0].prefix, path("m-2"));
  EXPECT_GT(state.all[0].time, state.preservedUntil);
  // Four MetaGraphs, which are a saver's to delete.
  EXPECT_EQ(fileCount(), 9);
}

TEST_F(SavedCheckpoints, OnlyMarkedOnesOfTheSameNameAreDeleted) {
  for (const char *name : {"m-1", "other/m-2"})
    save(name, 0);
  put("checkpoint", "model_checkpoint_path: 'm-1'\n"
                    "all_model_checkpoint_paths: ['other/m-2', 'm-1']\n"
                    "all_model_checkpoint_timestamps: [9, 5]\n"
                    "last_preserved_timestamp: 5");
  put("m-4.data-notes-of-today", "");
  save("m-3", 3);
  for (int step : {4, 5})
    for (std::string name : {"best-", "m-"})
      save(name + std::to_string(step), step, /*maxToKeep=*/1);
  for (const char *name : {"m-1", "other/m-2", "m-3", "m-5", "best-5"})
    EXPECT_EQ(checkpointFiles(path(name)).size(), 2) << name;
  EXPECT_EQ(fileCount(), 11);
}

TEST_F(SavedCheckpoints, ANameMayHoldAnyCharacter) {
  int step = 0;
  for (const char *name : {"ann's", "a\"b", R"(a\b\303)", "tab\t\n", "é\xff",
                           "*?[", "a-00001-of-00002"}) {
    save(name, ++step);
    EXPECT_EQ(latestCheckpoint(folder), path(name));
    EXPECT_EQ(latestStep(), step);
  }
}

TEST_F(SavedCheckpoints, TheStateFileSurvivesAMove) {
  save("né-1", 1);
  save("né-2", 2);
  for (std::string listed :
       {R"(C:\\runs\\n\303\251-1)", R"(C:\temp\new\né-1)", "/gone/né-1"}) {
    put("checkpoint", "model_checkpoint_path: \"" + listed + "\"\r\n");
    EXPECT_EQ(latestStep(), 1) << listed;
  }
  save("m", 4);
  save("sub/m", 3);
  put("checkpoint", "model_checkpoint_path: 'sub/m'");
  EXPECT_EQ(latestStep(), 3);
  put("checkpoint", "model_checkpoint_path: 'lost'");
  EXPECT_ERROR(latestStep(), NotFound, "lost", "missing", "né-2");
}

TEST_F(SavedCheckpoints, LargeOnesAreRead) {
  // The file is sparse, so it takes no room.
  constexpr int64_t kSize = (int64_t{1} << 31) + (1 << 20);
  writeCheckpoint(path("m"), Entries{{"big", Tensor(DType::UInt8, {1})}});
  std::filesystem::resize_file(shardPath(path("m"), 0, 1), kSize);
  BundleIndex index = readBundleIndex(path("m.index"));
  proto::BundleEntryProto entry;
  ASSERT_TRUE(entry.ParseFromString(index["big"]));
  uint32_t crc = 0;
  for (std::string zeros(1 << 20, '\0'); entry.size() < kSize;
       entry.set_size(entry.size() + zeros.size()))
    crc = crc32c(zeros, crc);
  entry.set_size(kSize);
  entry.mutable_shape()->mutable_dim(0)->set_size(kSize);
  entry.set_crc32c(maskCrc(crc));
  index["big"] = entry.SerializeAsString();
  writeBundleIndex(path("m.index"), index);
  Tensor big = Checkpoint(path("m")).read("big");
  EXPECT_EQ(big.size(), kSize);
  EXPECT_EQ(big.values<uint8_t>().back(), 0);
}

TEST_F(SavedCheckpoints, AFullDiskLeavesThePreviousOne) {
  save("m", 1);
  auto saveWithLittleRoom = [&] {
    std::signal(SIGXFSZ, SIG_IGN);
    rlimit limit{1000, 1000};
    setrlimit(RLIMIT_FSIZE, &limit);
    _exit(failsWith([&] { save("m", 2); }, Code::ResourceExhausted, {}) ? 0
                                                                        : 1);
  };
  EXPECT_EXIT(saveWithLittleRoom(), testing::ExitedWithCode(0), "");
  EXPECT_EQ(latestStep(), 1);
  EXPECT_EQ(fileCount(), 3);
}

TEST_F(SavedCheckpoints, AKillAtAnyPointLeavesOneThatLoads) {
  // Saving replaces a checkpoint of the same name, or deletes one of another.
  for (const char *name : {"m-1", "m-2"}) {
    std::set<int> survivors;
    Outcome outcome = Outcome::Killed;
    for (int call = 0; outcome == Outcome::Killed; ++call) {
      std::filesystem::remove_all(folder);
      save("m-1", 1);
      outcome = killAtSystemCall(call, [&] { save(name, 2, /*maxToKeep=*/1); });
      if (outcome == Outcome::Untraceable)
        GTEST_SKIP() << "this system does not allow ptrace";
      survivors.insert(latestStep());
      save(name, 3);
      ASSERT_EQ(latestStep(), 3) << "after a kill at system call " << call;
    }
    EXPECT_EQ(survivors, (std::set{1, 2}));
  }
}

} // namespace
} // namespace kiln::formats
