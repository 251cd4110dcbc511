// One step of a recurrent layer.

#pragma once

#include "lib/Api/Keras/Call.h"

namespace kiln::keras {

struct Cell {
  /// The states before the first step.
  Outputs zeros;
  /// Which of them has the output's shape.
  size_t likeOutput = 0;
  /// Updates the states, and gives the output.
  std::function<Output(const Output &x, Outputs &states)> step;
};

/// The cell that `call.layer` is or has. `first` is the input of a step, with
/// any channels last.
Cell makeCell(const Call &call, const Output &first);

/// Lists the weights of a SimpleRNN, GRU or LSTM cell, at `place`.
void declareCell(Declaration &layer, const std::string &place);

} // namespace kiln::keras
