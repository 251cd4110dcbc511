#include "lib/Model/Graph/Weights.h"

#include "lib/Model/Formats/CheckpointPath.h"
#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/RawTensor.h"
#include "lib/Model/Formats/Spool.h"
#include "lib/Model/Graph/Names.h"
#include "runtime/Gpu/Gpu.h"

#include <set>

namespace kiln::model {
namespace {

constexpr const char *kObjectGraphKey = "_CHECKPOINTABLE_OBJECT_GRAPH";

std::string ownCheckpoint(const formats::ModelFile &file) {
  if (!std::holds_alternative<proto::SavedModel>(file.content) ||
      file.folder.empty())
    return file.checkpoint;
  std::string prefix = file.folder + "/variables/variables";
  return formats::checkpointFiles(prefix).empty() ? "" : prefix;
}

bool suits(const Tensor &value, const TensorSpec &declared) {
  auto fits = [](int64_t size, int64_t wanted) {
    return wanted < 0 || size == wanted;
  };
  return value.dtype() == declared.dtype &&
         (!declared.shape ||
          std::ranges::equal(value.shape(), *declared.shape, fits));
}

/// For a Keras 3 layer in a `tf.Module`, TensorFlow 2 writes a saver of copies
/// of the variables that the signatures use. Each copy starts as its original.
void preferOriginals(const Graph &graph, std::vector<SavedVariable> &saved) {
  llvm::StringMap<SavedVariable *> byName;
  for (SavedVariable &variable : saved)
    byName[variable.spec.name] = &variable;
  auto inputOf = [&](const proto::NodeDef &node, int number,
                     llvm::StringRef op) {
    std::optional<Port> port = number < node.input_size()
                                   ? graph.find(node.input(number))
                                   : std::nullopt;
    return port && graph.node(port->node).op() == op ? &graph.node(port->node)
                                                     : nullptr;
  };
  for (int number = 0; number < graph.size(); ++number) {
    const proto::NodeDef &node = graph.node(number);
    if (node.op() != "AssignVariableOp")
      continue;
    const proto::NodeDef *copy = inputOf(node, 0, "VarHandleOp"),
                         *read = inputOf(node, 1, "ReadVariableOp");
    const proto::NodeDef *original =
        copy && read ? inputOf(*read, 0, "VarHandleOp") : nullptr;
    SavedVariable *variable =
        original ? byName.lookup(variableOf(*copy)) : nullptr;
    if (variable && byName.try_emplace(variableOf(*original), variable).second)
      variable->spec.name = variableOf(*original);
  }
}

} // namespace

Weights::Weights(const formats::ModelFile &file,
                 const proto::MetaGraphDef *meta, const Graph &graph,
                 const std::string &path)
    : checkpointPrefix(path.empty() ? ownCheckpoint(file)
                                    : formats::findCheckpointPrefix(path)) {
  if (!checkpointPrefix.empty())
    checkpoint.emplace(checkpointPrefix);
  else if ((checkpoint = file.weights))
    checkpointPrefix = file.path;
  try {
    if (meta && meta->has_saver_def()) {
      saver = meta->saver_def();
      saved = traceRestore(graph, saver.restore_op_name());
      if (checkpoint && checkpoint->contains(kObjectGraphKey))
        preferOriginals(graph, saved.variables);
    } else {
      saved.variables = guessVariables(graph);
      tables = guessTables(graph);
    }
  } catch (const Error &error) {
    throw formats::locate(file.path, error);
  }
  if (checkpoint && checkpoint->contains(kObjectGraphKey))
    objectGraph = checkpoint->read(kObjectGraphKey);
}

/// A graph may have several savers, such as one that loads a pretrained part
/// under other names, or none. Each variable takes the likeliest of its keys.
std::vector<SavedVariable> Weights::guessVariables(const Graph &graph) const {
  std::vector<SavedVariable> candidates = traceAllRestores(graph).variables;
  if (candidates.empty())
    for (int number = 0; number < graph.size(); ++number)
      if (const proto::NodeDef &node = graph.node(number); isVariable(node))
        candidates.push_back(
            atNode(node, [&] { return describeVariable(node); }));

  auto likelihood = [&](const SavedVariable &variable) {
    return std::pair(checkpoint && checkpoint->contains(variable.key),
                     variable.key == variable.spec.name);
  };
  std::map<std::string, SavedVariable> best;
  for (const SavedVariable &candidate : candidates) {
    SavedVariable &known =
        best.emplace(candidate.spec.name, candidate).first->second;
    if (likelihood(candidate) > likelihood(known))
      known = candidate;
  }
  auto chosen = llvm::make_second_range(best);
  return {chosen.begin(), chosen.end()};
}

/// Likewise, each table takes a saver whose key the checkpoint has.
std::vector<TableRestore> Weights::guessTables(const Graph &graph) const {
  std::map<std::string, TableRestore> best;
  for (const TableRestore &candidate : findTableRestores(graph)) {
    TableRestore &known =
        best.emplace(candidate.table, candidate).first->second;
    if (checkpoint && !checkpoint->contains(known.key))
      known = candidate;
  }
  auto chosen = llvm::make_second_range(best);
  return {chosen.begin(), chosen.end()};
}

std::vector<Initializer> Weights::saverSteps(bool prefixIsCallers) const {
  std::vector<Initializer> steps;
  if (!checkpoint)
    return steps;
  Tensor path = Tensor::of<std::string>({}, {checkpointPrefix});
  if (saved.hasOtherUses)
    steps.push_back({saver.restore_op_name(),
                     {{saver.filename_tensor_name(), path}},
                     prefixIsCallers});
  for (const TableRestore &table : tables)
    steps.push_back({table.node, {{table.prefix, path}}, prefixIsCallers});
  return steps;
}

void Weights::expectEveryKey() const {
  std::set<std::string> missing;
  for (const SavedVariable &variable : variables())
    if (!checkpoint->contains(variable.key))
      missing.insert(variable.key);
  if (missing.empty())
    return;
  std::vector<std::string> spare = checkpoint->keys();
  std::set<std::string> used;
  for (const SavedVariable &variable : variables())
    used.insert(variable.key);
  std::erase_if(spare, [&](const auto &key) { return used.contains(key); });
  throw Error(Code::NotFound,
              checkpointPrefix +
                  ": the checkpoint does not match the graph: it lacks " +
                  listNames(llvm::to_vector(missing)) +
                  (spare.empty() ? "" : ", and has " + listNames(spare)) +
                  "; give the checkpoint that was saved from this graph");
}

Tensor Weights::read(const SavedVariable &variable,
                     formats::Spool *spool) const {
  const TensorSpec &spec = variable.spec;
  if (!checkpoint)
    throw Error(Code::FailedPrecondition,
                "variable '" + spec.name +
                    "' has no value, for a graph holds "
                    "no weights; give its --checkpoint");
  Tensor value = checkpoint->read(variable.key, variable.slice, spool);
  if (!suits(value, spec))
    throw Error(
        Code::InvalidArgument,
        checkpointPrefix + ": the checkpoint does not match the graph: '" +
            variable.key + "' is " +
            formats::describe(value.dtype(), value.shape()) +
            ", but variable '" + spec.name + "' is " + describeType(spec) +
            "; give the checkpoint that was saved from this graph");
  return value;
}

void Weights::restore(runtime::ResourceManager &resources) const {
  if (!checkpoint)
    return;
  expectEveryKey();
  // Nothing is assigned unless everything can be read.
  formats::Spool spool;
  auto values =
      llvm::map_to_vector(variables(), [&](const SavedVariable &each) {
        return read(each, &spool);
      });
  checkpoint->closeFiles();
  for (auto [each, value] : llvm::zip(variables(), values)) {
    std::shared_ptr<runtime::Variable> variable =
        resources.variable(each.spec.name);
    std::unique_lock lock = variable->lock();
    variable->assign(std::move(value));
  }
}

std::vector<formats::CheckpointEntry>
Weights::snapshot(runtime::ResourceManager &resources) const {
  if (needsSaverOps())
    throw Error(
        Code::Unimplemented,
        "the model's checkpoints hold more than variables; to save one, "
        "feed a prefix to its saver and run its save op");
  std::vector<formats::CheckpointEntry> entries;
  std::set<std::pair<std::string, std::string>> seen;
  for (const SavedVariable &each : variables()) {
    std::shared_ptr<runtime::Variable> variable =
        resources.variable(each.spec.name);
    std::unique_lock lock = variable->lock();
    if (seen.emplace(each.key, each.slice).second)
      entries.push_back({each.key, runtime::toHost(variable->value()),
                         each.slice, each.storedType});
  }
  if (objectGraph)
    entries.push_back({kObjectGraphKey, *objectGraph});
  return entries;
}

} // namespace kiln::model
