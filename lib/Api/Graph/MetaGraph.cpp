#include "lib/Api/Graph/MetaGraph.h"

#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Graph/GraphInterface.h"
#include "lib/Model/Graph/SavedObjects.h"
#include "lib/Model/Graph/Writer.h"

namespace kiln::graph {
namespace {

constexpr const char *kInitOpKey = "__saved_model_init_op";

using model::attr;

proto::DataType dtypeIn(const proto::NodeDef &node, const char *name) {
  return model::atNode(node, [&] {
    if (auto *found = model::findAttr(node, name, proto::AttrValue::kType))
      return model::withoutRef(found->type());
    throw Error(Code::InvalidArgument,
                std::string("requires attribute '") + name + "'");
  });
}

proto::NodeDef tableOp(const proto::NodeDef &table, const std::string &op,
                       const char *keyType, const char *valueType) {
  proto::NodeDef node;
  node.set_op(tf::resourceFormOf(table.op()) == table.op() ? op + "V2" : op);
  node.add_input(table.name());
  attr(node, keyType).set_type(dtypeIn(table, "key_dtype"));
  attr(node, valueType).set_type(dtypeIn(table, "value_dtype"));
  return node;
}

struct Variable {
  std::string key, node;
  proto::DataType dtype;
  bool isResource;
};

struct Saved {
  std::vector<Variable> variables;
  std::vector<proto::NodeDef> tables;
  /// One for each variable, and then two for each table.
  std::vector<std::pair<std::string, proto::DataType>> entries;
};

Saved describeState(const proto::GraphDef &definition,
                    const SaverOptions &options) {
  model::Library library(definition.library());
  model::Graph graph(definition, library);
  Saved saved;
  decltype(saved.entries) ofTables;
  for (const auto &[key, handle] : options.variables) {
    const proto::NodeDef &node = graph.node(graph.get(handle.name()).node);
    if (isMutableTable(node.op())) {
      saved.tables.push_back(node);
      ofTables.emplace_back(key + kTableKeys, dtypeIn(node, "key_dtype"));
      ofTables.emplace_back(key + kTableValues, dtypeIn(node, "value_dtype"));
      continue;
    }
    saved.variables.push_back(
        {key, node.name(), dtypeIn(node, "dtype"), node.op() == "VarHandleOp"});
    saved.entries.emplace_back(key, saved.variables.back().dtype);
  }
  llvm::append_range(saved.entries, ofTables);
  return saved;
}

/// Adds a saver's nodes to a MetaGraph, in a scope of their own.
class SaverWriter {
public:
  SaverWriter(proto::MetaGraphDef &meta, Saved saved);

  void addSave();
  void addRestore();

private:
  proto::NodeDef &add(const std::string &name, const char *op,
                      llvm::ArrayRef<std::string> inputs);
  std::string add(proto::NodeDef node);
  std::string addConstant(const std::string &name, const Tensor &value);
  proto::NodeDef &addFileOp(const char *op);
  std::string addRead(const Variable &variable);
  std::string addAssign(const Variable &variable, const std::string &value);
  void listVariable(const Variable &variable, const std::string &assign);

  proto::MetaGraphDef &meta;
  const Saved saved;
  model::NameTable names;
  std::string scope, filename, keys, slices;
};

SaverWriter::SaverWriter(proto::MetaGraphDef &meta, Saved state)
    : meta(meta), saved(std::move(state)) {
  for (const proto::NodeDef &node : meta.graph_def().node())
    names.insert(node.name());
  scope = names.freeScope("save") + "/";

  proto::NodeDef &fed =
      add("Const", "PlaceholderWithDefault",
          addConstant("filename", Tensor::of<std::string>({}, {"model"})));
  attr(fed, "dtype").set_type(proto::DT_STRING);
  attr(fed, "shape").mutable_shape();
  filename = fed.name();
  meta.mutable_saver_def()->set_filename_tensor_name(filename + ":0");

  Tensor list(DType::String, {std::ssize(saved.entries)});
  slices = addConstant("shape_and_slices", list);
  llvm::copy(llvm::make_first_range(saved.entries),
             list.mutableValues<std::string>().begin());
  keys = addConstant("tensor_names", list);
}

proto::NodeDef &SaverWriter::add(const std::string &name, const char *op,
                                 llvm::ArrayRef<std::string> inputs) {
  proto::NodeDef &node = *meta.mutable_graph_def()->add_node();
  node.set_name(names.freeName(scope + name));
  names.insert(node.name());
  node.set_op(op);
  for (const std::string &input : inputs)
    node.add_input(input);
  return node;
}

std::string SaverWriter::add(proto::NodeDef node) {
  proto::NodeDef &added = add(node.op(), "", {});
  node.set_name(added.name());
  return (added = std::move(node)).name();
}

std::string SaverWriter::addConstant(const std::string &name,
                                     const Tensor &value) {
  proto::NodeDef &node = add(name, "Const", {});
  attr(node, "dtype").set_type(formats::toProto(value.dtype()));
  *attr(node, "value").mutable_tensor() = formats::toProto(value);
  return node.name();
}

proto::NodeDef &SaverWriter::addFileOp(const char *op) {
  proto::NodeDef &node = add(op, op, {filename, keys, slices});
  for (const auto &[key, dtype] : saved.entries)
    attr(node, "dtypes").mutable_list()->add_type(dtype);
  return node;
}

std::string SaverWriter::addRead(const Variable &variable) {
  const char *op = variable.isResource ? "ReadVariableOp" : "Identity";
  proto::NodeDef &node = add(op, op, variable.node);
  attr(node, variable.isResource ? "dtype" : "T").set_type(variable.dtype);
  return node.name();
}

std::string SaverWriter::addAssign(const Variable &variable,
                                   const std::string &value) {
  const char *op = variable.isResource ? "AssignVariableOp" : "Assign";
  proto::NodeDef &node = add(op, op, {variable.node, value});
  attr(node, variable.isResource ? "dtype" : "T").set_type(variable.dtype);
  return node.name();
}

void SaverWriter::addSave() {
  proto::NodeDef &save = addFileOp("SaveV2");
  for (const Variable &variable : saved.variables)
    save.add_input(addRead(variable));
  for (const proto::NodeDef &table : saved.tables) {
    std::string entries = add(exportTable(table));
    save.add_input(entries);
    save.add_input(entries + ":1");
  }
  proto::NodeDef &done =
      add("control_dependency", "Identity", {filename, "^" + save.name()});
  attr(done, "T").set_type(proto::DT_STRING);
  meta.mutable_saver_def()->set_save_tensor_name(done.name() + ":0");
}

/// TensorFlow needs an initializer for each, and restoring is the only one that
/// is known here.
void SaverWriter::listVariable(const Variable &variable,
                               const std::string &assign) {
  proto::VariableDef entry;
  entry.set_variable_name(variable.node + ":0");
  entry.set_initializer_name(assign);
  entry.set_snapshot_name(addRead(variable) + ":0");
  entry.set_is_resource(variable.isResource);
  (*meta.mutable_collection_def())["variables"].mutable_bytes_list()->add_value(
      entry.SerializeAsString());
}

void SaverWriter::addRestore() {
  std::string restore = addFileOp("RestoreV2").name();
  proto::NodeDef &all = add("restore_all", "NoOp", {});
  int index = 0;
  auto next = [&] { return restore + ":" + std::to_string(index++); };
  for (const Variable &variable : saved.variables) {
    std::string assign = addAssign(variable, next());
    all.add_input("^" + assign);
    listVariable(variable, assign);
  }
  for (const proto::NodeDef &table : saved.tables) {
    std::string first = next();
    all.add_input("^" + add(importTable(table, first, next())));
  }
  meta.mutable_saver_def()->set_restore_op_name(all.name());
}

void describeTensors(
    google::protobuf::Map<std::string, proto::TensorInfo> &infos,
    const std::map<std::string, Output> &tensors, const model::Graph &graph,
    int producer) {
  for (const auto &[key, tensor] : tensors) {
    TensorSpec spec =
        model::describeTensor(graph, graph.get(tensor.name()), producer);
    if (!spec.dtype)
      throw Error(Code::InvalidArgument,
                  "'" + key + "' of a signature must be a tensor of values");
    proto::TensorInfo &info = infos[key];
    info.set_name(tensor.name());
    info.set_dtype(formats::toProto(*spec.dtype));
    *info.mutable_tensor_shape() = formats::toProto(spec.shape);
    const auto *inferred =
        model::findAttr(graph.node(graph.get(tensor.name()).node),
                        "_output_shapes", proto::AttrValue::kList);
    if (!spec.shape && inferred &&
        tensor.index() < inferred->list().shape_size())
      *info.mutable_tensor_shape() = inferred->list().shape(tensor.index());
  }
}

} // namespace

bool isMutableTable(const std::string &op) {
  return tf::is(op, tf::Fact::MutableTable) && !tf::is(op, tf::Fact::Anonymous);
}

proto::NodeDef exportTable(const proto::NodeDef &table) {
  return tableOp(table, "LookupTableExport", "Tkeys", "Tvalues");
}

proto::NodeDef importTable(const proto::NodeDef &table, const std::string &keys,
                           const std::string &values) {
  proto::NodeDef node = tableOp(table, "LookupTableImport", "Tin", "Tout");
  node.add_input(keys);
  node.add_input(values);
  return node;
}

proto::MetaGraphDef withSaver(proto::GraphDef graph,
                              const SaverOptions &options) {
  Saved saved = describeState(graph, options);
  proto::MetaGraphDef meta;
  *meta.mutable_graph_def() = std::move(graph);
  if (saved.entries.empty())
    return meta;
  SaverWriter writer(meta, std::move(saved));
  writer.addSave();
  writer.addRestore();
  meta.mutable_saver_def()->set_max_to_keep(options.maxToKeep);
  meta.mutable_saver_def()->set_keep_checkpoint_every_n_hours(
      options.keepEvery.count());
  meta.mutable_saver_def()->set_version(proto::SaverDef::V2);
  return meta;
}

void describeInterface(proto::MetaGraphDef &meta,
                       const SavedModelOptions &options) {
  for (const std::string &tag : options.tags)
    meta.mutable_meta_info_def()->add_tags(tag);
  model::Library library(meta.graph_def().library());
  model::Graph graph(meta.graph_def(), library);
  int producer = meta.graph_def().versions().producer();
  auto &signatures = *meta.mutable_signature_def();
  for (const auto &[key, tensors] : options.signatures) {
    proto::SignatureDef &signature = signatures[key];
    signature.set_method_name("tensorflow/serving/predict");
    describeTensors(*signature.mutable_inputs(), tensors.inputs, graph,
                    producer);
    describeTensors(*signature.mutable_outputs(), tensors.outputs, graph,
                    producer);
  }
  if (!options.savedObjects.empty())
    meta.GetReflection()->MutableUnknownFields(&meta)->AddLengthDelimited(
        model::kSavedObjectsField, options.savedObjects);
  if (options.initOp)
    (*signatures[kInitOpKey].mutable_outputs())[kInitOpKey].set_name(
        options.initOp->name());
}

} // namespace kiln::graph
