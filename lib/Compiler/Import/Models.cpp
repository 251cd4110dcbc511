#include "lib/Compiler/Models.h"

#include "lib/Compiler/Import/MlirModel.h"
#include "lib/Model/GraphModel.h"

namespace kiln::compiler {

std::unique_ptr<model::Model> loadModel(formats::ModelFile file,
                                        const ModelOptions &options) {
  auto *source = std::get_if<formats::MlirText>(&file.content);
  if (!source)
    return model::loadGraphModel(std::move(file), options);
  if (!options.signature.empty() || !options.tags.empty())
    throw Error(Code::InvalidArgument,
                file.path + ": an MLIR model has no signatures or tags");
  return std::make_unique<import::MlirModel>(file.path, std::move(source->text),
                                             options.checkpoint);
}

} // namespace kiln::compiler
