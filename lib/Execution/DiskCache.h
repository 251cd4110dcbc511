#pragma once

#include "lib/Compiler/Compile.h"

#include <atomic>

namespace kiln::execution {

/// Artifacts and kernels on disk, under $TFKILN_CACHE_DIR or else the user's
/// cache folder. Any number of threads and processes may share it, but each
/// finds only what its own build made on its own kind of CPU.
///
/// It never fails: an entry that is damaged or cannot be read is missing, and
/// one that cannot be written is dropped. $TFKILN_CACHE_MB bounds its size.
class DiskCache final : public compiler::ObjectStore {
public:
  DiskCache();
  DiskCache(const DiskCache &) = delete;
  DiskCache &operator=(const DiskCache &) = delete;
  /// Counts what has been inserted and, if the cache is then too large, removes
  /// the entries that have gone unused for longest.
  ~DiskCache();

  std::optional<std::string> find(const std::string &key) const override;
  void insert(const std::string &key, std::string_view bytes) override;

  /// Whether an entry of this size would leave room for others.
  bool hasRoomFor(uint64_t bytes) const { return bytes <= limit / 4; }
  /// The file that holds, or would hold, an entry.
  std::string pathOf(const std::string &key) const;

private:
  /// Returns the bytes that are left.
  uint64_t removeOldest(uint64_t bytesToKeep) const;

  /// Empty if there is no cache.
  std::string folder;
  uint64_t limit;
  std::atomic<uint64_t> inserted = 0;
};

} // namespace kiln::execution
