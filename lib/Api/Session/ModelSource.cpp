#include "lib/Api/Session/ModelSource.h"

#include "lib/Api/Graph/State.h"
#include "lib/Compiler/Models.h"
#include "lib/Model/GraphModel.h"

namespace kiln::session {

ModelSource::ModelSource(const ModelOrigin &origin, const ModelOptions &options)
    : options(options) {
  if (const auto *path = std::get_if<std::string>(&origin))
    model = compiler::loadModel(*path, options);
  else if (const auto *loaded =
               std::get_if<std::shared_ptr<const model::Model>>(&origin))
    model = *loaded;
  else
    graph = std::get<std::shared_ptr<const graph::State>>(origin);
}

std::shared_ptr<const model::Model> ModelSource::current() {
  std::lock_guard lock(mutex);
  if (graph && graph->size() != nodes) {
    proto::GraphDef snapshot = graph->snapshot();
    int size = snapshot.node_size();
    model = model::loadGraphModel({"graph", "", std::move(snapshot)}, options);
    nodes = size;
  }
  return model;
}

} // namespace kiln::session
