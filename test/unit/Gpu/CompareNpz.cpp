// usage: kiln-compare-npz EXPECTED.npz ACTUAL.npz [TOLERANCE]
// Fails unless the files hold equal tensors, floats by default up to the order
// of sums.

#include "kiln/Error.h"
#include "kiln/TensorFiles.h"

#include <cmath>
#include <cstring>
#include <iostream>

using namespace kiln;

namespace {

double elementOf(const Tensor &tensor, int64_t i) {
  return tensor.dtype() == DType::Float64 ? tensor.values<double>()[i]
                                          : tensor.values<float>()[i];
}

bool areClose(const Tensor &expected, const Tensor &actual, double tolerance) {
  bool close =
      expected.dtype() == actual.dtype() && expected.shape() == actual.shape();
  if (expected.dtype() != DType::Float32 && expected.dtype() != DType::Float64)
    return close &&
           std::memcmp(expected.data(), actual.data(), actual.byteSize()) == 0;
  for (int64_t i = 0; close && i < expected.size(); ++i)
    close = std::abs(elementOf(actual, i) - elementOf(expected, i)) <=
            tolerance * (1 + std::abs(elementOf(expected, i)));
  return close;
}

} // namespace

int main(int argc, char **argv) try {
  if (argc != 3 && argc != 4)
    throw Error(Code::InvalidArgument, "it takes two files");
  auto expected = readNpz(argv[1]), actual = readNpz(argv[2]);
  double tolerance = argc == 4 ? std::stod(argv[3]) : 1e-4;
  auto agree = [&](const auto &a, const auto &b) {
    return a.first == b.first && areClose(a.second, b.second, tolerance);
  };
  if (expected.empty() || !std::ranges::equal(expected, actual, agree))
    throw Error(Code::InvalidArgument, "the files differ");
  return 0;
} catch (const std::exception &error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
