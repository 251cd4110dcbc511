#include "lib/Api/Session/SavedTables.h"

#include "lib/Api/Graph/MetaGraph.h"
#include "lib/Api/Graph/State.h"
#include "lib/Api/Session/Engine.h"
#include "lib/Model/Formats/RawTensor.h"
#include "lib/Model/Formats/TensorProto.h"

namespace kiln::session {
namespace {

using graph::kTableKeys;
using graph::kTableValues;

/// A graph of tables, and of ops that export or import their entries.
class Transfer {
public:
  explicit Transfer(const model::Graph &source) : source(source) {
    definition.mutable_versions()->set_producer(model::kProducer);
  }

  void addExport(const proto::NodeDef &table) {
    std::string name = add(graph::exportTable(table), table);
    fetches.insert(fetches.end(), {name + ":0", name + ":1"});
  }

  void addImport(const proto::NodeDef &table, const Tensor &keys,
                 const Tensor &values) {
    targets.push_back(
        add(graph::importTable(table, feed(keys), feed(values)), table));
  }

  std::vector<Tensor> run(std::shared_ptr<runtime::ResourceManager> resources) {
    if (definition.node().empty())
      return {};
    std::shared_ptr<const model::Model> model =
        model::modelOf(std::move(definition), "graph");
    return Engine(model,
                  {.threads = 1,
                   .device = DeviceChoice::Cpu,
                   .allowSoftPlacement = true},
                  {std::move(resources)})
        .run(feeds, fetches, {.targets = targets}, {});
  }

private:
  /// No node of a `Graph` has a name that starts so.
  std::string add(proto::NodeDef node) {
    node.set_name("_" + std::to_string(definition.node_size()));
    return (*definition.add_node() = std::move(node)).name();
  }

  std::string add(proto::NodeDef node, const proto::NodeDef &table) {
    copy(table);
    return add(std::move(node));
  }

  /// A dense table has its reserved keys as inputs.
  void copy(proto::NodeDef node) {
    if (!copied.insert(node.name()).second)
      return;
    auto &inputs = *node.mutable_input();
    inputs.erase(
        llvm::find_if(inputs,
                      [](auto &input) { return input.starts_with('^'); }),
        inputs.end());
    for (const std::string &input : inputs)
      copy(source.node(source.get(input).node));
    *definition.add_node() = std::move(node);
  }

  std::string feed(const Tensor &value) {
    proto::NodeDef node;
    node.set_op("Placeholder");
    (*node.mutable_attr())["dtype"].set_type(formats::toProto(value.dtype()));
    return feeds.emplace_back(add(std::move(node)), value).first;
  }

  const model::Graph &source;
  proto::GraphDef definition;
  llvm::StringSet<> copied;
  Feeds feeds;
  std::vector<std::string> fetches, targets;
};

bool suit(const Tensor &keys, const Tensor &values,
          const proto::NodeDef &table) {
  auto holds = [&](const Tensor &tensor, const char *name) {
    const auto *dtype = model::findAttr(table, name, proto::AttrValue::kType);
    return dtype && dtype->type() == formats::toProto(tensor.dtype());
  };
  Shape shape = keys.shape();
  if (const auto *value =
          model::findAttr(table, "value_shape", proto::AttrValue::kShape))
    for (const auto &dimension : value->shape().dim())
      shape.push_back(dimension.size());
  return holds(keys, "key_dtype") && holds(values, "value_dtype") &&
         (tf::is(table.op(), tf::Fact::DenseTable)
              ? keys.rank() == 2 && values.rank() == 2 &&
                    values.size() == elementCount(shape)
              : keys.rank() == 1 && values.shape() == shape);
}

/// The key that `tensor` is read from, if it comes straight from a RestoreV2.
std::string keyOf(const model::Graph &graph, const std::string &tensor) {
  model::Port port = graph.get(tensor);
  const proto::NodeDef &restore = graph.node(port.node);
  if (restore.op() != "RestoreV2" || restore.input_size() < 2 ||
      port.isControl())
    return "";
  const auto *keys =
      model::findAttr(graph.node(graph.get(restore.input(1)).node), "value",
                      proto::AttrValue::kTensor);
  if (!keys || keys->tensor().dtype() != proto::DT_STRING)
    return "";
  Tensor list = formats::toTensor(keys->tensor(), nullptr);
  return port.index < list.size() ? list.values<std::string>()[port.index] : "";
}

std::optional<SavedTables>
tablesWithoutSaver(const model::GraphModel *model,
                   std::shared_ptr<runtime::ResourceManager> resources) {
  if (!model || (model->metaGraph() && model->metaGraph()->has_saver_def()))
    return std::nullopt;
  TableNodes tables;
  for (const proto::NodeDef &node : model->graphDef().node())
    if (graph::isMutableTable(node.op()))
      tables.emplace(node.name(), node.name());
  if (tables.empty() || model->weights().needsSaverOps())
    return std::nullopt;
  return SavedTables(model->nodes(), std::move(tables), std::move(resources));
}

} // namespace

SavedTables::SavedTables(const model::Graph &graph, TableNodes tables,
                         std::shared_ptr<runtime::ResourceManager> resources)
    : graph(graph), tables(std::move(tables)), resources(std::move(resources)) {
}

const proto::NodeDef &SavedTables::node(const std::string &name) const {
  return graph.node(graph.get(name).node);
}

std::vector<formats::CheckpointEntry> SavedTables::snapshot() const {
  Transfer transfer(graph);
  for (const auto &[stem, name] : tables)
    transfer.addExport(node(name));
  std::vector<Tensor> results = transfer.run(resources);
  std::vector<formats::CheckpointEntry> entries;
  for (const auto &[stem, name] : tables)
    for (const char *part : {kTableKeys, kTableValues})
      entries.push_back({stem + part, results[entries.size()]});
  return entries;
}

std::vector<formats::CheckpointEntry>
SavedTables::read(const formats::Checkpoint &checkpoint,
                  bool mayBeAbsent) const {
  std::vector<formats::CheckpointEntry> entries;
  for (const auto &[stem, name] : tables) {
    if (mayBeAbsent && !checkpoint.contains(stem + kTableKeys))
      continue;
    Tensor keys = checkpoint.read(stem + kTableKeys),
           values = checkpoint.read(stem + kTableValues);
    if (!suit(keys, values, node(name)))
      throw Error(Code::InvalidArgument,
                  "the checkpoint does not match the graph: table '" + name +
                      "' cannot take the keys " +
                      formats::describe(keys.dtype(), keys.shape()) +
                      " with the values " +
                      formats::describe(values.dtype(), values.shape()));
    entries.push_back({stem + kTableKeys, std::move(keys)});
    entries.push_back({stem + kTableValues, std::move(values)});
  }
  return entries;
}

void SavedTables::restore(
    std::span<const formats::CheckpointEntry> entries) const {
  Transfer transfer(graph);
  for (size_t i = 0; i < entries.size(); i += 2) {
    llvm::StringRef stem = entries[i].key;
    stem.consume_back(kTableKeys);
    transfer.addImport(node(tables.at(stem.str())), entries[i].values,
                       entries[i + 1].values);
  }
  transfer.run(resources);
}

std::vector<formats::CheckpointEntry>
snapshotTables(const model::Model &model,
               std::shared_ptr<runtime::ResourceManager> resources) {
  std::optional<SavedTables> tables = tablesWithoutSaver(
      dynamic_cast<const model::GraphModel *>(&model), std::move(resources));
  return tables ? tables->snapshot() : std::vector<formats::CheckpointEntry>();
}

void restoreTables(const model::Model &model,
                   std::shared_ptr<runtime::ResourceManager> resources) {
  const auto *graph = dynamic_cast<const model::GraphModel *>(&model);
  if (auto tables = tablesWithoutSaver(graph, std::move(resources)))
    tables->restore(tables->read(formats::Checkpoint(graph->weights().prefix()),
                                 /*mayBeAbsent=*/true));
}

std::optional<TableNodes> tablesOfSaver(const model::GraphModel &model) {
  TableNodes tables;
  if (!model.weights().needsSaverOps())
    return tables;
  const model::Graph &graph = model.nodes();
  auto node = [&](const std::string &name) -> const proto::NodeDef & {
    return graph.node(graph.get(name).node);
  };
  size_t assignments = 0;
  for (const std::string &input :
       node(model.metaGraph()->saver_def().restore_op_name()).input()) {
    const proto::NodeDef &step = node(input);
    if (step.op() == "Assign" || step.op() == "AssignVariableOp") {
      ++assignments;
      continue;
    }
    if (!tf::is(step.op(), tf::Fact::ImportsTable) || step.input_size() < 3 ||
        !graph::isMutableTable(node(step.input(0)).op()))
      return std::nullopt;
    std::string keys = keyOf(graph, step.input(1));
    llvm::StringRef stem = keys;
    if (!stem.consume_back(kTableKeys) ||
        keyOf(graph, step.input(2)) != stem.str() + kTableValues ||
        !tables.emplace(stem.str(), node(step.input(0)).name()).second)
      return std::nullopt;
  }
  if (tables.empty() || assignments != model.variables().size())
    return std::nullopt;
  return tables;
}

} // namespace kiln::session
