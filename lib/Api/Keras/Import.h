// Keras models as graphs, for sessions and the tools.

#pragma once

#include "kiln/TensorSpec.h"
#include "lib/Model/Formats/ModelFile.h"

namespace kiln::keras {

/// Whether `path` looks like one of Keras's files, even one of weights alone.
bool isKerasModel(const std::string &path);

/// The model as it predicts, as a SavedModel with one signature. `weights`,
/// unless it is empty, is a file to take them from.
formats::ModelFile import(const std::string &path, const std::string &weights);

struct Summary {
  struct Row {
    std::string name, className;
    int64_t parameters;
    std::vector<TensorSpec> results;
  };

  int majorVersion;
  int64_t parameters;
  std::vector<TensorSpec> inputs = {}, outputs = {};
  /// One for each application of one of the model's own layers.
  std::vector<Row> layers = {};
};

Summary summarize(const std::string &path, const std::string &weights);

} // namespace kiln::keras
