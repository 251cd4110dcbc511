#pragma once

#include "kiln/Tensor.h"

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kiln {

/// Reads a NumPy `.npy` file of either byte order, in C or Fortran order. `S`
/// and `U` arrays become strings (UTF-8), and two-byte void becomes bfloat16.
/// Pickled objects are refused.
Tensor readNpy(const std::string &path);

/// Reads a plain or compressed NumPy `.npz` file, in the file's order.
std::vector<std::pair<std::string, Tensor>> readNpz(const std::string &path);

/// Writes an uncompressed `.npz` file whose keys are exactly the given names,
/// which must differ. On failure, a previous file at `path` stays whole.
/// Strings become `S` arrays, so one that ends in a zero byte is refused.
void writeNpz(const std::string &path,
              const std::vector<std::pair<std::string, Tensor>> &tensors);

/// Parses a scalar or a nested list, such as `3.5`, `-inf`, `true`, `"text"` or
/// `[[1,2],[3,4]]`. Integers give int64, or uint64 if they need it; any other
/// numbers, and empty lists, give float64. Ragged lists are an error.
Tensor parseTensor(std::string_view literal);

/// Converts what a user supplied to the dtype that a model takes. float64
/// rounds to any float type (and complex128 to complex64), narrower floats
/// widen, integers convert to any type that holds each of them exactly, and an
/// empty tensor converts to anything. Otherwise the error names both dtypes or
/// the offending value, for the caller to prefix with the input's name.
Tensor convertInput(const Tensor &tensor, DType dtype);

/// The values on one line, such as `[[1, 2.5], [3, 4]]`. Floats have the fewest
/// digits that identify them. Beyond 64 elements, `...` replaces the middle of
/// long axes. Strings are quoted, escaped, and cut after 1024 bytes.
std::string abridge(const Tensor &tensor);

} // namespace kiln
