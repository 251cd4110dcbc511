#include "lib/Model/Graph/Pruning.h"

#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Graph/UnsupportedOps.h"

#include <set>

using namespace llvm;

namespace kiln::model {
namespace {

Error locate(const proto::FunctionDef &function, const Error &error) {
  return formats::locate("function '" + function.signature().name() + "'",
                         error);
}

bool hasEffects(const proto::NodeDef &node, const Graph &graph) {
  if (const proto::FunctionDef *callee = graph.library().find(node.op()))
    return callee->signature().is_stateful();
  if (const tf::OpDef *def = tf::findOpDef(node.op()))
    return !def->isPure;
  // Where a function lists its effects, an unknown op that has one is listed.
  const proto::FunctionDef &function = *graph.function();
  return function.signature().is_stateful() && function.control_ret().empty();
}

SmallVector<Port> resultsOf(const Graph &graph) {
  const proto::FunctionDef &function = *graph.function();
  SmallVector<Port> results;
  for (const proto::OpDef::ArgDef &output : function.signature().output_arg()) {
    auto found = function.ret().find(output.name());
    if (found == function.ret().end() || found->second.starts_with('^'))
      throw Error(Code::InvalidArgument,
                  "it returns nothing for '" + output.name() + "'");
    results.push_back(graph.get(found->second));
  }
  return results;
}

void refuseCycle(const Body &body) {
  if (body.schedule.cycle)
    throw Error(Code::InvalidArgument,
                describe(body.graph.node(*body.schedule.cycle)) +
                    ": it depends on itself, through a cycle in the graph");
}

} // namespace

SmallVector<Port> effectsOf(const Graph &graph) {
  std::set<Port> effects;
  for (const auto &entry : graph.function()->control_ret())
    effects.insert(graph.get("^" + entry.second));
  for (int number = 0; number < graph.size(); ++number)
    if (hasEffects(graph.node(number), graph))
      effects.insert({number, Port::kControl});
  return to_vector_of<Port>(effects);
}

void Body::within(function_ref<void()> action) const {
  try {
    action();
  } catch (const Error &error) {
    if (!graph.function())
      throw;
    throw locate(*graph.function(), error);
  }
}

PrunedGraph::PrunedGraph(const Graph &graph, ArrayRef<Port> feeds,
                         ArrayRef<Port> fetches, ArrayRef<Port> targets) {
  std::set<Port> given(feeds.begin(), feeds.end());
  // Other nodes still run for a control edge when their output is fed.
  for (Port feed : feeds)
    if (graph.node(feed.node).op() == "Placeholder")
      given.insert({feed.node, Port::kControl});
  SmallVector<Port> roots(fetches);
  append_range(roots, targets);
  bodies.push_back(
      {graph,
       graph.schedule(roots, [&](Port port) { return given.contains(port); }),
       SmallVector<Port>(fetches)});
  for (size_t i = 0; i < bodies.size(); ++i)
    addCallees(bodies[i]);

  UnsupportedOps unsupported;
  for (const Body &body : bodies)
    for (const Schedule::Step &step : body.schedule.steps)
      unsupported.check(body.graph.node(step.node), graph.library());
  unsupported.refuseAny();
  for (const Body &body : bodies)
    body.within([&] { refuseCycle(body); });
}

void PrunedGraph::addCallees(const Body &caller) {
  const Library &library = caller.graph.library();
  SmallVector<const proto::FunctionDef *> callees;
  auto collect = [&](const proto::NodeDef &node) {
    if (const proto::FunctionDef *callee = library.find(node.op()))
      callees.push_back(callee);
    else if (const tf::OpDef *def = tf::findOpDef(node.op()))
      for (const tf::AttrDef &attr : def->attrs)
        for (StringRef name : functionsIn(node, attr))
          callees.push_back(&library.get(name));
  };
  caller.within([&] {
    for (const Schedule::Step &step : caller.schedule.steps) {
      const proto::NodeDef &node = caller.graph.node(step.node);
      atNode(node, [&] { collect(node); });
    }
  });
  for (const proto::FunctionDef *callee : callees)
    if (reached.insert(callee).second)
      addFunction(*callee);
}

void PrunedGraph::addFunction(const proto::FunctionDef &function) {
  try {
    const Graph &graph =
        functionGraphs.emplace_back(function, main().graph.library());
    SmallVector<Port> results = resultsOf(graph);
    SmallVector<Port> roots = effectsOf(graph);
    append_range(roots, results);
    bodies.push_back({graph, graph.schedule(roots), std::move(results)});
  } catch (const Error &error) {
    throw locate(function, error);
  }
}

} // namespace kiln::model
