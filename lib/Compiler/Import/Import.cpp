#include "lib/Compiler/Import/Import.h"

#include "lib/Compiler/Import/EntryFunction.h"
#include "lib/Model/GraphModel.h"

using namespace mlir;

namespace kiln::import {

OwningOpRef<ModuleOp> importModel(const std::string &path,
                                  const ModelOptions &options,
                                  ArrayRef<std::string> outputs,
                                  MLIRContext &context) {
  std::unique_ptr<Model> model =
      loadGraphModel(formats::readModelFile(path), options);
  Request request{model->inputs(),
                  outputs.empty() ? namesOf(model->outputs()) : outputs.vec()};
  if (request.fetches.empty())
    throw Error(Code::InvalidArgument,
                path + ": the model has no evident outputs; name one");
  OwningOpRef<ModuleOp> module = model->import(request, context);
  dropUnusedArguments(entryOf(*module));
  return module;
}

} // namespace kiln::import
