#include "kiln/Saver.h"

#include "kiln/ObjectGraph.h"
#include "lib/Api/Graph/GraphFormat.h"
#include "lib/Api/Graph/MetaGraph.h"
#include "lib/Api/Graph/State.h"
#include "lib/Api/Session/SavedTables.h"
#include "lib/Model/Formats/CheckpointPath.h"
#include "lib/Model/Formats/CheckpointState.h"
#include "lib/Model/Formats/Folder.h"
#include "lib/Model/Freeze/Freeze.h"
#include "lib/Model/Graph/Restore.h"

#include <deque>
#include <filesystem>

namespace kiln {
namespace fs = std::filesystem;
namespace {

bool holdsState(const Operation &op) {
  return graph::isMutableTable(op.type()) ||
         llvm::is_contained({"VarHandleOp", "VariableV2", "Variable"},
                            op.type());
}

/// What a saver covers of a graph, as one session has it.
struct Covered {
  Covered(const graph::State &graph, SaverOptions options,
          const std::shared_ptr<runtime::ResourceManager> &resources,
          const std::string &checkpoint = "")
      : resources(resources) {
    session::TableNodes nodes;
    for (const auto &[key, handle] : std::exchange(options.variables, {}))
      if (graph::isMutableTable(handle.operation().type()))
        nodes.emplace(key, handle.operation().name());
      else
        options.variables.emplace(key, handle);
    model = model::loadGraphModel(
        {.path = "graph",
         .content = graph::withSaver(graph.snapshot(), options)},
        {.checkpoint = checkpoint});
    hasVariables = !options.variables.empty();
    tables.emplace(model->nodes(), std::move(nodes), resources);
  }

  std::vector<formats::CheckpointEntry> snapshot() const {
    std::vector<formats::CheckpointEntry> entries = tables->snapshot();
    if (hasVariables)
      llvm::append_range(entries, model->snapshot(*resources));
    return entries;
  }

  std::shared_ptr<runtime::ResourceManager> resources;
  /// The graph as it would be loaded from a file, which decides how variables
  /// and checkpoint keys pair up. Its saver has no tables.
  std::unique_ptr<model::GraphModel> model;
  bool hasVariables;
  std::optional<session::SavedTables> tables;
};

/// Adds the tables of `graph` that `options` lacks, and such of its variables
/// as have values.
void addLateState(SaverOptions &options, const graph::State &graph,
                  runtime::ResourceManager &resources) {
  proto::GraphDef definition = graph.snapshot();
  auto hasValue = [&](const proto::NodeDef &node) {
    auto variable = resources.variable(model::describeVariable(node).spec.name);
    std::unique_lock lock = variable->lock();
    return variable->hasValue();
  };
  for (auto [op, node] : llvm::zip(graph.operations(), definition.node()))
    if (holdsState(op) && (!model::isVariable(node) || hasValue(node)))
      options.variables.emplace(op.name(), op.output(0));
}

/// A frozen graph has no place for a table's entries, but for an initialiser.
void refuseFilledTables(const proto::GraphDef &frozen, const Covered &covered) {
  session::TableNodes tables;
  for (const proto::NodeDef &node : frozen.node()) {
    if (node.name() == "init_all_tables")
      return;
    if (graph::isMutableTable(node.op()))
      tables.emplace(node.name(), node.name());
  }
  for (const auto &table : tables)
    if (session::SavedTables(covered.model->nodes(), {table}, covered.resources)
            .snapshot()[0]
            .values.size())
      throw Error(Code::Unimplemented,
                  "freezing would lose the entries of table '" + table.first +
                      "'; write a SavedModel instead");
}

} // namespace

/// The checkpoints that a saver has written, which are all that it may delete.
class Saver::History {
public:
  explicit History(const SaverOptions &options)
      : maxToKeep(options.maxToKeep), interval(options.keepEvery),
        nextToKeep(Clock::now() + interval) {}

  void record(const std::string &prefix) {
    // One spelling, which also holds if the working folder changes.
    fs::path folder = fs::canonical(formats::folderOf(prefix));
    std::string latest = folder / fs::path(prefix).filename();
    std::lock_guard lock(mutex);
    std::erase_if(written, [&](const Written &old) {
      return !maxToKeep || old.prefix == latest;
    });
    written.push_back({latest, Clock::now()});
    std::optional<Written> oldest;
    if (maxToKeep && std::ssize(written) > maxToKeep) {
      oldest = std::move(written.front());
      written.pop_front();
    }

    CheckpointState state{.latest = latest};
    for (const Written &each : written)
      state.all.push_back({each.prefix});
    formats::writeState(folder, state);
    if (oldest && oldest->time > nextToKeep) {
      nextToKeep += interval;
    } else if (oldest) {
      formats::removeCheckpoint(oldest->prefix);
      std::error_code ignored;
      fs::remove(formats::metaGraphPath(oldest->prefix), ignored);
    }
  }

private:
  using Clock = std::chrono::system_clock;
  using Time = std::chrono::time_point<Clock, std::chrono::duration<double>>;
  struct Written {
    std::string prefix;
    Time time;
  };

  const int maxToKeep;
  const Time::duration interval;
  std::mutex mutex;
  Time nextToKeep;
  std::deque<Written> written;
};

Saver::Saver(const Graph &graph, SaverOptions given)
    : graph(graph.state), options(std::move(given)),
      coversAll(options.variables.empty()),
      history(std::make_shared<History>(options)) {
  if (options.maxToKeep < 0)
    throw Error(Code::InvalidArgument, "maxToKeep is negative");
  for (const auto &[key, variable] : options.variables) {
    this->graph->checkOwner(variable.operation());
    if (!holdsState(variable.operation()))
      throw Error(Code::InvalidArgument,
                  "'" + variable.name() +
                      "' is not a variable or a mutable table");
  }
  if (coversAll)
    for (const Operation &op : graph.operations())
      if (holdsState(op))
        options.variables.emplace(op.name(), op.output(0));
}

std::string Saver::save(const Session &session, const std::string &prefix,
                        std::optional<int64_t> step) const {
  if (options.variables.empty())
    throw Error(Code::InvalidArgument, "there are no variables to save");
  std::string path = step ? prefix + "-" + std::to_string(*step) : prefix;
  formats::writeCheckpoint(
      path, Covered(*graph, options, session.resources()).snapshot());
  exportMetaGraph(formats::metaGraphPath(path));
  history->record(path);
  return path;
}

void Saver::restore(Session &session, const std::string &path) const {
  if (path.empty())
    throw Error(Code::InvalidArgument, "the checkpoint's path is empty");
  std::string prefix = formats::findCheckpointPrefix(path);
  Covered covered(*graph, options, session.resources(), prefix);
  // TensorFlow saves only the tables that its own classes have made.
  std::vector<formats::CheckpointEntry> entries = covered.tables->read(
      formats::Checkpoint(prefix), coversAll && covered.hasVariables);
  if (covered.hasVariables)
    covered.model->restore(*covered.resources);
  covered.tables->restore(entries);
}

void Saver::exportMetaGraph(const std::string &path, GraphFormat format) const {
  proto::MetaGraphDef meta = graph::withSaver(graph->snapshot(), options);
  graph::addCollections(meta, graph->collections());
  formats::writeProto(path, meta, graph::encodingOf(format));
}

void Saver::exportSavedModel(const Session &session, const std::string &folder,
                             const SavedModelOptions &interface) const {
  for (const auto &[key, signature] : interface.signatures)
    for (const auto *side : {&signature.inputs, &signature.outputs})
      for (const auto &[alias, tensor] : *side)
        graph->checkOwner(tensor.operation());
  if (interface.initOp)
    graph->checkOwner(*interface.initOp);

  SaverOptions saved = options;
  if (coversAll)
    addLateState(saved, *graph, *session.resources());
  proto::MetaGraphDef meta = graph::withSaver(graph->snapshot(), saved);
  graph::addCollections(meta, graph->collections());
  graph::describeInterface(meta, interface);
  std::vector<formats::CheckpointEntry> entries =
      Covered(*graph, saved, session.resources()).snapshot();
  if (interface.objectGraph)
    entries.push_back({kObjectGraphKey, *interface.objectGraph});
  formats::writeSavedModel(folder, std::move(meta), entries);
}

void Saver::exportFrozenGraph(const Session &session, const std::string &path,
                              const std::vector<Output> &outputs,
                              GraphFormat format) const {
  if (outputs.empty())
    throw Error(Code::InvalidArgument, "a frozen graph needs an output");
  std::vector<std::string> names;
  for (const Output &output : outputs) {
    graph->checkOwner(output.operation());
    names.push_back(output.name());
  }
  Covered covered(*graph, options, session.resources());
  freeze::FrozenGraph frozen =
      freeze::freeze(*covered.model, names, covered.resources.get());
  refuseFilledTables(frozen.graph, covered);
  formats::writeProto(path, frozen.graph, graph::encodingOf(format));
}

} // namespace kiln
