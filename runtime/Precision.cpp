#include "kiln/Precision.h"

#include "kiln/Error.h"

#include <algorithm>
#include <array>

namespace kiln {

constexpr std::array<std::string_view, 4> kNames{"f32", "tf32", "bf16", "int8"};

std::string_view nameOf(Precision precision) {
  return kNames.at(static_cast<size_t>(precision));
}

Precision precisionNamed(std::string_view name) {
  const auto *found = std::ranges::find(kNames, name);
  if (found == kNames.end())
    throw Error(Code::InvalidArgument,
                "the precision must be f32, tf32, bf16 or int8, not '" +
                    std::string(name) + "'");
  return static_cast<Precision>(found - kNames.begin());
}

} // namespace kiln
