// A model as a tree of layers, and the table of the classes that they may have.

#pragma once

#include "lib/Api/Keras/Source.h"

#include "llvm/ADT/StringMap.h"

namespace kiln::keras {

class Call;
class Declaration;
struct Value;

struct Weight {
  /// Such as "kernel".
  std::string role;
  /// The part of its layer that holds it, such as "cell", or "".
  std::string place;
  bool isTrainable;
  /// Unique in the model, and fit for a node.
  std::string name = {};
  Tensor value = {};
};

/// One class of layers.
struct Kind {
  std::function<Value(Call &)> apply;
  /// Lists the weights, in the order in which Keras makes them, and the layers
  /// inside.
  std::function<void(Declaration &)> declare = {};
  /// Whether the result has the input's mask.
  bool keepsMask = false;
  /// Whether float inputs are first cast to the dtype that it computes in.
  bool castsInputs = true;
};

using Kinds = llvm::StringMap<Kind>;
/// By class name. An operation is under "op " and its name in snake case.
const Kinds &allKinds();

/// The class's name as Keras spells it in a layer's: "conv2d_transpose".
std::string snakeCase(llvm::StringRef className);

struct Layer {
  struct Child {
    /// Where a .keras file has its weights, below those of this layer.
    std::string place;
    const Layer *layer;
  };

  std::string name, className;
  /// What Keras wrote for it, and the "config" in that.
  Config entry, config;
  const Kind *kind = nullptr;
  bool isOperation = false, isTrainable = true;
  /// What it computes in, where the file says.
  std::optional<DType> dtype;
  std::vector<Weight *> weights;
  std::vector<Child> children;

  /// Null if there is none.
  const Layer *child(llvm::StringRef place) const;
  /// Its own weights, and then those of the layers inside, each once.
  std::vector<std::pair<const Layer *, Weight *>> allWeights() const;
};

/// What a kind says about one layer.
class Declaration {
public:
  explicit Declaration(Config config) : config(config) {}
  virtual ~Declaration() = default;

  virtual void weight(std::string role, std::string place = "") = 0;
  /// A weight that gradients do not train.
  virtual void statistic(std::string role) = 0;
  virtual void child(Config entry, std::string place) = 0;
  /// The layers that `list` describes.
  virtual void children(Config list, const std::string &place) = 0;
  /// Notes a part of the layer that cannot be run.
  virtual void refuse(const std::string &part) = 0;

  /// "bias", unless the config says that there is none.
  void bias(std::string place = "") {
    if (config["use_bias"].flag(true))
      weight("bias", std::move(place));
  }
  /// Checks the activation under `key`, which may be a layer.
  void activation(const char *key = "activation");

  const Config config;
};

} // namespace kiln::keras
