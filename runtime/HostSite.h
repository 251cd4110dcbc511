#pragma once

#include "kiln/Tensor.h"

#include <optional>
#include <variant>

namespace kiln::runtime {

/// One place where compiled code makes a host call, as plain data.
struct HostSite {
  /// Compiled models store the position of the kind, so new ones go last.
  using Value = std::variant<
      bool, int64_t, double, std::string, DType, std::optional<Shape>,
      std::vector<int64_t>, std::vector<double>, std::vector<std::string>,
      std::vector<DType>, std::vector<std::optional<Shape>>, Tensor>;
  struct Attribute {
    std::string name;
    Value value;
  };

  std::string callee;
  /// As in `HostCallSite`.
  std::string node;
  std::vector<Attribute> attributes;
  std::vector<DType> resultTypes;
};

} // namespace kiln::runtime
