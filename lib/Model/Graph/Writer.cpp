#include "lib/Model/Graph/Writer.h"

#include "lib/Model/Formats/TensorProto.h"

namespace kiln::model {

GraphWriter::Tensors GraphWriter::Body::add(proto::NodeDef node,
                                            const std::string &name,
                                            llvm::ArrayRef<std::string> inputs,
                                            Effect effect) {
  node.set_name(name);
  node.mutable_input()->Add(inputs.begin(), inputs.end());
  if (effect != Effect::None && !last.empty())
    node.add_input("^" + last);
  // An effect follows all the earlier ops, and not only the reads, so that an
  // update finds its variable's memory unshared and can work in place.
  if (effect == Effect::Other) {
    for (const std::string &earlier : std::exchange(sinceEffect, {}))
      node.add_input("^" + earlier);
    last = name;
  } else {
    sinceEffect.push_back(name);
  }
  // A function names a tensor by the output that it is declared as.
  Tensors outputs;
  for (const tf::ArgDef &declared : tf::findOpDef(node.op())->outputs)
    for (size_t i : llvm::seq(dataTypesOf(node, declared).size()))
      outputs.push_back(isFunction
                            ? name + ":" + declared.name.str() + ":" +
                                  std::to_string(i)
                            : name + ":" + std::to_string(outputs.size()));
  nodes.Add(std::move(node));
  return outputs;
}

proto::NodeDef &GraphWriter::Body::addOutput(const std::string &name,
                                             const Result &result) {
  proto::NodeDef &node = *nodes.Add();
  node.set_name(name);
  node.set_op("Identity");
  node.add_input(result.tensor);
  if (!last.empty())
    node.add_input("^" + last);
  (*node.mutable_attr())["T"].set_type(result.type);
  return node;
}

std::string GraphWriter::claim(llvm::StringRef wanted) {
  std::string free = names.freeName(wanted);
  names.insert(free);
  return free;
}

std::string GraphWriter::addPlaceholder(llvm::StringRef wanted,
                                        proto::DataType type,
                                        const std::optional<Shape> &shape) {
  proto::NodeDef &node = *graph.add_node();
  node.set_name(claim(wanted));
  node.set_op("Placeholder");
  (*node.mutable_attr())["dtype"].set_type(type);
  *(*node.mutable_attr())["shape"].mutable_shape() = formats::toProto(shape);
  return node.name();
}

std::string GraphWriter::addConstant(llvm::StringRef wanted,
                                     const Tensor &value) {
  return (*graph.add_node() =
              formats::constantNode(claim(wanted), formats::toProto(value)))
      .name();
}

void GraphWriter::addFunction(
    const std::string &name, llvm::ArrayRef<proto::DataType> types,
    bool isStateful,
    llvm::function_ref<std::vector<Result>(Body &, const Tensors &)> fill) {
  proto::FunctionDef function;
  proto::OpDef &signature = *function.mutable_signature();
  signature.set_name(name);
  signature.set_is_stateful(isStateful);
  Tensors arguments;
  for (proto::DataType type : types) {
    proto::OpDef::ArgDef &argument = *signature.add_input_arg();
    argument.set_name(arguments.emplace_back(claim("argument")));
    argument.set_type(type);
  }
  Body nodes(*function.mutable_node_def(), true);
  for (const auto &[tensor, type] : fill(nodes, arguments)) {
    proto::OpDef::ArgDef &result = *signature.add_output_arg();
    result.set_name(claim("result"));
    result.set_type(type);
    (*function.mutable_ret())[result.name()] = tensor;
  }
  if (!nodes.last.empty()) {
    signature.add_control_output("effects");
    (*function.mutable_control_ret())["effects"] = nodes.last;
  }
  *graph.mutable_library()->add_function() = std::move(function);
}

} // namespace kiln::model
