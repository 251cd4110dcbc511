// The weights file of a compiled model, with its first bytes and its checksum
// made right.

#include "lib/Execution/Compiled/Manifest.h"
#include "lib/Model/Formats/Crc32c.h"
#include "test/fuzz/Fuzz.h"

namespace kiln::fuzzing {
namespace {

std::string encoded(const compiled::Manifest &manifest) {
  std::string bytes;
  encode(manifest, [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

} // namespace

void fuzz(std::string_view input) {
  constexpr size_t kHeadBytes = 16;
  std::string file = encoded({}).substr(0, kHeadBytes).append(input);
  uint32_t crc = formats::crc32c(file);
  file.append(reinterpret_cast<const char *>(&crc), sizeof(crc));
  std::string once = encoded(compiled::decode(file, nullptr));
  expect(encoded(compiled::decode(once, nullptr)) == once,
         "what is written reads back the same");
}

} // namespace kiln::fuzzing
