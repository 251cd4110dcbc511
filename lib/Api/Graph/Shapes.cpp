#include "lib/Api/Graph/Shapes.h"

#include "lib/Compiler/Import/EntryFunction.h"
#include "lib/Model/GraphModel.h"
#include "lib/Compiler/Pipeline/Driver.h"

namespace kiln::graph {

std::vector<PartialShape> inferShapes(proto::GraphDef graph,
                                      std::vector<std::string> fetches,
                                      mlir::MLIRContext &context) {
  std::vector<PartialShape> shapes(fetches.size(), PartialShape::unknownRank());
  auto model = model::loadGraphModel({"graph", "", std::move(graph)}, {});
  mlir::OwningOpRef<mlir::ModuleOp> module =
      model->import({model->inputs(), std::move(fetches)}, context);
  import::dropUnusedArguments(import::entryOf(*module));
  import::updateType(import::entryOf(*module));
  if (std::optional<Error> error = kiln::inferShapes(*module)) {
    if (error->code() == Code::InvalidArgument)
      throw Error(*error);
    return shapes;
  }
  for (auto [shape, type] :
       llvm::zip(shapes, import::entryOf(*module).getResultTypes()))
    if (std::optional<Shape> sizes = import::specOf("", type).shape)
      shape = std::move(*sizes);
  return shapes;
}

} // namespace kiln::graph
