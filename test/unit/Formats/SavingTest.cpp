// What a save does to the folder around it, also when it is killed.

#include "lib/Model/Formats/AtomicFile.h"
#include "lib/Model/Formats/Checkpoint.h"
#include "lib/Model/Formats/Folder.h"
#include "lib/Model/Formats/FolderUpdate.h"
#include "lib/Model/Formats/ModelFile.h"
#include "lib/Model/Formats/ModelWriter.h"
#include "test/unit/Formats/FormatsTest.h"
#include "test/unit/Formats/Killing.h"

#include <fcntl.h>
#include <set>

namespace {
/// What the file system under test has.
bool hasHardLinks = true, hasSymbolicLinks = true;
} // namespace

extern "C" int link(const char *from, const char *to) noexcept {
  errno = EPERM;
  return hasHardLinks ? linkat(AT_FDCWD, from, AT_FDCWD, to, 0) : -1;
}

extern "C" int symlink(const char *target, const char *path) noexcept {
  errno = EPERM;
  return hasSymbolicLinks ? symlinkat(target, AT_FDCWD, path) : -1;
}

/// A kill loses nothing that is only in the kernel's cache, and thousands of
/// saves would be slow if each waited for the disk.
extern "C" int fsync(int) { return 0; }

namespace kiln::formats {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

struct Saving : FolderTest {
  ~Saving() override { hasHardLinks = hasSymbolicLinks = true; }

  static std::vector<CheckpointEntry> weights(int version) {
    return {{"v", Tensor::of<int32_t>({}, {version})}};
  }

  /// Both the graph and the weights say which version they are.
  void saveModel(int version, const std::string &name = "m") {
    proto::MetaGraphDef graph;
    graph.mutable_graph_def()->add_node()->set_name(std::to_string(version));
    writeSavedModel(path(name), graph, weights(version));
  }

  int savedVersion() {
    auto model = std::get<proto::SavedModel>(readModelFile(path("m")).content);
    int version = Checkpoint(path("m/variables/variables"))
                      .read("v")
                      .values<int32_t>()[0];
    EXPECT_EQ(model.meta_graphs(0).graph_def().node(0).name(),
              std::to_string(version));
    return version;
  }

  /// Links are marked with "@".
  Names everything() const {
    Names names;
    for (const std::string &name : listFilesBelow(folder))
      names.insert(name + (fs::is_symlink(path(name)) ? "@" : ""));
    return names;
  }

  /// Each time: empties the folder, calls `before`, kills `action` one system
  /// call later than the last time, and calls `after`.
  void killAtEachPoint(const std::function<void()> &before,
                       const std::function<void()> &action,
                       const std::function<void()> &after) {
    Outcome outcome = Outcome::Killed;
    for (int call = 0; outcome == Outcome::Killed && !HasFailure(); ++call) {
      SCOPED_TRACE("killed at system call " + std::to_string(call));
      fs::remove_all(folder);
      before();
      outcome = killAtSystemCall(call, action);
      if (outcome == Outcome::Untraceable)
        GTEST_SKIP() << "this system does not allow ptrace";
      after();
    }
  }

  const Names modelFiles{"m/saved_model.pb", "m/variables/variables.index",
                         "m/variables/variables.data-00000-of-00001"};
};

TEST_F(Saving, AModelReplacesOnlyAModelsOwnFiles) {
  for (bool hasLinks : {true, false}) {
    hasHardLinks = hasSymbolicLinks = hasLinks;
    saveModel(1);
    Names expected = modelFiles;
    for (const char *name : {"m/assets/labels.txt", "m/assets.extra/warmup",
                             "m/notes", "m/variables/best.index"})
      put(*expected.insert(name).first, "mine");
    put("m/fingerprint.pb", "");
    put("m/variables/variables.data-00001-of-00002", "");
    saveModel(2);
    EXPECT_EQ(savedVersion(), 2);
    EXPECT_EQ(everything(), expected);
  }
}

TEST_F(Saving, ALinkIsReplacedAndNotItsTarget) {
  saveModel(1);
  fs::rename(path("m/saved_model.pb"), path("blob"));
  fs::create_symlink("../blob", path("m/saved_model.pb"));
  std::string blob = get("blob");
  saveModel(2);
  EXPECT_EQ(savedVersion(), 2);
  EXPECT_EQ(get("blob"), blob);
}

TEST_F(Saving, AFolderInTheWayStopsTheWholeUpdate) {
  put("m/a", "old");
  put("m/b/mine", "");
  {
    FolderUpdate update(path("m"), "a");
    writeFile(update.place("a"), "new");
    writeFile(update.place("b"), "new");
    EXPECT_ERROR(update.commit(), AlreadyExists, "m/b");
  }
  EXPECT_EQ(get("m/a"), "old");
  EXPECT_EQ(everything(), (Names{"m/a", "m/b/mine"}));
}

TEST_F(Saving, AKilledModelIsTheOldOrTheNew) {
  for (bool hasLinks : {true, false}) {
    hasHardLinks = hasLinks;
    std::set<int> survivors;
    auto check = [&] {
      int version = savedVersion();
      survivors.insert(version);
      // Even an update that comes to nothing tidies up.
      {
        FolderUpdate idle(path("m"), "key");
      }
      EXPECT_EQ(savedVersion(), version);
      EXPECT_EQ(everything(), modelFiles);
    };
    killAtEachPoint([&] { saveModel(1); }, [&] { saveModel(2); }, check);
    if (!IsSkipped())
      EXPECT_EQ(survivors, (std::set{1, 2}));
  }
}

TEST_F(Saving, WithoutLinksAKilledModelIsNeverAMixture) {
  hasHardLinks = hasSymbolicLinks = false;
  killAtEachPoint([&] { saveModel(1); }, [&] { saveModel(2); },
                  [&] {
                    if (isPresent(path("m/saved_model.pb")))
                      savedVersion();
                    saveModel(3);
                    EXPECT_EQ(everything(), modelFiles);
                  });
}

TEST_F(Saving, TheNextCheckpointClearsAwayAKilledOne) {
  for (const char *name : {"a", "b"})
    killAtEachPoint([&] { writeCheckpoint(path("a"), weights(1)); },
                    [&] { writeCheckpoint(path(name), weights(2)); },
                    [&] {
                      writeCheckpoint(path("c"), weights(3));
                      int whole = 0;
                      for (const char *prefix : {"a", "b", "c"})
                        if (isPresent(path(prefix) + ".index"))
                          whole += Checkpoint(path(prefix)).read("v").size();
                      EXPECT_EQ(fileCount(), 2 * whole);
                    });
}

TEST_F(Saving, TheNextFileClearsAwayAKilledOne) {
  killAtEachPoint([&] { put("a", "old"); },
                  [&] { writeFile(path("a"), "new"); },
                  [&] {
                    writeFile(path("b"), "");
                    EXPECT_EQ(everything(), (Names{"a", "b"}));
                  });
}

TEST_F(Saving, WhatALiveWriterHasIsLeftAlone) {
  AtomicFile file(path("a"));
  file.write("a");
  FolderUpdate update(folder, "b");
  writeFile(update.place("b"), "b");
  put(".tfkiln-notes.tmp", "mine");
  writeFile(path("c"), "");
  writeCheckpoint(path("d"), weights(1));
  saveModel(1, ".");
  file.commit();
  update.commit();
  EXPECT_EQ(get("a") + get("b") + get(".tfkiln-notes.tmp"), "abmine");
}

TEST_F(Saving, AChildDoesNotKeepTheLockOfAParentThatDies) {
  // The grandchild says when it runs, and then lives until the test ends.
  int started[2], ended[2];
  ASSERT_FALSE(pipe(started) || pipe(ended));
  char byte = 0;
  pid_t saver = fork();
  if (saver == 0) {
    FolderLock lock(folder);
    if (fork() == 0) {
      close(ended[1]);
      _exit(write(started[1], &byte, 1) + read(ended[0], &byte, 1));
    }
    _exit(0);
  }
  waitpid(saver, nullptr, 0);
  ASSERT_EQ(read(started[0], &byte, 1), 1);
  EXPECT_TRUE(FileLock(folder, O_RDONLY).isFree());
  for (int descriptor : {started[0], started[1], ended[0], ended[1]})
    close(descriptor);
}

} // namespace
} // namespace kiln::formats
