#pragma once

#include "kiln/Error.h"
#include "kiln/TensorSpec.h"
#include "lib/Model/Formats/CheckpointWriter.h"
#include "runtime/ResourceManager.h"

#include "llvm/ADT/ArrayRef.h"

namespace kiln::model {

/// The part of a model that a run asks for, by the names that users know.
struct Request {
  /// As `Model::describeInput` gives them.
  std::vector<TensorSpec> feeds;
  std::vector<std::string> fetches;
  /// Nodes that run for their effects.
  std::vector<std::string> targets;
};

/// Identifies what a request takes from a model, without importing it.
struct Fingerprint {
  /// Covers the request and all that the compiler would read for it.
  std::string digest;
  /// The constants that it would not read, and whose elements are left out.
  std::vector<Tensor> weights;
  /// Whether the compiler would also call a user's shape function. No digest
  /// covers that, so another process cannot use the artifact.
  bool hasUserOps = false;
};

/// A node that must run once, before anything else.
struct Initializer {
  std::string target;
  /// The paths of the model's asset files, or of its checkpoint.
  std::vector<std::pair<std::string, Tensor>> feeds;
  /// Whether the paths are the caller's choice, and so may be anywhere.
  bool feedsAreCallers = false;
};

/// A variable, and its place in a checkpoint.
struct SavedVariable {
  /// Named as in a `ResourceManager`, with the declared dtype and shape.
  TensorSpec spec;
  std::string key;
  /// For one partition of a tensor, which part it is, as in "200 2 100,50:-".
  std::string slice;
  /// As in `CheckpointEntry`.
  int storedType = 0;
};

/// A loaded model, of which parts are compiled. It never changes, so any
/// number of threads may use it. Its methods throw `Error`.
class Model {
public:
  virtual ~Model() = default;

  /// The tensors that have no value unless they are fed.
  virtual const std::vector<TensorSpec> &inputs() const = 0;
  /// The tensors to fetch when the user names none.
  virtual const std::vector<TensorSpec> &outputs() const = 0;
  /// Describes any tensor that can be fed, under the name given.
  virtual TensorSpec describeInput(const std::string &name) const = 0;

  /// Throws if the model cannot serve `request`.
  virtual Fingerprint fingerprint(const Request &request) const = 0;

  /// Gives variables the values that the model's checkpoint has for them.
  virtual void restore(runtime::ResourceManager &resources) const {}
  /// What to run after `restore`, in order.
  virtual std::vector<Initializer> initializers() const { return {}; }

  /// The variables that the model's saver keeps or, if it has none, all.
  virtual std::vector<SavedVariable> variables() const { return {}; }
  /// What a checkpoint of this model would hold now. Throws if one of
  /// `variables` has no value.
  virtual std::vector<formats::CheckpointEntry>
  snapshot(runtime::ResourceManager &resources) const;

  /// The folder that the model's own ops may read, or "".
  virtual std::string folder() const { return ""; }
};

/// "float32 [?,3]", or "float32 of any shape".
std::string describeType(const TensorSpec &spec);

std::vector<std::string> namesOf(llvm::ArrayRef<TensorSpec> specs);

/// The error for a run that needs `inputs` but does not feed them.
Error missingInputs(llvm::ArrayRef<TensorSpec> inputs);

} // namespace kiln::model
