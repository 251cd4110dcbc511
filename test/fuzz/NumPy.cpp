// A .npz or a .npy file.

#include "kiln/TensorFiles.h"
#include "lib/Model/Formats/Npy.h"
#include "test/fuzz/Fuzz.h"

namespace kiln::fuzzing {

void fuzz(std::string_view input) {
  if (input.starts_with("PK")) {
    for (const auto &[name, tensor] : readNpz(put("arrays.npz", input)))
      abridge(tensor);
    return;
  }
  Tensor tensor = formats::decodeNpy(input, nullptr);
  formats::EncodedNpy encoded = formats::encodeNpy(tensor);
  Tensor again =
      formats::decodeNpy(encoded.head + std::string(encoded.tail), nullptr);
  expect(again.dtype() == tensor.dtype() && again.shape() == tensor.shape() &&
             abridge(again) == abridge(tensor),
         "what is written reads back the same");
}

} // namespace kiln::fuzzing
