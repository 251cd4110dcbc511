#include "lib/Api/Session/ModelSource.h"
#include "lib/Model/Formats/Unicode.h"
#include "lib/Model/GraphModel.h"
#include "tools/tf-model/Commands.h"

#include "llvm/ADT/SmallVectorExtras.h"

#include <iostream>

namespace kiln::tfmodel {
namespace {

using namespace model;

/// The escapes of `quote` are also DOT's, or else plain text there.
std::string label(const std::string &text) {
  return formats::quote(text, text.size());
}

const char *styleOf(const proto::NodeDef &node, const Library &library) {
  if (!tf::findOpDef(node.op()) && !library.find(node.op()))
    return ", color=red";
  if (node.op() == "Placeholder")
    return ", shape=ellipse";
  return isVariable(node) ? ", shape=cylinder" : "";
}

/// Draws what `roots` need or, if there are none, everything.
void drawNodes(const Graph &graph, const std::string &scope,
               llvm::SmallVector<Port> roots) {
  if (roots.empty())
    for (int number = 0; number < graph.size(); ++number)
      roots.push_back({number, Port::kControl});
  for (const Schedule::Step &step : graph.schedule(roots).steps) {
    const proto::NodeDef &node = graph.node(step.node);
    std::cout << "  " << scope << step.node
              << " [label=" << label(node.name() + "\n" + node.op())
              << styleOf(node, graph.library()) << "];\n";
    for (const std::string &input : node.input())
      if (Port port = graph.get(input); !port.isArgument())
        std::cout << "  " << scope << port.node << " -> " << scope << step.node
                  << (port.isControl() ? " [style=dashed]"
                      : port.index
                          ? " [label=" + std::to_string(port.index) + "]"
                          : "")
                  << ";\n";
  }
}

} // namespace

void drawGraph(Flags flags) {
  std::unique_ptr<GraphModel> model = loadGraphModel(
      session::readModel(flags.model, flags.options), flags.options);
  const Graph &graph = model->nodes();
  auto roots = llvm::map_to_vector(flags.outputs, [&](const std::string &name) {
    return model->findOutput(name);
  });
  std::cout << "digraph model {\n  node [shape=box];\n";
  drawNodes(graph, "n", roots);
  for (auto [i, function] :
       llvm::enumerate(model->graphDef().library().function())) {
    std::cout << "subgraph cluster_" << i
              << " {\n  label=" << label(function.signature().name()) << ";\n";
    drawNodes(Graph(function, graph.library()), "f" + std::to_string(i) + "_",
              {});
    std::cout << "}\n";
  }
  std::cout << "}\n";
}

} // namespace kiln::tfmodel
