#include "lib/Compiler/Inspector.h"

#include "lib/Compiler/Driver/Contexts.h"
#include "lib/Compiler/Import/EntryFunction.h"
#include "lib/Compiler/Import/Import.h"
#include "lib/Compiler/Pipeline/Driver.h"
#include "lib/Model/Graph/GraphInterface.h"
#include "lib/Model/GraphModel.h"

using namespace mlir;

namespace kiln::compiler {

std::vector<std::optional<Shape>>
inferShapes(proto::GraphDef graph, std::vector<std::string> fetches) {
  std::vector<std::optional<Shape>> shapes(fetches.size());
  auto model = model::modelOf(std::move(graph), "graph");
  // The model's own inputs leave out those that have defaults, or only train
  // it.
  model::Request request{.fetches = std::move(fetches)};
  for (const proto::NodeDef &node : model->graphDef().node())
    if ((node.op() == "Placeholder" || node.op() == "PlaceholderWithDefault") &&
        model::describeTensor(model->nodes(), model->nodes().get(node.name()),
                              0)
            .dtype)
      request.feeds.push_back(model->describeInput(node.name()));
  BorrowedContext context;
  OwningOpRef<ModuleOp> module =
      import::importRequest(*model, request, *context);
  context.note(*module);
  import::dropUnusedArguments(import::entryOf(*module));
  import::updateType(import::entryOf(*module));
  if (std::optional<Error> error = kiln::inferShapes(*module)) {
    if (error->code() == Code::InvalidArgument)
      throw Error(*error);
    return shapes;
  }
  for (auto [shape, type] :
       llvm::zip(shapes, import::entryOf(*module).getResultTypes()))
    shape = import::specOf("", type).shape;
  return shapes;
}

std::string printImported(const model::Model &model,
                          const model::Request &request) {
  std::shared_ptr<MLIRContext> context = createContext();
  std::string text;
  llvm::raw_string_ostream stream(text);
  import::importRequest(model, request, *context)
      ->print(stream, OpPrintingFlags().enableDebugInfo());
  return text;
}

} // namespace kiln::compiler
