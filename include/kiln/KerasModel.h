#pragma once

#include "kiln/Function.h"

namespace kiln {

/// A model from one of Keras's files, for eager code to call and train. To only
/// run one, give its path to a `Session`. Copies share its variables, and any
/// number of threads may use it at once.
class KerasModel {
public:
  /// `weights`, unless it is empty, is a file of Keras's to take them from.
  KerasModel(EagerSession &session, const std::string &path,
             const std::string &weights = {});

  const std::string &name() const;
  /// Named after their layers.
  const std::vector<TensorSpec> &inputs() const;
  const std::vector<TensorSpec> &outputs() const;
  /// If the model takes or gives a dictionary, its keys, in the same order.
  std::vector<std::string> inputKeys() const;
  std::vector<std::string> outputKeys() const;

  /// In Keras's order, and named as in "dense/kernel".
  const std::vector<Variable> &variables() const;
  std::vector<Variable> trainableVariables() const;

  /// Runs it as one program, also in a trace or under a tape. `training` turns
  /// on dropout, and lets batch normalisation learn.
  Outputs operator()(const Outputs &inputs, bool training = false) const {
    return function(training).call(inputs);
  }
  ConcreteFunction function(bool training = false) const;

private:
  struct State;
  std::shared_ptr<State> state;
};

} // namespace kiln
