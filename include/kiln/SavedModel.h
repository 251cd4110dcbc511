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

/// Writes functions of one session, and their variables' present values, as a
/// SavedModel folder. Loaders look for the key "serving_default".
///
/// `variables` are saved too, under their keys, whether or not a function uses
/// them. `objects`, unless it is empty, says whose they are.
void saveModel(const std::string &folder,
               const std::map<std::string, SavedSignature> &signatures,
               const NamedVariables &variables = {},
               const ObjectGraph &objects = {});

/// The keys of a SavedModel's signatures, sorted. `tags` are as in
/// `ModelOptions`.
std::vector<std::string>
listSignatures(const std::string &folder,
               const std::vector<std::string> &tags = {});

/// A model from any of the files that `Session` loads, for eager code to call.
/// It has variables of its own, and no gradients. Any number of threads may use
/// it at once.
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

  /// Computes `outputs`. It cannot be called while a function is traced.
  Tensors operator()(const Tensors &inputs) const;

private:
  struct State;
  explicit LoadedModel(std::shared_ptr<const State> state)
      : state(std::move(state)) {}

  std::shared_ptr<const State> state;
};

} // namespace kiln
