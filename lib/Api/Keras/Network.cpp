#include "lib/Api/Keras/Network.h"

#include "lib/Api/Keras/Binding.h"
#include "lib/Api/Keras/Wiring.h"
#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Graph/NameTable.h"

#include "llvm/ADT/StringExtras.h"

namespace kiln::keras {
namespace {

/// The name under which `allKinds` has a function of TensorFlow.
std::string operationOf(llvm::StringRef function) {
  for (const char *prefix :
       {"compat.v1.", "__operators__.", "math.", "nn.", "linalg.", "image."})
    function.consume_front(prefix);
  return "op " + function.str();
}

/// A user's class may have the name of one of Keras's own.
bool isKerasOwn(const Config &entry) {
  if (!llvm::is_contained(entry.keys(), "module"))
    return true;
  std::string package =
      llvm::StringRef(entry["module"].text("")).split('.').first.str();
  return package == "keras" || package == "tf_keras";
}

/// The dtype that a policy computes in.
std::optional<DType> dtypeOf(const Config &policy) {
  if (!policy)
    return std::nullopt;
  std::string name = (policy["config"]["name"] || policy).text();
  if (name == "_infer")
    return std::nullopt;
  llvm::StringRef computed = name;
  computed.consume_front("mixed_");
  return Config(computed, "dtype").dtype();
}

} // namespace

/// Makes the layers from their descriptions.
class Network::Builder {
public:
  explicit Builder(Network &network) : network(network) {}

  const Layer *add(const Config &entry, const std::string &scope) {
    std::string identity = entry["shared_object_id"].json();
    if (auto found = shared.find(identity); found != shared.end())
      return found->second;
    bool isRoot = network.layers.empty();
    Layer &layer = network.layers.emplace_back();
    layer.entry = entry;
    layer.config = entry["config"];
    layer.className = entry["class_name"].text();
    layer.name = (entry["name"] || layer.config["name"])
                     .text(snakeCase(layer.className));
    try {
      if (findKind(layer)) {
        Declarer declarer(*this, layer, isRoot ? "" : scope + layer.name + "/");
        if (layer.kind->declare)
          layer.kind->declare(declarer);
      }
    } catch (const Error &error) {
      throw formats::locate("layer '" + layer.name + "'", error);
    }
    // It is whole by now, so no layer can hold itself.
    if (entry["shared_object_id"])
      shared[identity] = &layer;
    return &layer;
  }

  void throwRefusals() const {
    if (!refusals.empty())
      throw Error(Code::Unimplemented,
                  "a model is data, so it cannot have Python code, nor layers "
                  "that are unknown here: " +
                      llvm::join(refusals, ", ") +
                      "; replace them, or export a SavedModel with Keras");
  }

private:
  class Declarer : public Declaration {
  public:
    Declarer(Builder &builder, Layer &layer, std::string scope)
        : Declaration(layer.config), builder(builder), layer(layer),
          scope(std::move(scope)) {}

    void weight(std::string role, std::string place) override {
      std::string name = builder.names.freeName(
          model::asNodeName(scope + (place.empty() ? "" : place + "/") + role));
      builder.names.insert(name);
      layer.weights.push_back(&builder.network.weights.emplace_back(
          Weight{std::move(role), std::move(place), layer.isTrainable, name}));
    }
    void statistic(std::string role) override {
      weight(std::move(role), "");
      layer.weights.back()->isTrainable = false;
    }
    void child(Config entry, std::string place) override {
      layer.children.push_back({std::move(place), builder.add(entry, scope)});
    }
    void children(Config list, const std::string &place) override {
      llvm::StringMap<int> counts;
      for (const Config &entry : list.items()) {
        const Layer *added = builder.add(entry, scope);
        std::string name = snakeCase(added->className);
        // Keras 3 does not count its operations among a model's layers.
        bool isCounted =
            !added->isOperation || builder.network.version() < kKeras3;
        int earlier = isCounted ? counts[name]++ : 0;
        layer.children.push_back(
            {place + "/" + (isCounted ? name : "") +
                 (earlier ? "_" + std::to_string(earlier) : ""),
             added});
      }
    }
    void refuse(const std::string &part) override {
      builder.refuse(layer, part);
    }

  private:
    Builder &builder;
    Layer &layer;
    std::string scope;
  };

  void refuse(const Layer &layer, const std::string &part) {
    refusals.push_back("'" + layer.name + "' (" + part + ")");
  }

  bool findKind(Layer &layer) {
    const std::string &name = layer.className;
    std::string key = name, shown = name;
    if (name == "TFOpLambda" || name == "SlicingOpLambda") {
      key = operationOf(layer.config["function"].text());
      shown = "tf." + layer.config["function"].text();
    } else if (network.version() >= kKeras3 && !layer.config["trainable"] &&
               allKinds().contains("op " + snakeCase(name))) {
      // A layer and an operation may share a name, as two have "Add".
      key = "op " + snakeCase(name);
    }
    auto found = allKinds().find(key);
    if (found == allKinds().end() || !isKerasOwn(layer.entry)) {
      refuse(layer, shown);
      return false;
    }
    layer.kind = &found->second;
    layer.isOperation = key.starts_with("op ");
    layer.isTrainable = layer.config["trainable"].flag(true);
    if (!layer.isOperation)
      layer.dtype = dtypeOf(layer.config["dtype"]);
    return true;
  }

  Network &network;
  model::NameTable names;
  llvm::StringMap<const Layer *> shared;
  std::vector<std::string> refusals;
};

Network::Network(std::string file, const std::string &weights)
    : path(std::move(file)) {
  try {
    source = readSource(path, weights);
    Builder builder(*this);
    builder.add(Config(source.description), "");
    builder.throwRefusals();
    inputSpecs = inputsOf(model());
    bindWeights(model(), std::exchange(source.weights, {}));
  } catch (const Error &error) {
    if (llvm::StringRef(error.what()).starts_with(path + ": "))
      throw;
    throw formats::locate(path, error);
  }
}

std::vector<std::string> Network::outputNames(size_t count) const {
  std::vector<std::string> names = outputLayersOf(model());
  // A Sequential's last layer may give several.
  names.resize(count, names.back());
  model::NameTable taken;
  for (std::string &name : names)
    taken.insert(name = taken.freeName(name));
  return names;
}

void Network::dropValues() {
  for (Weight &weight : weights)
    weight.value = {};
}

} // namespace kiln::keras
