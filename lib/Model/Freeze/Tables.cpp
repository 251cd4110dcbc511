#include "lib/Model/Freeze/Tables.h"

#include "lib/Model/Freeze/Effects.h"
#include "lib/Model/Freeze/NodeEdits.h"

using namespace llvm;

namespace kiln::freeze {
using namespace model;
namespace {

using Names = std::set<std::string>;

std::optional<std::string> initOpOf(const GraphModel &model) {
  return model.metaGraph() ? findInitOp(*model.metaGraph()) : std::nullopt;
}

/// A node that changes tables.
struct Writer {
  int node;
  /// Those that it may change.
  Names tables;
  /// Whether the entries come from a checkpoint.
  bool restores;
  bool edits;
};

class TableFinder {
public:
  explicit TableFinder(const GraphModel &model)
      : model(model), graph(model.nodes()), effects(graph.library()) {}

  SmallVector<Port> run(ArrayRef<Port> outputs) {
    noteNeeded(outputs);
    if (used.empty())
      return {};
    std::vector<Writer> declared =
        findWriters(declaredTableInitializers(model));
    std::vector<Writer> others = findWriters(otherWriters());
    // An initialiser may itself use a table.
    for (size_t known = 0; known < used.size();) {
      known = used.size();
      keep(declared);
      // An init op says all that there is to run.
      if (!initOpOf(model))
        keep(to_vector(make_filter_range(others, [&](const Writer &writer) {
          return !writer.restores && !writer.edits &&
                 !needed.contains(writer.node) && !isFilled(writer);
        })));
      noteNeeded(initializers);
    }
    for (const Writer &writer : others)
      expectNotLost(writer);
    return initializers;
  }

private:
  bool isUsed(const Writer &writer) const {
    return any_of(writer.tables,
                  [&](const std::string &name) { return used.contains(name); });
  }

  bool isFilled(const Writer &writer) const {
    return all_of(writer.tables, [&](const std::string &name) {
      return filled.contains(name) || !used.contains(name);
    });
  }

  void keep(ArrayRef<Writer> writers) {
    for (const Writer &writer : writers)
      if (isUsed(writer) && kept.insert(writer.node).second) {
        initializers.push_back({writer.node, Port::kControl});
        filled.insert(writer.tables.begin(), writer.tables.end());
      }
  }

  void noteNeeded(ArrayRef<Port> roots) {
    for (const Schedule::Step &step : graph.schedule(roots).steps) {
      needed.insert(step.node);
      Effects own = effects.of(graph.node(step.node));
      used.merge(own.tables);
      if (own.namesMutableTable && model.weights().needsSaverOps())
        throw Error(
            Code::Unimplemented,
            describe(graph.node(step.node)) +
                ": a table that is kept in the checkpoint cannot be frozen");
    }
  }

  SmallVector<Port> otherWriters() {
    SmallVector<Port> ports;
    for (int number = 0; number < graph.size(); ++number)
      if (!needed.contains(number) &&
          effects.of(graph.node(number)).changesTable())
        ports.push_back({number, Port::kControl});
    return ports;
  }

  /// Whether the node's outputs may be handles that it was given or names.
  bool passesHandles(int number) const {
    const proto::NodeDef &node = graph.node(number);
    return tf::is(node.op(), tf::Fact::NewTable) ||
           forwardsVariable(node, /*isResource=*/true) ||
           is_contained(graph.outputTypes(number).value_or(DataTypes()),
                        proto::DT_RESOURCE);
  }

  /// Those among `roots` and the nodes that they need.
  std::vector<Writer> findWriters(ArrayRef<Port> roots) {
    std::vector<Writer> writers;
    std::vector<Names> handles(graph.size());
    std::vector<bool> isRestored(graph.size());
    for (const Schedule::Step &step : graph.schedule(roots).steps) {
      Effects own = effects.of(graph.node(step.node));
      for (Port input : step.inputs) {
        own.tables.insert(handles[input.node].begin(),
                          handles[input.node].end());
        own.readsCheckpoint |= isRestored[input.node];
      }
      isRestored[step.node] = own.readsCheckpoint;
      if (own.changesTable())
        writers.push_back(
            {step.node, own.tables, own.readsCheckpoint, own.editsTable});
      if (!own.tables.empty() && passesHandles(step.node))
        handles[step.node] = std::move(own.tables);
    }
    return writers;
  }

  void expectNotLost(const Writer &writer) const {
    if (needed.contains(writer.node) || !isUsed(writer))
      return;
    std::string node = describe(graph.node(writer.node));
    if (writer.restores && !isFilled(writer))
      throw Error(Code::Unimplemented,
                  node + ": it restores a table from a checkpoint, which "
                         "cannot be frozen");
    if (!writer.restores && writer.edits && !initOpOf(model))
      throw Error(Code::FailedPrecondition,
                  node +
                      ": it changes a table that the outputs use, and would "
                      "be lost; make it an input of a node named '" +
                      kTableInitializer + "'");
  }

  const GraphModel &model;
  const Graph &graph;
  EffectFinder effects;
  /// The nodes that the frozen graph will have, and those of them that
  /// `initializers` lists.
  std::set<int> needed, kept;
  Names used, filled;
  SmallVector<Port> initializers;
};

} // namespace

SmallVector<Port> declaredTableInitializers(const GraphModel &model) {
  const Graph &graph = model.nodes();
  if (std::optional<std::string> init = initOpOf(model))
    return {graph.get(*init)};
  SmallVector<Port> ports;
  if (const proto::MetaGraphDef *meta = model.metaGraph())
    for (const std::string &name : namesIn(*meta, "table_initializer"))
      ports.push_back(graph.get(name));
  if (std::optional<Port> named = graph.find(kTableInitializer))
    ports.push_back(*named);
  return ports;
}

SmallVector<Port> findTableInitializers(const GraphModel &model,
                                        ArrayRef<Port> outputs) {
  return TableFinder(model).run(outputs);
}

} // namespace kiln::freeze
