// An entry of the cache, and the cache's record of its own size.

#include "lib/Execution/DiskCache.h"
#include "lib/Model/Formats/InputFile.h"
#include "test/fuzz/Fuzz.h"

#include <filesystem>

namespace kiln::fuzzing {

void fuzz(std::string_view input) {
  setenv("TFKILN_CACHE_DIR", folder().c_str(), /*replace=*/1);
  const std::string key = "key";
  execution::DiskCache cache;
  std::string name = std::filesystem::path(cache.pathOf(key)).filename();
  put(name, input);
  put("tfkiln-size", input);
  auto readEntry = [&] {
    return std::string(formats::readFile(cache.pathOf(key)).view);
  };
  // A fuzzer learns the right checksum by watching comparisons.
  if (std::optional<std::string> forged = cache.find(key)) {
    cache.insert(key, *forged);
    expect(readEntry() == input, "only a sound entry is found");
  }

  cache.insert(key, input);
  expect(cache.find(key) == input, "what was inserted is found");

  std::string entry = readEntry();
  entry[std::hash<std::string_view>()(input) % entry.size()] ^= 1;
  put(name, entry);
  expect(!cache.find(key), "a damaged entry is not found");
}

} // namespace kiln::fuzzing
