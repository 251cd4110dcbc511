#include "lib/Model/Formats/AtomicFile.h"
#include "lib/Model/Formats/Checkpoint.h"
#include "lib/Model/Formats/CheckpointWriter.h"
#include "lib/Model/Formats/Spool.h"
#include "lib/Model/Formats/Versions.h"
#include "runtime/Memory.h"
#include "test/unit/Formats/FormatsTest.h"

#include <sys/stat.h>
#include <thread>

namespace kiln::formats {
namespace {

namespace fs = std::filesystem;
using FileAccess = FolderTest;

TEST_F(FileAccess, WhatWasReadOutlivesTheFile) {
  std::string old(1 << 20, 'a');
  old.back() = 'z';
  InputFile file(put("a", old));
  Spool spool;
  Bytes first = spool.read(file, 1, old.size() - 1);
  Bytes second = spool.read(file, 0, old.size()), whole = file.readAll();
  std::ofstream(path("a")) << "new";
  runtime::dropPages({second.owner, second.view.data()}, old.size());
  EXPECT_TRUE(first.view == old.substr(1));
  EXPECT_TRUE(second.view == old);
  EXPECT_TRUE(whole.view == old);
  EXPECT_EQ(readFile(put("empty", "")).view, "");
}

TEST_F(FileAccess, ASpoolWithoutAFolderUsesMemory) {
  std::string bytes(1 << 20, 'a');
  InputFile file(put("a", bytes));
  auto read = [&] {
    setenv("TMPDIR", path("absent").c_str(), /*replace=*/1);
    _exit(Spool().read(file, 0, bytes.size()).view != bytes);
  };
  EXPECT_EXIT(read(), testing::ExitedWithCode(0), "");
}

TEST_F(FileAccess, AChangeDuringAReadIsAnError) {
  InputFile file(put("a", std::string(1 << 20, 'a')));
  fs::resize_file(path("a"), 1000);
  EXPECT_ERROR(file.readAll(), FailedPrecondition, "changed");
  EXPECT_ERROR(Spool().read(file, 0, file.size()), FailedPrecondition,
               "changed");
  fs::resize_file(path("a"), 2 << 20);
  EXPECT_ERROR(file.readAll(), FailedPrecondition, "changed");
}

TEST_F(FileAccess, AStringThatNpyWouldCutIsRefused) {
  put("a.npz", "old");
  EXPECT_ERROR(writeNpz(path("a.npz"),
                        {{"y", Tensor::of<std::string>({2}, {"abc", "a\0"s})}}),
               InvalidArgument, "'y'", "zero byte");
  EXPECT_EQ(get("a.npz"), "old");
}

TEST_F(FileAccess, AQuantisedTensorKeepsItsType) {
  for (auto [type, dtype] : {std::pair(proto::DT_QINT8, DType::Int8),
                             {proto::DT_QUINT8, DType::UInt8},
                             {proto::DT_QINT16, DType::Int16},
                             {proto::DT_QUINT16, DType::UInt16},
                             {proto::DT_QINT32, DType::Int32}}) {
    writeCheckpoint(path("m"), {{{"q", Tensor(dtype, {2}), "", type}}});
    Checkpoint checkpoint(path("m"));
    EXPECT_EQ(checkpoint.storedType("q"), type);
    EXPECT_EQ(checkpoint.describe("q").dtype, dtype);
    EXPECT_EQ(checkpoint.read("q").dtype(), dtype);
  }
}

TEST_F(FileAccess, AWriterMayRuleOutThisReader) {
  proto::VersionDef versions;
  versions.set_min_consumer(2);
  EXPECT_NO_THROW(checkGraphVersions(versions));
  EXPECT_ERROR(checkCheckpointVersions(versions), Unimplemented, "version 2");
  versions.set_min_consumer(1);
  EXPECT_NO_THROW(checkCheckpointVersions(versions));
  versions.add_bad_consumers(1);
  EXPECT_ERROR(checkCheckpointVersions(versions), Unimplemented,
               "bad_consumers");
}

TEST_F(FileAccess, UnreadablePathsAreNamed) {
  EXPECT_ERROR(readFile(path("absent")), NotFound, "absent");
  EXPECT_ERROR(readFile(folder), InvalidArgument, folder, "folder");
}

TEST_F(FileAccess, PipesAreWrittenAndRead) {
  ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
  std::string bytes(100000, 'x');
  std::jthread writer([&] {
    AtomicFile file(path("pipe"));
    file.write(bytes);
    file.commit();
  });
  EXPECT_EQ(readFile(path("pipe")).view, bytes);
}

TEST_F(FileAccess, CommitReplacesTheFileBehindALink) {
  fs::permissions(put("a", "old"), fs::perms::owner_all);
  fs::create_symlink("a", path("link"));
  AtomicFile file(path("link"));
  file.write("ne");
  file.write("w");
  EXPECT_EQ(get("a"), "old");
  file.commit();
  EXPECT_EQ(get("a"), "new");
  EXPECT_EQ(fs::status(path("a")).permissions(), fs::perms::owner_all);
  EXPECT_TRUE(fs::is_symlink(path("link")));
  EXPECT_EQ(fileCount(), 2);
}

TEST_F(FileAccess, AbandonedWriteLeavesNoTrace) {
  AtomicFile(put("a", "old")).write("new");
  EXPECT_EQ(get("a"), "old");
  EXPECT_ERROR(AtomicFile(path("no/a")), NotFound, "no/a", "folder");
  EXPECT_ERROR(AtomicFile{folder}, InvalidArgument, folder);
  EXPECT_EQ(fileCount(), 1);
}

} // namespace
} // namespace kiln::formats
