#include "lib/Api/Keras/Layer.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"

namespace kiln::keras {

#define KILN_FAMILY(Family) void add##Family##Layers(Kinds &kinds);
#include "lib/Api/Keras/Families.inc"

const Kinds &allKinds() {
  static const Kinds kinds = [] {
    Kinds all;
#define KILN_FAMILY(Family) add##Family##Layers(all);
#include "lib/Api/Keras/Families.inc"
    return all;
  }();
  return kinds;
}

std::string snakeCase(llvm::StringRef className) {
  std::string name;
  for (auto [i, c] : llvm::enumerate(className)) {
    bool opensWord =
        i + 1 < className.size() && llvm::isLower(className[i + 1]);
    if (i && llvm::isUpper(c) && (opensWord || llvm::isLower(className[i - 1])))
      name += '_';
    name += llvm::toLower(c);
  }
  return name;
}

const Layer *Layer::child(llvm::StringRef place) const {
  auto found = std::ranges::find(children, place, &Child::place);
  return found == children.end() ? nullptr : found->layer;
}

std::vector<std::pair<const Layer *, Weight *>> Layer::allWeights() const {
  std::vector<std::pair<const Layer *, Weight *>> all;
  llvm::DenseSet<const Layer *> seen;
  std::function<void(const Layer *)> add = [&](const Layer *layer) {
    if (!seen.insert(layer).second)
      return;
    for (Weight *weight : layer->weights)
      all.emplace_back(layer, weight);
    for (const Child &child : layer->children)
      add(child.layer);
  };
  add(this);
  return all;
}

} // namespace kiln::keras
