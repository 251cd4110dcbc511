#include "test/fuzz/Fuzz.h"

#include "kiln/Error.h"

#include <cstdint>
#include <filesystem>
#include <fstream>

namespace kiln::fuzzing {

const std::string &folder() {
  static const struct Folder {
    Folder() { expect(mkdtemp(path.data()), "there is a temporary folder"); }
    ~Folder() { std::filesystem::remove_all(path); }
    std::string path =
        std::filesystem::temp_directory_path() / "kiln-fuzz-XXXXXX";
  } own;
  return own.path;
}

std::string put(const std::string &name, std::string_view bytes) {
  std::string path = folder() + "/" + name;
  std::filesystem::remove(path);
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

void expect(bool holds, const char *claim) {
  if (holds)
    return;
  std::fprintf(stderr, "it is untrue that %s\n", claim);
  std::abort();
}

} // namespace kiln::fuzzing

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  try {
    kiln::fuzzing::fuzz({reinterpret_cast<const char *>(data), size});
  } catch (const kiln::Error &error) {
    kiln::fuzzing::expect(*error.what(), "an error has a message");
  }
  return 0;
}
