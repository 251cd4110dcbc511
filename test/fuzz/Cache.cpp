// An entry of the code cache, and the cache's record of its own size.

#include "lib/Execution/DiskCache.h"
#include "test/fuzz/Fuzz.h"

namespace kiln::fuzzing {

void fuzz(std::string_view input) {
  setenv("TFKILN_CACHE_DIR", folder().c_str(), /*replace=*/1);
  static const std::string key = jit::CodeCache::keyFor("source");
  static const std::string name = key + ".tfkiln-code";
  jit::CodeCache cache;
  put(name, input);
  put("tfkiln-size", input);
  auto readEntry = [] {
    return (*llvm::MemoryBuffer::getFile(folder() + "/" + name))
        ->getBuffer()
        .str();
  };
  // A fuzzer learns the right hash by watching comparisons.
  if (std::unique_ptr<llvm::MemoryBuffer> forged = cache.find(key)) {
    cache.insert(key, forged->getBuffer());
    expect(readEntry() == input, "only a sound entry is found");
  }

  cache.insert(key, input);
  std::unique_ptr<llvm::MemoryBuffer> found = cache.find(key);
  expect(found && found->getBuffer() == llvm::StringRef(input),
         "what was inserted is found");
  cache.trim();

  std::string entry = readEntry();
  entry[std::hash<std::string_view>()(input) % entry.size()] ^= 1;
  put(name, entry);
  expect(!cache.find(key), "a damaged entry is not found");
}

} // namespace kiln::fuzzing
