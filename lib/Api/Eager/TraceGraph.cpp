#include "lib/Api/Eager/TraceGraph.h"

#include "lib/Model/Formats/TensorProto.h"
#include "lib/Api/Graph/State.h"

namespace kiln::eager {
namespace {

proto::AttrValue &attr(proto::NodeDef &node, const char *name) {
  return (*node.mutable_attr())[name];
}

/// A function names a tensor by the output that it is declared as.
llvm::SmallVector<std::string, 1>
outputNames(const OpKind &kind, const std::string &node, bool inFunction) {
  llvm::SmallVector<std::string, 1> names;
  for (auto [declared, count] :
       llvm::zip(tf::findOpDef(kind.type())->outputs, kind.results.counts))
    for (int i = 0; i < count; ++i)
      names.push_back(inFunction ? node + ":" + declared.name.str() + ":" +
                                       std::to_string(i)
                                 : node + ":" + std::to_string(names.size()));
  return names;
}

} // namespace

GraphWriter::GraphWriter(Purpose purpose) : purpose(purpose) {
  graph.mutable_versions()->set_producer(graph::kProducer);
}

std::string GraphWriter::claim(const std::string &name) {
  std::string free = names.freeName(name);
  names.insert(free);
  return free;
}

std::string GraphWriter::addCapture(const Step &step,
                                    const std::string &scope) {
  const Resource *resource = resourceOf(*step.captured);
  if (!resource)
    return (*graph.add_node() = formats::constantNode(
                claim(scope + step.name),
                formats::toProto(step.captured->tensor())))
        .name();
  auto [known, isNew] = resourceNodes.try_emplace(resource->identity());
  if (!isNew)
    return known->second;
  proto::NodeDef &node = *graph.add_node() = resource->creator;
  if (purpose == Purpose::Run)
    node.set_device(step.captured->device());
  if (purpose == Purpose::Export) {
    if (!resource->variable)
      throw Error(Code::Unimplemented, "the function uses '" + step.name +
                                           "' (" + node.op() +
                                           "), whose contents cannot be saved");
    node.set_name(claim(step.name));
    attr(node, "shared_name").set_s(node.name());
    attr(node, "container").set_s("");
    variables.emplace_back(node.name(), *step.captured);
  }
  return known->second = node.name();
}

std::string GraphWriter::addVariable(const Output &handle) {
  return addCapture(
      {.name = asNodeName(handle.operation().name()), .captured = handle}, "");
}

GraphWriter::Written
GraphWriter::addSteps(const Trace &trace, llvm::ArrayRef<std::string> arguments,
                      const std::string &scope, Nodes &nodes) {
  static std::atomic<uint64_t> randomNodes = 0;
  Written written;
  std::vector<std::string> sinceEffect;
  for (auto [step, isLive] : llvm::zip(
           trace.steps, trace.liveSteps(trace.results, /*effects=*/true))) {
    auto &outputs = written.outputs.emplace_back();
    if (!isLive)
      continue;
    if (!step.isOp()) {
      outputs.push_back(step.argument ? arguments[*step.argument]
                                      : addCapture(step, scope));
      continue;
    }
    proto::NodeDef node = step.kind->node;
    // A session keeps a stream of random numbers under its node's name.
    bool hasStream = purpose == Purpose::Run && step.kind->isRandom();
    node.set_name(
        claim(scope + step.name +
              (hasStream ? "." + std::to_string(randomNodes++) : "")));
    node.set_device(step.device);
    for (Port input : step.inputs)
      node.add_input(written[input]);
    if (step.kind->effect != Effect::None && !written.lastEffect.empty())
      node.add_input("^" + written.lastEffect);
    // An effect follows all the earlier ops, and not only the reads, so that an
    // update finds its variable's memory unshared and can work in place.
    if (step.kind->effect == Effect::Other) {
      for (const std::string &earlier : std::exchange(sinceEffect, {}))
        node.add_input("^" + earlier);
      written.lastEffect = node.name();
    } else {
      sinceEffect.push_back(node.name());
    }
    addBodies(trace, step, node);
    outputs = outputNames(*step.kind, node.name(), &nodes != &graph.node());
    nodes.Add(std::move(node));
  }
  return written;
}

void GraphWriter::addBodies(const Trace &trace, const Step &step,
                            proto::NodeDef &node) {
  if (step.bodies.empty())
    return;
  bool isLoop = node.op() == "While";
  model::DataTypes types;
  for (Port input : llvm::drop_begin(step.inputs, isLoop ? 0 : 1))
    types.push_back(trace.steps[input.step].type(input.index));
  std::array roles = isLoop ? std::array{"cond", "body"}
                            : std::array{"then_branch", "else_branch"};
  for (auto [role, body] : llvm::zip(roles, step.bodies)) {
    std::string name = addFunction(*body, role, types);
    attr(node, role).mutable_func()->set_name(name);
  }
}

std::string GraphWriter::addFunction(const Trace &body, const std::string &role,
                                     llvm::ArrayRef<proto::DataType> types) {
  proto::FunctionDef function;
  proto::OpDef &signature = *function.mutable_signature();
  signature.set_name(claim("traced_" + role));
  signature.set_is_stateful(body.effect() != Effect::None);
  std::vector<std::string> arguments;
  for (proto::DataType type : types) {
    proto::OpDef::ArgDef &argument = *signature.add_input_arg();
    argument.set_name(arguments.emplace_back(claim("argument")));
    argument.set_type(type);
  }
  Written written = addSteps(body, arguments, "", *function.mutable_node_def());
  auto addResult = [&](const std::string &tensor, proto::DataType type) {
    proto::OpDef::ArgDef &result = *signature.add_output_arg();
    result.set_name(claim("result"));
    result.set_type(type);
    (*function.mutable_ret())[result.name()] = tensor;
  };
  for (Port result : body.results)
    addResult(written[result], body.steps[result.step].type(result.index));
  // A loop hands on what it has captured.
  for (size_t i = body.results.size(); role == "body" && i < types.size(); ++i)
    addResult(arguments[i], types[i]);
  if (!written.lastEffect.empty()) {
    signature.add_control_output("effects");
    (*function.mutable_control_ret())["effects"] = written.lastEffect;
  }
  return (*graph.mutable_library()->add_function() = std::move(function))
      .signature()
      .name();
}

model::Request GraphWriter::add(const Trace &trace,
                                 const std::vector<TensorSpec> &inputs,
                                 const std::string &scope) {
  model::Request request{inputs};
  for (auto [feed, step] : llvm::zip(request.feeds, trace.steps)) {
    proto::NodeDef &node = *graph.add_node() = step.kind->node;
    node.set_name(feed.name = claim(scope + step.name));
    *attr(node, "shape").mutable_shape() = formats::toProto(feed.shape);
  }
  for (size_t i = 0; i < trace.results.size(); ++i)
    request.fetches.push_back(claim(scope + "output_" + std::to_string(i)));
  Written written = addSteps(trace, model::namesOf(request.feeds), scope,
                             *graph.mutable_node());
  for (auto [name, result] : llvm::zip(request.fetches, trace.results)) {
    const Step &source = trace.steps[result.step];
    proto::NodeDef &node = *graph.add_node();
    node.set_name(name);
    node.set_op("Identity");
    node.add_input(written[result]);
    if (!written.lastEffect.empty())
      node.add_input("^" + written.lastEffect);
    attr(node, "T").set_type(source.type(result.index));
    *attr(node, "_output_shapes").mutable_list()->add_shape() =
        formats::toProto(source.shapes[result.index].sizes());
  }
  if (!written.lastEffect.empty())
    request.targets.push_back(written.lastEffect);
  return request;
}

} // namespace kiln::eager
