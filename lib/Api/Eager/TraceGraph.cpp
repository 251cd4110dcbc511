#include "lib/Api/Eager/TraceGraph.h"

#include "lib/Model/Formats/TensorProto.h"

namespace kiln::eager {
namespace {

using model::GraphWriter;

proto::AttrValue &attr(proto::NodeDef &node, const char *name) {
  return (*node.mutable_attr())[name];
}

} // namespace

std::string TraceWriter::addCapture(const Step &step,
                                    const std::string &scope) {
  const Resource *resource = resourceOf(*step.captured);
  if (!resource)
    return writer.addConstant(scope + step.name, step.captured->tensor());
  auto [known, isNew] = resourceNodes.try_emplace(resource->identity());
  if (!isNew)
    return known->second;
  proto::NodeDef node = resource->creator;
  std::string name = node.name();
  if (purpose == Purpose::Run)
    node.set_device(step.captured->device());
  if (purpose == Purpose::Export) {
    if (!resource->variable)
      throw Error(Code::Unimplemented, "the function uses '" + step.name +
                                           "' (" + node.op() +
                                           "), whose contents cannot be saved");
    name = writer.claim(step.name);
    attr(node, "shared_name").set_s(name);
    attr(node, "container").set_s("");
    variables.emplace_back(name, *step.captured);
  }
  writer.body().add(std::move(node), name);
  return known->second = name;
}

std::string TraceWriter::addVariable(const Output &handle) {
  return addCapture({.name = model::asNodeName(handle.operation().name()),
                     .captured = handle},
                    "");
}

std::vector<GraphWriter::Result>
TraceWriter::addSteps(const Trace &trace, llvm::ArrayRef<std::string> arguments,
                      const std::string &scope, Body &body) {
  static std::atomic<uint64_t> randomNodes = 0;
  std::vector<GraphWriter::Tensors> outputs;
  for (auto [step, isLive] : llvm::zip(
           trace.steps, trace.liveSteps(trace.results, /*effects=*/true))) {
    outputs.emplace_back();
    if (!isLive)
      continue;
    if (!step.isOp()) {
      outputs.back() = {step.argument ? arguments[*step.argument]
                                      : addCapture(step, scope)};
      continue;
    }
    // A session keeps a stream of random numbers under its node's name.
    bool hasStream = purpose == Purpose::Run && step.kind->is(tf::Fact::Random);
    std::string name =
        writer.claim(scope + step.name +
                     (hasStream ? "." + std::to_string(randomNodes++) : ""));
    proto::NodeDef node = step.kind->node;
    node.set_device(step.device);
    addBodies(trace, step, node);
    GraphWriter::Tensors inputs;
    for (Port input : step.inputs)
      inputs.push_back(outputs[input.step][input.index]);
    outputs.back() = body.add(std::move(node), name, inputs, step.kind->effect);
  }
  std::vector<GraphWriter::Result> results;
  results.reserve(trace.results.size());
  for (auto [step, index] : trace.results)
    results.push_back({outputs[step][index], trace.steps[step].type(index)});
  return results;
}

void TraceWriter::addBodies(const Trace &trace, const Step &step,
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

std::string TraceWriter::addFunction(const Trace &body, const std::string &role,
                                     llvm::ArrayRef<proto::DataType> types) {
  std::string name = writer.claim("traced_" + role);
  writer.addFunction(name, types, body.effect() != Effect::None,
                     [&](Body &nodes, const GraphWriter::Tensors &arguments) {
                       std::vector<GraphWriter::Result> results =
                           addSteps(body, arguments, "", nodes);
                       // A loop hands on what it has captured.
                       for (size_t i = results.size();
                            role == "body" && i < types.size(); ++i)
                         results.push_back({arguments[i], types[i]});
                       return results;
                     });
  return name;
}

model::Request TraceWriter::add(const Trace &trace,
                                const std::vector<TensorSpec> &inputs,
                                const std::string &scope) {
  model::Request request{inputs};
  for (auto [feed, step] : llvm::zip(request.feeds, trace.steps))
    feed.name =
        writer.addPlaceholder(scope + step.name, step.type(), feed.shape);
  for (size_t i = 0; i < trace.results.size(); ++i)
    request.fetches.push_back(
        writer.claim(scope + "output_" + std::to_string(i)));
  Body body = writer.body();
  for (auto [name, port, result] :
       llvm::zip(request.fetches, trace.results,
                 addSteps(trace, model::namesOf(request.feeds), scope, body)))
    *attr(body.addOutput(name, result), "_output_shapes")
         .mutable_list()
         ->add_shape() =
        formats::toProto(trace.steps[port.step].shapes[port.index].sizes());
  if (!body.lastEffect().empty())
    request.targets.push_back(body.lastEffect());
  return request;
}

} // namespace kiln::eager
