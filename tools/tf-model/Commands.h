// The commands of tf-model. Each prints to standard output and throws `Error`.

#pragma once

#include "kiln/ModelOptions.h"

namespace kiln::tfmodel {

struct Flags {
  std::string model;
  ModelOptions options;
  std::vector<std::string> outputs;

  bool dot = false;

  std::string destination;
  /// "graph", "meta-graph", "saved-model", or "" for what the model is.
  std::string kind;
  bool text = false;
  bool binary = false;
  bool dropUnknown = false;
  bool dropUpdates = false;
};

void show(const Flags &flags);
void drawGraph(Flags flags);
void writeFrozen(Flags flags);
void convert(Flags flags);

} // namespace kiln::tfmodel
