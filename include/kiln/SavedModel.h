#pragma once

#include "kiln/Checkpoint.h"
#include "kiln/Function.h"

namespace kiln {

/// One way to call a SavedModel.
struct SavedSignature {
  SavedSignature(ConcreteFunction function,
                 std::vector<std::string> outputs = {})
      : function(std::move(function)), outputs(std::move(outputs)) {}

  ConcreteFunction function;
  /// A key for each result, in place of "output_0" and so on.
  std::vector<std::string> outputs;
};

/// What lets a loader rebuild the objects of a SavedModel, with their
/// functions.
struct ObjectDescription {
  /// TensorFlow's `SavedObjectGraph`, as JSON, but for the `bound_inputs`. Its
  /// first nodes are those of the `ObjectGraph`, which has every variable.
  std::string json;
  /// Each of its concrete functions, by name.
  std::map<std::string, ConcreteFunction> functions;
};

/// Writes functions of one session, and their variables' present values, as a
/// SavedModel folder. Loaders look for the key "serving_default".
///
/// `variables` are saved too, under their keys, whether or not a function uses
/// them. `objects`, unless it is empty, says whose they are.
void saveModel(const std::string &folder,
               const std::map<std::string, SavedSignature> &signatures,
               const NamedVariables &variables = {},
               const ObjectGraph &objects = {},
               const std::optional<ObjectDescription> &description = {});

/// The keys of a SavedModel's signatures, sorted. `tags` are as in
/// `ModelOptions`.
std::vector<std::string>
listSignatures(const std::string &folder,
               const std::vector<std::string> &tags = {});

/// A model from any of the files that `Session` loads, for eager code to call.
/// It has variables of its own, which can be trained. Any number of threads may
/// use it at once.
class LoadedModel {
public:
  using Tensors = std::map<std::string, Output>;

  LoadedModel(EagerSession &session, const std::string &path,
              const ModelOptions &options = {});

  const std::vector<TensorSpec> &inputs() const;
  const std::vector<TensorSpec> &outputs() const;
  /// The keys of a SavedModel's signatures, sorted.
  const std::vector<std::string> &signatures() const;
  /// The same model and variables, entered through another signature.
  LoadedModel withSignature(const std::string &key) const;

  /// Computes `outputs`, also in a trace or under a tape.
  Tensors operator()(const Tensors &inputs) const;
  /// The same, from `inputs` to `outputs` in their order. TensorFlow 1's
  /// control flow gives Unimplemented.
  ConcreteFunction function() const;

  /// By their keys in the model's checkpoint.
  NamedVariables variables() const;
  std::vector<Variable> trainableVariables() const;

  /// The traces of the `tf.function` at a path of attributes, such as
  /// "encoder/__call__". Throws NotFound if there is none.
  std::vector<ConcreteFunction> traces(const std::string &path) const;

  /// TensorFlow's `SavedObjectGraph` as JSON, or "" if the model has none. The
  /// next three take its names and numbers.
  std::string describeObjects() const;
  ConcreteFunction trace(const std::string &name) const;
  Variable variableAt(int object) const;
  /// A constant, an asset's path, or the handle of a variable or a table.
  Output tensorAt(int object) const;

private:
  struct State;
  explicit LoadedModel(std::shared_ptr<const State> state)
      : state(std::move(state)) {}

  std::shared_ptr<const State> state;
};

} // namespace kiln
