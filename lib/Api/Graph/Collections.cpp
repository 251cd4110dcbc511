#include "lib/Api/Graph/MetaGraph.h"

#include "llvm/ADT/StringSet.h"

namespace kiln::graph {
namespace {

/// TensorFlow knows these by their keys, and any other bytes are its user's.
bool holdsVariables(llvm::StringRef key) {
  return llvm::is_contained({"global_step", "local_variables",
                             "model_variables", "moving_average_variables",
                             "trainable_variables", "variables"},
                            key);
}

} // namespace

void addCollections(proto::MetaGraphDef &meta,
                    const std::map<std::string, Collection> &collections) {
  // The saver has listed its variables, with a node that reads each.
  llvm::StringMap<proto::VariableDef> listed;
  auto &all = *meta.mutable_collection_def();
  if (all.count("variables"))
    for (const std::string &bytes : all.at("variables").bytes_list().value())
      if (proto::VariableDef entry; entry.ParseFromString(bytes))
        listed[entry.variable_name()] = entry;
  llvm::StringSet<> trainable;
  if (collections.contains("trainable_variables"))
    for (const Variable &variable :
         collections.at("trainable_variables").variables)
      trainable.insert(variable.name());

  for (const auto &[key, items] : collections) {
    proto::CollectionDef collection;
    llvm::StringSet<> named;
    for (const std::string &node : items.nodes)
      collection.mutable_node_list()->add_value(node);
    for (const Variable &variable : items.variables) {
      if (!holdsVariables(key)) {
        collection.mutable_node_list()->add_value(variable.name());
        continue;
      }
      proto::VariableDef entry = listed.lookup(variable.name());
      named.insert(variable.name());
      entry.set_variable_name(variable.name());
      entry.set_is_resource(!variable.handle().dtype());
      entry.set_trainable(trainable.contains(variable.name()));
      if (variable.hasInitializer())
        entry.set_initializer_name(variable.initializer().name());
      if (entry.snapshot_name().empty())
        entry.set_snapshot_name(variable.name());
      collection.mutable_bytes_list()->add_value(entry.SerializeAsString());
    }
    if (key == "variables" && all.count(key))
      for (const std::string &bytes : all.at(key).bytes_list().value())
        if (proto::VariableDef entry; entry.ParseFromString(bytes) &&
                                      !named.contains(entry.variable_name()))
          collection.mutable_bytes_list()->add_value(bytes);
    if (collection.kind_case())
      all[key] = std::move(collection);
  }
}

void importCollections(Graph &graph, const proto::MetaGraphDef &meta,
                       const ImportedNodes &nodes) {
  std::map<std::string, Collection> collections = graph.collections();
  auto find = [&](llvm::StringRef name) -> std::optional<Operation> {
    auto found = nodes.find(name.split(':').first.str());
    return found == nodes.end() ? std::nullopt : std::optional(found->second);
  };
  for (const auto &[key, stored] : meta.collection_def()) {
    Collection &items = collections[key];
    for (const std::string &name : stored.node_list().value())
      if (std::optional<Operation> op = find(name))
        items.nodes.push_back(
            op->name() + name.substr(std::min(name.find(':'), name.size())));
    for (const std::string &bytes : stored.bytes_list().value())
      if (proto::VariableDef entry;
          holdsVariables(key) && entry.ParseFromString(bytes))
        if (std::optional<Operation> op = find(entry.variable_name()))
          items.variables.push_back(Variable::ofHandle(
              op->output(0), find(entry.initializer_name()),
              entry.trainable() || key == "trainable_variables"));
    graph.setCollection(key, items);
  }
}

} // namespace kiln::graph
