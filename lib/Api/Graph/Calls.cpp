#include "lib/Api/Graph/Calls.h"

#include "lib/Api/Eager/Lift.h"
#include "lib/Api/Eager/ThreadState.h"
#include "lib/Api/Eager/TraceGraph.h"
#include "lib/Api/Graph/NodeAttributes.h"
#include "lib/Api/Graph/State.h"

namespace kiln::graph {

using namespace eager;

Calls::Calls(State &graph)
    : graph(graph),
      session(
          EagerSession::options()
              .resourceCleanupStrategy(ResourceCleanupStrategy::OnSafePoints)
              .config({.threads = 1, .device = DeviceChoice::Cpu})
              .build()) {}

Output Calls::mirrorOf(const Output &handle) {
  for (const auto &[own, mirror] : mirrors)
    if (own.is(handle))
      return mirror;
  proto::NodeDef node = graph.definitionOf(handle.operation());
  OperationBuilder builder = session.opBuilder(node.op(), node.name());
  for (auto &[name, value] : attributesOf(node))
    if (name != "shared_name")
      builder.setAttr(name, std::move(value));
  RecorderScope eagerly(nullptr);
  return mirrors.emplace_back(handle, builder.build().output(0)).second;
}

std::shared_ptr<Calls::Call>
Calls::trace(const std::string &name, const std::function<Outputs()> &body) {
  std::lock_guard lock(mutex);
  Trace::Outside outside{
      &graph, {}, [&](const Output &handle) { return mirrorOf(handle); }};
  std::shared_ptr<Trace> function = Trace::ofFunction(
      Context::of(session), {}, [&](const Outputs &) { return body(); },
      &outside);
  Gate::Pass pass(function->context->gate);
  auto call = std::make_shared<Call>(std::move(outside.arguments));
  call->hasEffects = function->effect() == Effect::Other;
  auto ownOf = [&](const Output &mirror) {
    auto found = llvm::find_if(mirrors, [&](const auto &pair) {
      return idOf(pair.second) == idOf(mirror);
    });
    if (found == mirrors.end())
      throw Error(Code::InvalidArgument,
                  "'" + mirror.name() +
                      "' must be created outside a branch or a loop");
    return found->first;
  };

  Outputs sources;
  for (auto [number, step] : llvm::enumerate(function->steps))
    if (step.argument || (step.captured && resourceOf(*step.captured))) {
      sources.push_back(function->tensorAt({static_cast<int>(number), 0}));
      call->sources.push_back(step.argument ? call->arguments[*step.argument]
                                            : ownOf(*step.captured));
    }
  size_t numResults = function->results.size();
  try {
    call->adjoint.emplace(function, sources);
  } catch (const Error &error) {
    call->error = error;
  }

  TraceWriter writer(TraceWriter::Purpose::Export);
  proto::FunctionDefLibrary present = graph.functions();
  for (const proto::FunctionDef &known : present.function())
    writer.reserve(known.signature().name());
  TraceWriter::Added added = writer.addToLibrary(*function, "traced_function");
  graph.add(std::move(writer.graph()), {});
  Outputs inputs = call->arguments;
  llvm::append_range(inputs, llvm::map_range(added.resources, ownOf));
  std::vector<DType> dtypes;
  for (Port result : function->results) {
    std::optional<DType> dtype = function->tensorAt(result).dtype();
    if (!dtype)
      throw Error(Code::Unimplemented,
                  "a list cannot leave a branch or a loop in a graph");
    dtypes.push_back(*dtype);
  }
  Operation op = graph.opBuilder("StatefulPartitionedCall", name)
                     .addInputList(inputs)
                     .setAttr("f", FunctionName{added.name})
                     .setAttr("Tout", dtypes)
                     .build();
  call->outputs = outputsOf(op);
  call->numResults = numResults;
  return byNode[op.name()] = call;
}

Outputs Calls::add(const std::string &name,
                   const std::function<Outputs()> &body) {
  std::shared_ptr<Call> call = trace(name, body);
  return {call->outputs.begin(),
          call->outputs.begin() + static_cast<ptrdiff_t>(call->numResults)};
}

SlicedGradients Calls::gradients(const Call &call, const Gradients &upstream) {
  if (call.error)
    throw Error(*call.error);
  if (llvm::any_of(llvm::drop_begin(upstream,
                                    std::min(call.numResults, upstream.size())),
                   std::mem_fn(&std::optional<Output>::has_value)))
    throw Error(
        Code::Unimplemented,
        "a graph's branch or loop has no second derivative; use a function");
  const Reverse &reverse = call.adjoint->reverse;
  Outputs given =
      call.adjoint->argumentsOfReverse(call.arguments, call.outputs, upstream);
  if (flatten(reverse.recorded).empty())
    return reverse.recorded;
  return unflatten(reverse.recorded, add("gradient", [&] {
                     return flatten(reverse.apply(given));
                   }));
}

std::pair<Outputs, BackwardFunction> Calls::backwardOf(const Operation &op) {
  std::lock_guard lock(mutex);
  if (auto found = byNode.find(op.name()); found != byNode.end())
    return {
        found->second->sources,
        [this, call = found->second](auto, const Gradients &upstream, auto &) {
          return gradients(*call, upstream);
        }};
  Outputs inputs = graph.inputsOf(op);
  return {
      inputs, [this, op, inputs](auto, const Gradients &upstream, auto &) {
        proto::FunctionDefLibrary functions = graph.functions();
        model::Library library(functions);
        Gradients seeds;
        std::shared_ptr<Call> again = trace(op.name() + "/again", [&] {
          Outputs results;
          for (auto [result, seed] : llvm::zip(
                   Lifter(graph, library).apply(graph.definitionOf(op), inputs),
                   upstream))
            if (seed) {
              results.push_back(result);
              seeds.push_back(seed);
            }
          return results;
        });
        if (again->hasEffects)
          throw Error(
              Code::Unimplemented,
              "'" + op.name() +
                  "' was imported, and has effects, so it has no gradient");
        SlicedGradients found(inputs.size());
        for (auto [source, gradient] :
             llvm::zip(again->sources, gradients(*again, seeds)))
          found[llvm::find_if(inputs,
                              [&](const Output &x) { return x.is(source); }) -
                inputs.begin()] = gradient;
        return found;
      }};
}

Outputs addCall(const Output &anchor, const std::string &name,
                const std::function<Outputs()> &body) {
  return State::of(anchor).calls().add(name, body);
}

} // namespace kiln::graph
