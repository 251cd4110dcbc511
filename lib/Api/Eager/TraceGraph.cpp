#include "lib/Api/Eager/TraceGraph.h"

#include "lib/Model/Formats/TensorProto.h"

namespace kiln::eager {

using model::attr;

Argument Argument::at(const Trace &trace, Port port) {
  const Step &step = trace.steps[port.step];
  if (const Resource *resource =
          step.captured ? resourceOf(*step.captured) : nullptr;
      resource && resource->variable) {
    std::optional<Shape> sizes =
        formats::toShape(resource->creator.attr().at("shape").shape());
    return {proto::DT_RESOURCE,
            sizes ? PartialShape(*sizes) : PartialShape::unknownRank(),
            formats::toProto(resource->dtype)};
  }
  return {step.type(port.index), step.shapes.empty()
                                     ? PartialShape::unknownRank()
                                     : step.shapes[port.index]};
}

std::string TraceWriter::addHandle(const Output &handle) {
  const Resource &resource = *resourceOf(handle);
  auto [known, isNew] = resourceNodes.try_emplace(resource.identity());
  if (!isNew)
    return known->second;
  proto::NodeDef node = resource.creator;
  std::string name = node.name();
  if (purpose == Purpose::Run)
    node.set_device(handle.device());
  if (purpose == Purpose::Export) {
    name = model::asNodeName(handle.operation().name());
    if (!resource.variable)
      throw Error(Code::Unimplemented, "the function uses '" + name + "' (" +
                                           node.op() +
                                           "), whose contents cannot be saved");
    name = writer.claim(name);
    attr(node, "shared_name").set_s(name);
    attr(node, "container").set_s("");
    node.mutable_attr()->erase(kOwnedAttr);
    variables.emplace_back(name, handle);
  }
  writer.body().add(std::move(node), name);
  return known->second = name;
}

std::string TraceWriter::addConstant(Body &body, const std::string &name,
                                     const Tensor &value) {
  return body
      .add(formats::constantNode("", formats::toProto(value)),
           writer.claim(name))
      .front();
}

TraceWriter::Results
TraceWriter::addSteps(const Trace &trace, llvm::ArrayRef<std::string> arguments,
                      const std::string &scope, Body &body,
                      const llvm::DenseMap<TensorId, std::string> &bound) {
  static std::atomic<uint64_t> randomNodes = 0;
  std::vector<Tensors> outputs;
  for (auto [step, isLive] : llvm::zip(
           trace.steps, trace.liveSteps(trace.results, /*effects=*/true))) {
    outputs.emplace_back();
    if (!isLive)
      continue;
    if (!step.isOp()) {
      outputs.back() = {
          step.argument ? arguments[*step.argument]
          : !resourceOf(*step.captured)
              ? addConstant(body, scope + step.name, step.captured->tensor())
          : bound.empty() ? addHandle(*step.captured)
                          : bound.at(idOf(*step.captured))};
      continue;
    }
    // A session keeps a stream of random numbers under its node's name.
    bool hasStream = purpose == Purpose::Run && step.kind->is(tf::Fact::Random);
    std::string name =
        writer.claim(scope + step.name +
                     (hasStream ? "." + std::to_string(randomNodes++) : ""));
    Tensors inputs;
    for (Port input : step.inputs)
      inputs.push_back(outputs[input.step][input.index]);
    if (!step.bodies.empty()) {
      outputs.back() = step.isLoop()
                           ? addLoop(trace, step, name, inputs, body)
                           : addBranch(trace, step, name, inputs, body);
      continue;
    }
    if (step.gradient)
      inputs.truncate(step.shapes.size());
    proto::NodeDef node = step.kind->node;
    node.set_device(step.device);
    outputs.back() = body.add(std::move(node), name, inputs, step.kind->effect);
  }
  Results results;
  results.reserve(trace.results.size());
  for (auto [step, index] : trace.results)
    results.push_back({outputs[step][index], trace.steps[step].type(index)});
  return results;
}

/// TensorFlow reads the arguments' shapes when it loads a function.
std::string TraceWriter::addFunction(
    const std::string &wanted, const Trace &body,
    llvm::ArrayRef<Argument> arguments,
    llvm::function_ref<Results(Body &, const Tensors &)> fill) {
  std::string name = writer.claim(wanted);
  writer.addFunction(
      name, llvm::map_to_vector(arguments, std::mem_fn(&Argument::type)),
      body.effect() != Effect::None, fill);
  if (purpose == Purpose::Run)
    return name;
  proto::FunctionDef &function =
      *graph().mutable_library()->mutable_function()->rbegin();
  auto &shapes = *(*function.mutable_attr())["_input_shapes"].mutable_list();
  for (auto [argument, declared] : llvm::zip(
           arguments, *function.mutable_signature()->mutable_input_arg())) {
    proto::TensorShapeProto shape = formats::toProto(argument.shape.sizes());
    *shapes.add_shape() = argument.held ? proto::TensorShapeProto() : shape;
    if (argument.held) {
      auto &held = *declared.add_handle_data();
      held.set_dtype(argument.held);
      *held.mutable_shape() = shape;
    }
  }
  return name;
}

TraceWriter::Added TraceWriter::addToLibrary(const Trace &trace,
                                             const std::string &name) {
  std::vector<Argument> arguments, handles;
  Added added;
  llvm::DenseSet<TensorId> seen;
  for (auto [number, step] : llvm::enumerate(trace.steps)) {
    if (step.argument)
      arguments.push_back(Argument::at(trace, {static_cast<int>(number), 0}));
    if (step.captured && resourceOf(*step.captured) &&
        seen.insert(idOf(*step.captured)).second) {
      added.resources.push_back(*step.captured);
      handles.push_back(Argument::at(trace, {static_cast<int>(number), 0}));
    }
  }
  llvm::append_range(arguments, handles);
  added.name = addFunction(
      name, trace, arguments, [&](Body &nodes, const Tensors &names) {
        llvm::DenseMap<TensorId, std::string> bound;
        for (auto [handle, own] :
             llvm::zip(added.resources,
                       llvm::ArrayRef(names).take_back(handles.size())))
          bound[idOf(handle)] = own;
        return addSteps(trace, names, "", nodes, bound);
      });
  return added;
}

model::Request TraceWriter::addEntry(
    const Trace &trace, const std::vector<TensorSpec> &inputs,
    const std::string &scope,
    llvm::function_ref<Results(llvm::ArrayRef<std::string>, Body &)> compute) {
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
                 compute(model::namesOf(request.feeds), body)))
    *attr(body.addOutput(name, result), "_output_shapes")
         .mutable_list()
         ->add_shape() =
        formats::toProto(trace.steps[port.step].shapes[port.index].sizes());
  if (!body.lastEffect().empty())
    request.targets.push_back(body.lastEffect());
  return request;
}

model::Request TraceWriter::add(const Trace &trace,
                                const std::vector<TensorSpec> &inputs,
                                const std::string &scope) {
  return addEntry(trace, inputs, scope,
                  [&](llvm::ArrayRef<std::string> fed, Body &body) {
                    return addSteps(trace, fed, scope, body);
                  });
}

model::Request TraceWriter::addCall(const Trace &trace, const Added &function,
                                    const std::vector<TensorSpec> &inputs,
                                    const std::string &scope) {
  return addEntry(
      trace, inputs, scope, [&](llvm::ArrayRef<std::string> fed, Body &body) {
        proto::NodeDef node;
        node.set_op("StatefulPartitionedCall");
        attr(node, "f").mutable_func()->set_name(function.name);
        Tensors operands(fed);
        auto &given = *attr(node, "Tin").mutable_list();
        for (const TensorSpec &input : inputs)
          given.add_type(formats::toProto(*input.dtype));
        for (const Output &handle : function.resources) {
          operands.push_back(addHandle(handle));
          given.add_type(proto::DT_RESOURCE);
        }
        Results results;
        for (auto [step, index] : trace.results) {
          results.push_back({"", trace.steps[step].type(index)});
          attr(node, "Tout").mutable_list()->add_type(results.back().type);
        }
        for (auto [result, tensor] : llvm::zip(
                 results, body.add(std::move(node),
                                   writer.claim(scope + "call"), operands)))
          result.tensor = tensor;
        return results;
      });
}

} // namespace kiln::eager
