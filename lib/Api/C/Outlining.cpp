// Turns nodes of a graph into a FunctionDef.

#include "lib/Api/C/Function.h"
#include "lib/Api/Graph/OperationImpl.h"
#include "lib/Model/Digest.h"
#include "lib/Model/Formats/ModelWriter.h"

namespace kiln::c {
namespace {

/// An argument's name is a small letter, and then those, digits and
/// underscores.
std::string asArgumentName(llvm::StringRef name) {
  std::string small = name.drop_until(llvm::isAlpha).lower();
  std::ranges::replace_if(small, std::not_fn(llvm::isAlnum), '_');
  return small.empty() ? "unknown" : small;
}

class Outliner {
public:
  Outliner(const TF_Graph &graph, const FunctionParts &parts)
      : graph(graph), parts(parts) {}

  proto::FunctionDef run() {
    signature.set_name(parts.name);
    for (size_t i = 0; parts.outputNames && i < parts.outputs.size(); ++i)
      if (const char *name = parts.outputNames[i];
          name != asArgumentName(name) || !taken.insert(name).second)
        refuse(std::string("an output cannot be named '") + name +
               "'; each needs a name of its own, in small letters");
    llvm::for_each(parts.inputs, [&](TF_Output input) { addInput(input); });
    for (auto [i, output] : llvm::enumerate(parts.outputs))
      describe(*signature.add_output_arg(), output,
               parts.outputNames ? parts.outputNames[i]
                                 : claim(asArgumentName(
                                       graph.own(output).operation().name())));
    for (const TF_Operation *op : parts.ops)
      nodeNames[op] = claim(graph.own(op).node.name());
    for (const TF_Operation *op : parts.ops)
      model::atNode(op->node, [&] { addNode(*op); });
    for (auto [output, arg] : llvm::zip(parts.outputs, signature.output_arg()))
      (*function.mutable_ret())[arg.name()] = nameOf(output);
    for (auto [i, effect] : llvm::enumerate(parts.effects))
      addEffect(graph.own(effect),
                parts.effectNames ? parts.effectNames[i] : effect->node.name());
    if (parts.appendsHash)
      signature.set_name(
          parts.name + "_" +
          model::Digest()
              .add(formats::encodeProto(function, formats::Encoding::Binary))
              .finish());
    return std::move(function);
  }

private:
  std::string claim(const std::string &wanted) {
    std::string name = wanted;
    while (!taken.insert(name).second)
      name = wanted + "_" + std::to_string(suffixes[wanted]++);
    return name;
  }

  void describe(proto::OpDef::ArgDef &arg, TF_Output tensor,
                const std::string &name) const {
    arg.set_name(name);
    arg.set_type(dataTypeOf(graph.own(tensor)));
    if (isReference(TF_OperationOutputType(tensor)))
      refuse("'" + graph.own(tensor).name() +
             "' is a reference, which a function cannot take or give");
  }

  void addInput(TF_Output input) {
    std::string name =
        claim(asArgumentName(graph.own(input).operation().name()));
    describe(*signature.add_input_arg(), input, name);
    if (!arguments.emplace(std::pair(input.oper, input.index), name).second)
      refuse("'" + graph.own(input).name() + "' is an input twice");
  }

  const std::string &nameOf(const TF_Operation *op) const {
    if (auto found = nodeNames.find(op); found != nodeNames.end())
      return found->second;
    if (auto found = arguments.lower_bound({op, 0});
        found != arguments.end() && found->first.first == op)
      return found->second;
    refuse("'" + op->node.name() +
           "' is neither in the function nor one of its inputs");
  }

  /// A function names a tensor by the output that it is declared as.
  std::string nameOf(TF_Output tensor) const {
    if (auto found = arguments.find({tensor.oper, tensor.index});
        found != arguments.end())
      return found->second;
    const TF_Operation &op = *tensor.oper;
    if (!op.schema)
      throw unknownOp(op.node.op());
    int index = tensor.index;
    if (nodeNames.contains(&op))
      for (auto [arg, count] :
           llvm::zip(op.schema->output_arg(), op.op.impl().results().counts)) {
        if (index < count)
          return nameOf(&op) + ":" + arg.name() + ":" + std::to_string(index);
        index -= count;
      }
    refuse("'" + graph.own(tensor).name() +
           "' is neither in the function nor one of its inputs");
  }

  void addNode(const TF_Operation &op) {
    proto::NodeDef &node = *function.add_node_def() = op.node;
    node.set_name(nameOf(&op));
    node.clear_input();
    for (TF_Output input : op.inputs)
      node.add_input(nameOf(input));
    for (const TF_Operation *predecessor : op.predecessors)
      node.add_input("^" + nameOf(predecessor));
    addDefaults(op.schema, node);
    if (op.schema && op.schema->is_stateful())
      signature.set_is_stateful(true);
  }

  void addEffect(const TF_Operation &op, const std::string &name) {
    if (!nodeNames.contains(&op))
      refuse("the control output '" + op.node.name() +
             "' is not in the function");
    if (!function.mutable_control_ret()->insert({name, nameOf(&op)}).second)
      refuse("two control outputs are named '" + name + "'");
    signature.add_control_output(name);
  }

  const TF_Graph &graph;
  const FunctionParts &parts;
  proto::FunctionDef function;
  proto::OpDef &signature = *function.mutable_signature();
  llvm::StringSet<> taken;
  llvm::StringMap<int> suffixes;
  std::map<std::pair<const TF_Operation *, int>, std::string> arguments;
  std::map<const TF_Operation *, std::string> nodeNames;
};

} // namespace

proto::FunctionDef toFunction(const TF_Graph &graph,
                              const FunctionParts &parts) {
  return Outliner(graph, parts).run();
}

} // namespace kiln::c
