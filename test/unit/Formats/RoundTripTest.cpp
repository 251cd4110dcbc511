// Seeded tensors of every dtype come back from each format bit for bit.

#include "lib/Model/Formats/Checkpoint.h"
#include "lib/Model/Formats/CheckpointWriter.h"
#include "lib/Model/Formats/ProtoParsing.h"
#include "lib/Model/Formats/TensorProto.h"
#include "test/unit/Formats/FormatsTest.h"

#include <random>

namespace kiln::formats {
namespace {

class RoundTripTest : public FolderTest,
                      public testing::WithParamInterface<int> {
protected:
  RoundTripTest() : generator(GetParam()) {
    for (int number = 0; number < 32; ++number)
      if (std::optional<DType> dtype = dtypeFromNumber(number))
        tensors.emplace_back(std::to_string(number) + "/" + word(),
                             draw(*dtype));
  }

  int below(int limit) { return static_cast<int>(generator() % limit); }

  std::string word() {
    std::string text(below(9), 0);
    for (char &letter : text)
      letter = static_cast<char>(' ' + below(95));
    return text;
  }

  Tensor draw(DType dtype) {
    Shape shape(below(5));
    for (int64_t &size : shape)
      size = below(12) ? 1 + below(6) : 0;
    Tensor tensor(dtype, shape);
    if (dtype == DType::String) {
      // NumPy cannot keep a zero byte at the end.
      for (std::string &text : tensor.mutableValues<std::string>())
        text = below(4) ? word() + "\0\xff"s + word() + "." : "";
      return tensor;
    }
    for (char &byte : std::span(static_cast<char *>(tensor.mutableData()),
                                tensor.byteSize()))
      byte = static_cast<char>(below(dtype == DType::Bool ? 2 : 256));
    return tensor;
  }

  static void expectSame(const Tensor &actual, const Tensor &expected) {
    ASSERT_EQ(show(actual), show(expected));
    if (expected.dtype() == DType::String)
      EXPECT_TRUE(std::ranges::equal(actual.values<std::string>(),
                                     expected.values<std::string>()));
    else
      EXPECT_EQ(
          std::memcmp(actual.data(), expected.data(), expected.byteSize()), 0);
  }

  std::mt19937 generator;
  std::vector<std::pair<std::string, Tensor>> tensors;
};

TEST_P(RoundTripTest, Npz) {
  writeNpz(path("all.npz"), tensors);
  auto read = readNpz(path("all.npz"));
  ASSERT_EQ(read.size(), tensors.size());
  for (size_t i = 0; i < read.size(); ++i) {
    EXPECT_EQ(read[i].first, tensors[i].first);
    expectSame(read[i].second, tensors[i].second);
  }
}

TEST_P(RoundTripTest, Checkpoint) {
  std::vector<CheckpointEntry> entries;
  entries.reserve(tensors.size());
  for (const auto &[key, tensor] : tensors)
    entries.push_back({key, tensor});
  writeCheckpoint(path("model"), entries);
  Checkpoint checkpoint(path("model"));
  EXPECT_EQ(checkpoint.keys().size(), tensors.size());
  for (const auto &[key, tensor] : tensors)
    expectSame(checkpoint.read(key), tensor);
}

TEST_P(RoundTripTest, BinaryAndTextProtos) {
  for (const auto &[key, tensor] : tensors) {
    proto::TensorProto binary, text;
    ASSERT_TRUE(parseBinaryProto(toProto(tensor).SerializeAsString(), binary));
    expectSame(toTensor(binary, nullptr), tensor);
    ASSERT_EQ(parseTextProto(binary.DebugString(), text), std::nullopt);
    expectSame(toTensor(text, nullptr), tensor);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RoundTripTest, testing::Range(0, 25));

} // namespace
} // namespace kiln::formats
