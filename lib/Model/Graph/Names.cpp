#include "lib/Model/Graph/Names.h"

using namespace llvm;

namespace kiln::model {

std::string listNames(ArrayRef<std::string> names) {
  constexpr size_t kMaxListed = 12;
  std::string text;
  for (auto [i, name] : enumerate(names.take_front(kMaxListed))) {
    if (i)
      text += i + 1 == names.size() ? " and " : ", ";
    text += "'" + name + "'";
  }
  if (names.size() > kMaxListed)
    text += " and " + std::to_string(names.size() - kMaxListed) + " more";
  return text;
}

std::optional<std::string> nearestName(StringRef name,
                                       ArrayRef<std::string> candidates) {
  unsigned limit = (name.size() + 1) / 3;
  unsigned least = limit + 1;
  std::optional<std::string> nearest;
  for (StringRef candidate : candidates) {
    // Leaving out a scope, as in "Relu" for "dense/Relu", is one mistake.
    unsigned distance = candidate.rsplit('/').second == name
                            ? std::min(limit, 1U)
                            : name.edit_distance_insensitive(
                                  candidate, /*AllowReplacements=*/true, least);
    if (distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string offerChoices(StringRef name, ArrayRef<std::string> choices) {
  if (std::optional<std::string> nearest = nearestName(name, choices))
    return "; did you mean '" + *nearest + "'?";
  return choices.empty() ? "" : "; the model has " + listNames(choices);
}

} // namespace kiln::model
