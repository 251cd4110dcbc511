#pragma once

#include "llvm/Support/MemoryBuffer.h"

#include <atomic>

namespace kiln::jit {

/// Object code on disk, under $TFKILN_CACHE_DIR or else the user's cache
/// folder. Any number of threads and processes may share it. It never fails:
/// an entry that is damaged or cannot be read is missing, and one that cannot
/// be written is dropped. $TFKILN_CACHE_MB bounds its size.
class CodeCache {
public:
  CodeCache();

  /// The key for what `source` compiles to with this build, on this CPU.
  static std::string keyFor(llvm::StringRef source);

  std::unique_ptr<llvm::MemoryBuffer> find(llvm::StringRef key) const;
  void insert(llvm::StringRef key, llvm::StringRef object);
  /// Counts what has been inserted and, if the cache is then too large, removes
  /// the entries that have gone unused for longest.
  void trim();

private:
  std::string pathOf(llvm::StringRef key) const;
  /// Returns the bytes that are left.
  uint64_t removeOldest(uint64_t bytesToKeep) const;

  /// Empty if there is no cache.
  std::string folder;
  uint64_t limit;
  std::atomic<uint64_t> inserted = 0;
};

} // namespace kiln::jit
