// `TensorFlowOpLayer`, which holds one node of a graph.

#include "lib/Api/Eager/Lift.h"
#include "lib/Api/Keras/Operations.h"
#include "lib/Model/Formats/TensorProto.h"

#include <google/protobuf/util/json_util.h>

namespace kiln::keras {
namespace {

proto::NodeDef nodeIn(const Config &config) {
  proto::NodeDef node;
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  if (!google::protobuf::util::JsonStringToMessage(config.json(), &node,
                                                   options)
           .ok())
    throw config.error("and not a node");
  return node;
}

Value applyNode(Call &call) {
  proto::NodeDef node = nodeIn(call.config["node_def"]);
  model::DataTypes types =
      model::dataTypesOf(node, tf::findOpDef(node.op())->inputs);
  Outputs given = call.argument(0, {"inputs"}).tensors(), inputs;
  auto next = given.begin();
  for (auto [position, type] : llvm::enumerate(types)) {
    std::string key = std::to_string(position);
    if (Config constant = call.config["constants"][key])
      inputs.push_back(tensorOf(call, Value(constant), formats::toDType(type)));
    else if (next != given.end())
      inputs.push_back(*next++);
  }
  proto::FunctionDefLibrary none;
  model::Library library(none);
  Outputs results =
      eager::Lifter(call.run.environment, library).apply(node, inputs);
  return results.size() == 1 ? Value(results.front())
                             : Value({results.begin(), results.end()});
}

} // namespace

void addNodesLayers(Kinds &kinds) {
  kinds["TensorFlowOpLayer"] = {.apply = applyNode,
                                .declare =
                                    [](Declaration &layer) {
                                      std::string op =
                                          layer.config["node_def"]["op"].text();
                                      if (!tf::findOpDef(op))
                                        layer.refuse("the op " + op);
                                    },
                                .castsInputs = false};
}

} // namespace kiln::keras
