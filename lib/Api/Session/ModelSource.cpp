#include "lib/Api/Session/ModelSource.h"

#include "lib/Api/Graph/State.h"
#include "lib/Api/Keras/Import.h"
#include "lib/Compiler/Models.h"
#include "lib/Model/GraphModel.h"

namespace kiln::session {

formats::ModelFile readModel(const std::string &path, ModelOptions &options) {
  if (!keras::isKerasModel(path))
    return formats::readModelFile(path);
  return keras::import(path, keras::isKerasModel(options.checkpoint)
                                 ? std::exchange(options.checkpoint, "")
                                 : "");
}

std::unique_ptr<model::Model> loadModel(const std::string &path,
                                        ModelOptions options) {
  formats::ModelFile file = readModel(path, options);
  return compiler::loadModel(std::move(file), options);
}

ModelSource::ModelSource(const ModelOrigin &origin, const ModelOptions &options)
    : options(options) {
  if (const auto *path = std::get_if<std::string>(&origin))
    model = loadModel(*path, options);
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
