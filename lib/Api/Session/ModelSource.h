#pragma once

#include "kiln/ModelOptions.h"
#include "lib/Model/Formats/ModelFile.h"
#include "lib/Model/Model.h"

#include <variant>

namespace kiln::graph {
class State;
} // namespace kiln::graph

namespace kiln::session {

/// Reads a model of any kind. A Keras model becomes a SavedModel in memory, and
/// takes the checkpoint out of `options` if that is a file of Keras's weights.
formats::ModelFile readModel(const std::string &path, ModelOptions &options);

std::unique_ptr<model::Model> loadModel(const std::string &path,
                                        ModelOptions options);

/// The path of a model's files, a graph that may grow, or a loaded model.
using ModelOrigin =
    std::variant<std::string, std::shared_ptr<const graph::State>,
                 std::shared_ptr<const model::Model>>;

/// Where a session gets its model. Thread-safe.
class ModelSource {
public:
  ModelSource(const ModelOrigin &origin, const ModelOptions &options);

  /// Every name means in it what it meant in earlier ones.
  std::shared_ptr<const model::Model> current();

private:
  /// Null unless the model may grow.
  std::shared_ptr<const graph::State> graph;
  const ModelOptions options;
  std::mutex mutex;
  std::shared_ptr<const model::Model> model;
  /// The size of the graph that `model` was made from.
  int nodes = -1;
};

} // namespace kiln::session
