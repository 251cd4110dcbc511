// Stands in for libFuzzer in an ordinary build: it runs a target on each file
// of a folder.

#include "lib/Model/Formats/InputFile.h"

#include <cstdint>
#include <filesystem>
#include <iostream>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// NOLINTNEXTLINE(bugprone-exception-escape): that is one way to fail.
int main(int argc, char **argv) {
  int count = 0;
  for (int i = 1; i < argc; ++i) {
    for (const auto &entry : std::filesystem::directory_iterator(argv[i])) {
      std::cerr << entry.path().native() << '\n';
      std::string bytes(kiln::formats::readFile(entry.path()).view);
      LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t *>(bytes.data()),
                             bytes.size());
      ++count;
    }
  }
  return count ? 0 : 1;
}
