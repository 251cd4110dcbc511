#include "lib/Api/Keras/Binding.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"

namespace kiln::keras {
namespace {

using Slots = std::vector<std::pair<const Layer *, Weight *>>;

Error mismatch(const std::string &holder, size_t needed, size_t found,
               const std::string &what = "weights") {
  return {Code::InvalidArgument,
          holder + " needs " + std::to_string(needed) + " " + what +
              ", but the file has " + std::to_string(found) +
              "; these may be another model's weights, or quantised ones"};
}

/// The layout of a .keras or .weights.h5 file, where a path follows the
/// attributes that lead to a layer and its weights are numbered.
class ByPath {
public:
  explicit ByPath(const Hdf5 &file) {
    for (const auto &[path, value] : file.datasets)
      values[plain(path)] = value;
  }

  void bind(const Layer &layer, const std::string &path) {
    if (!bound.insert(&layer).second)
      return;
    std::map<std::string, std::vector<Weight *>> places{{"", {}}};
    for (Weight *weight : layer.weights)
      places[weight->place.empty() ? "" : weight->place + "/"].push_back(
          weight);
    for (const auto &[place, weights] : places) {
      auto key = [&](size_t i) {
        return path + place + "vars/" + std::to_string(i);
      };
      size_t count = 0;
      while (values.contains(key(count)))
        ++count;
      if (count != weights.size())
        throw mismatch("layer '" + layer.name + "'", weights.size(), count);
      for (auto [i, weight] : llvm::enumerate(weights))
        weight->value = values.extract(key(i)).mapped();
    }
    for (const Layer::Child &child : layer.children)
      bind(*child.layer, path + child.place + "/");
  }

  /// Throws if a layer's weights are left over.
  void finish() const {
    for (llvm::StringRef path : llvm::make_first_range(values))
      if (path.starts_with("layers/") && !path.contains("/optimizer/") &&
          !path.contains("metrics/") && !path.contains("loss"))
        throw Error(Code::InvalidArgument,
                    "no layer takes the weight '" + path.str() +
                        "'; these may be another model's weights");
  }

private:
  /// Versions differ in which attributes are private, and Windows in its slash.
  static std::string plain(std::string path) {
    llvm::replace(path, '\\', '/');
    std::vector<llvm::StringRef> parts;
    for (llvm::StringRef part : llvm::split(path, '/'))
      parts.push_back(part == "_layer_checkpoint_dependencies"
                          ? "layers"
                          : part.ltrim('_'));
    return llvm::join(parts, "/");
  }

  std::map<std::string, Tensor> values;
  llvm::DenseSet<const Layer *> bound;
};

/// How well the weights' `names` suit `slots`, taken in order.
int agreement(const Slots &slots, const std::vector<std::string> &names) {
  int score = 0;
  for (auto [slot, name] : llvm::zip(slots, names))
    score += llvm::StringRef(name).contains(slot.second->role) +
             llvm::StringRef(name).contains(slot.first->name + "/");
  return score;
}

/// The older layout has a group for each of the model's own layers, which lists
/// that layer's weights.
void bindGroup(const Layer &layer, const Hdf5 &file, const std::string &group) {
  Slots slots = layer.allWeights(), trainableFirst;
  std::vector<std::string> names = file.texts(group, "weight_names");
  if (names.size() != slots.size())
    throw mismatch("layer '" + layer.name + "'", slots.size(), names.size());
  // That is their order, except in some versions and for some frozen models.
  for (bool isTrainable : {true, false})
    for (const auto &slot : slots)
      if (slot.second->isTrainable == isTrainable)
        trainableFirst.push_back(slot);
  if (agreement(trainableFirst, names) >= agreement(slots, names))
    slots = trainableFirst;
  for (auto [slot, name] : llvm::zip(slots, names)) {
    auto found = file.datasets.find(group + "/" + name);
    if (found == file.datasets.end())
      throw Error(Code::DataLoss, "the weight '" + name + "' is missing");
    slot.second->value = found->second;
  }
}

/// As in Keras, layers meet their groups by order, and not by name.
void bindInOrder(const Layer &model, const Hdf5 &file,
                 const std::string &root) {
  std::vector<std::string> groups;
  for (const std::string &name : file.texts(root, "layer_names"))
    if (std::string group = root.empty() ? name : root + "/" + name;
        !file.texts(group, "weight_names").empty())
      groups.push_back(group);
  std::vector<const Layer *> layers;
  for (const Layer::Child &child : model.children)
    if (!child.layer->allWeights().empty() &&
        !llvm::is_contained(layers, child.layer))
      layers.push_back(child.layer);
  if (layers.size() != groups.size())
    throw mismatch("the model", layers.size(), groups.size(),
                   "layers with weights");
  for (auto [layer, group] : llvm::zip(layers, groups))
    bindGroup(*layer, file, group);
}

} // namespace

void bindWeights(const Layer &model, const Hdf5 &file) {
  for (const char *root : {"model_weights", ""})
    if (!file.texts(root, "layer_names").empty())
      return bindInOrder(model, file, root);
  ByPath paths(file);
  paths.bind(model, "");
  paths.finish();
}

} // namespace kiln::keras
