// Reads HDF5 files, through the program kiln-hdf5.

#pragma once

#include "kiln/Error.h"
#include "kiln/Tensor.h"

#include <map>

namespace kiln::keras {

/// The numeric datasets and the text attributes of a file, without an
/// optimiser's state. Paths have no leading slash.
struct Hdf5 {
  std::map<std::string, Tensor> datasets;
  /// By group and name.
  std::map<std::pair<std::string, std::string>, std::vector<std::string>>
      attributes;

  /// Joins the pieces "name0", "name1" and so on, into which Keras cuts a long
  /// list. There are no texts if it is absent.
  std::vector<std::string> texts(const std::string &group,
                                 const std::string &name) const;
};

/// Errors give only the cause.
Hdf5 readHdf5(int descriptor);
Hdf5 readHdf5(std::string_view bytes);

/// What comes next in the program's output.
enum class Hdf5Record { Dataset, Attribute, Failure, End };

/// How many bytes a compressed file of `size` may give.
constexpr uint64_t unpackedLimit(uint64_t size) {
  return (uint64_t{64} << 20) + 50 * size;
}

inline Error unpacksTooFar() {
  return {Code::ResourceExhausted,
          "it would unpack to over 50 times its size; if it is sound, save it "
          "without compression"};
}

inline Error damagedHdf5() {
  return {Code::DataLoss,
          "its HDF5 is truncated or damaged; fetch it or save it again"};
}

} // namespace kiln::keras
