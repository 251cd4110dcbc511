// Checksums would keep a fuzzer out of an index, so an input that has
// separators is a shard, and then the keys and values of a sound index. Any
// other is the index itself.

#include "lib/Model/Formats/Checkpoint.h"

#include "kiln/Error.h"
#include "kiln/TensorFiles.h"
#include "lib/Model/Formats/BundleIndex.h"
#include "test/fuzz/Fuzz.h"

#include <filesystem>

namespace kiln::fuzzing {
namespace {

constexpr std::string_view kSeparator = "\n--\n";

std::string takePart(std::string_view &input) {
  std::string part(input.substr(0, input.find(kSeparator)));
  input.remove_prefix(std::min(part.size() + kSeparator.size(), input.size()));
  return part;
}

void readAll(const std::string &prefix) {
  try {
    formats::Checkpoint checkpoint(prefix);
    for (const std::string &key : checkpoint.keys()) {
      Tensor tensor = checkpoint.read(key);
      expect(tensor.shape() == checkpoint.describe(key).shape,
             "a tensor has the shape that the index gives");
      abridge(tensor);
    }
  } catch (const Error &error) {
    expect(*error.what(), "an error has a message");
  }
}

} // namespace

void fuzz(std::string_view input) {
  std::string table = put("v2.index", input);
  if (input.find(kSeparator) != input.npos) {
    put("v2.data-00000-of-00001", takePart(input));
    formats::BundleIndex index;
    while (!input.empty()) {
      std::string key = takePart(input);
      index[key] = takePart(input);
    }
    formats::writeBundleIndex(table, index);
  }
  readAll(folder() + "/v2");
  std::filesystem::rename(table, folder() + "/v1");
  readAll(folder() + "/v1");
}

} // namespace kiln::fuzzing
