#include "lib/Api/Session/ModelSource.h"

#include "lib/Api/Graph/State.h"
#include "lib/Model/GraphModel.h"
#include "lib/Compiler/Import/MlirModel.h"

namespace kiln::session {
namespace {

std::unique_ptr<model::Model> loadModel(const std::string &path,
                                         const ModelOptions &options) {
  formats::ModelFile file = formats::readModelFile(path);
  auto *source = std::get_if<formats::MlirText>(&file.content);
  if (!source)
    return model::loadGraphModel(std::move(file), options);
  if (!options.signature.empty() || !options.tags.empty() ||
      !options.checkpoint.empty())
    throw Error(Code::InvalidArgument,
                path + ": an MLIR model has no signatures, tags or checkpoint");
  return loadMlirModel(file.path, std::move(source->text));
}

} // namespace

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
