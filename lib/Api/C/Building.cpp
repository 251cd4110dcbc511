// Adds one node to a graph.

#include "lib/Api/C/Attributes.h"
#include "lib/Api/C/Graph.h"
#include "lib/Api/Graph/NodeAttributes.h"
#include "lib/Api/Graph/OperationImpl.h"

#include <google/protobuf/util/message_differencer.h>

using namespace kiln;
using namespace kiln::c;

namespace {

constexpr const char *kColocationAttr = "_class";

/// Adds the data inputs to `node`, and gives their types.
std::vector<model::DataTypes> connect(TF_OperationDescription &description,
                                      const proto::OpDef &schema) {
  if (std::ssize(description.inputs) != schema.input_arg_size())
    refuse("it takes " + std::to_string(schema.input_arg_size()) +
           " inputs or lists of inputs, but has " +
           std::to_string(description.inputs.size()));
  std::vector<model::DataTypes> all;
  for (auto [arg, given] : llvm::zip(schema.input_arg(), description.inputs)) {
    if (given.isList != isList(arg))
      refuse("input '" + arg.name() + "' needs " +
             (given.isList ? "TF_AddInput" : "TF_AddInputList"));
    model::DataTypes &types = all.emplace_back();
    for (TF_Output input : given.tensors) {
      Output tensor = description.graph.own(input, Code::InvalidArgument);
      if (arg.is_ref() && !isReference(TF_OperationOutputType(input)))
        refuse("input '" + arg.name() + "' must be a reference to a variable");
      if (arg.type() && arg.type() != dataTypeOf(tensor))
        refuse("input '" + arg.name() + "' must be " +
               proto::DataType_Name(arg.type()) + ", not " +
               proto::DataType_Name(dataTypeOf(tensor)));
      description.node.add_input(graph::inputName(tensor));
      types.push_back(dataTypeOf(tensor));
    }
  }
  return all;
}

void setValue(TF_OperationDescription &description, const std::string &name,
              proto::AttrValue value) {
  if (name == kColocationAttr) {
    if (!value.has_list())
      refuse("attribute '" + name + "' must be a list of strings");
    description.colocations = {value.list().s().begin(),
                               value.list().s().end()};
    return;
  }
  auto &attrs = *description.node.mutable_attr();
  if (!attrs.count(name))
    attrs[name] = std::move(value);
  else if (!google::protobuf::util::MessageDifferencer::Equals(attrs[name],
                                                               value))
    defer(description.status, [&] {
      refuse("attribute '" + name + "' is set to two different values");
    });
}

/// A value that cannot be stored fails `status` if there is one, and otherwise
/// the node.
template <typename Value>
void set(TF_OperationDescription *description, const char *name,
         const Value &given, TF_Status *status = nullptr) {
  auto action = [&] {
    proto::AttrValue value;
    store(value, given);
    setValue(*description, name, std::move(value));
  };
  status ? guard(status, action) : defer(description->status, action);
}

} // namespace

TF_Operation *c::finish(TF_OperationDescription description) {
  TF_Graph &graph = description.graph;
  proto::NodeDef &node = description.node;
  model::DataTypes types;
  model::atNode(node, [&] {
    const proto::OpDef *schema = graph.findSchema(node.op());
    if (!schema)
      throw unknownOp(node.op(), Code::InvalidArgument);
    if (schema->has_deprecation() &&
        schema->deprecation().version() <= graph.state.versions().producer())
      throw Error(Code::Unimplemented, "its op has been retired: " +
                                           schema->deprecation().explanation());
    description.status.check();
    std::vector<model::DataTypes> inputs = connect(description, *schema);
    for (const model::DataTypes &each : inputs)
      types.append(each);
    if (schema == findSchema(node.op()))
      graph::setImpliedAttributes(node, *tf::findOpDef(node.op()), inputs);
    addTypeDefaults(*schema, node);
    checkValues(*schema, node);
    for (const TF_Operation *predecessor : description.predecessors)
      node.add_input("^" + graph.own(predecessor).node.name());
  });
  for (const std::string &group : description.colocations)
    (*node.mutable_attr())[kColocationAttr].mutable_list()->add_s(group);
  graph.state.insert(std::move(node), types);
  graph.catchUp();
  return &graph.ops.back();
}

TF_OperationDescription *TF_NewOperation(TF_Graph *graph, const char *type,
                                         const char *name) {
  auto *description = new TF_OperationDescription{*graph};
  description->node.set_op(type);
  description->node.set_name(name);
  return description;
}

TF_Operation *TF_FinishOperation(TF_OperationDescription *node,
                                 TF_Status *status) {
  std::unique_ptr<TF_OperationDescription> description(node);
  return guard(status, [&] {
    std::lock_guard lock(node->graph.mutex);
    return finish(std::move(*description));
  });
}

// No caller can hold the mutex, as no function gives it out.
TF_OperationDescription *
TF_NewOperationLocked(TF_Graph *graph, const char *type, const char *name) {
  return TF_NewOperation(graph, type, name);
}

TF_Operation *TF_FinishOperationLocked(TF_OperationDescription *node,
                                       TF_Status *status) {
  return TF_FinishOperation(node, status);
}

void TF_AddInput(TF_OperationDescription *node, TF_Output input) {
  node->inputs.push_back({{input}, false});
}

void TF_AddInputList(TF_OperationDescription *node, const TF_Output *inputs,
                     int count) {
  node->inputs.push_back({arrayOf(inputs, count), true});
}

void TF_AddControlInput(TF_OperationDescription *node,
                        TF_Operation *predecessor) {
  node->predecessors.push_back(predecessor);
}

void TF_SetDevice(TF_OperationDescription *node, const char *device) {
  node->node.set_device(device);
}

void TF_ColocateWith(TF_OperationDescription *node, TF_Operation *other) {
  defer(node->status, [&] {
    node->colocations.insert("loc:@" + node->graph.own(other).node.name());
  });
}

void TF_SetAttrString(TF_OperationDescription *node, const char *name,
                      const void *bytes, size_t length) {
  set(node, name, Bytes{bytes, length});
}

void TF_SetAttrStringList(TF_OperationDescription *node, const char *name,
                          const void *const *items, const size_t *lengths,
                          int count) {
  set(node, name, listOf(items, lengths, count));
}

void TF_SetAttrInt(TF_OperationDescription *node, const char *name,
                   int64_t value) {
  set(node, name, value);
}

void TF_SetAttrIntList(TF_OperationDescription *node, const char *name,
                       const int64_t *items, int count) {
  set(node, name, listOf(items, count));
}

void TF_SetAttrFloat(TF_OperationDescription *node, const char *name,
                     float value) {
  set(node, name, value);
}

void TF_SetAttrFloatList(TF_OperationDescription *node, const char *name,
                         const float *items, int count) {
  set(node, name, listOf(items, count));
}

void TF_SetAttrBool(TF_OperationDescription *node, const char *name,
                    unsigned char value) {
  set(node, name, value);
}

void TF_SetAttrBoolList(TF_OperationDescription *node, const char *name,
                        const unsigned char *items, int count) {
  set(node, name, listOf(items, count));
}

void TF_SetAttrType(TF_OperationDescription *node, const char *name,
                    TF_DataType value) {
  set(node, name, value);
}

void TF_SetAttrTypeList(TF_OperationDescription *node, const char *name,
                        const TF_DataType *items, int count) {
  set(node, name, listOf(items, count));
}

void TF_SetAttrFuncName(TF_OperationDescription *node, const char *name,
                        const char *function, size_t length) {
  set(node, name, FunctionNamed{{function, length}});
}

void TF_SetAttrShape(TF_OperationDescription *node, const char *name,
                     const int64_t *sizes, int rank) {
  set(node, name, Sizes{sizes, rank});
}

void TF_SetAttrShapeList(TF_OperationDescription *node, const char *name,
                         const int64_t *const *sizes, const int *ranks,
                         int count) {
  set(node, name, listOf(sizes, ranks, count));
}

void TF_SetAttrTensor(TF_OperationDescription *node, const char *name,
                      TF_Tensor *value, TF_Status *status) {
  set(node, name, value, status);
}

void TF_SetAttrTensorList(TF_OperationDescription *node, const char *name,
                          TF_Tensor *const *items, int count,
                          TF_Status *status) {
  set(node, name, listOf(items, count), status);
}

void TF_SetAttrTensorShapeProtoList(TF_OperationDescription *node,
                                    const char *name, const void *const *protos,
                                    const size_t *lengths, int count,
                                    TF_Status *status) {
  set(node, name,
      ListOf{count,
             [&](int i) {
               return Encoded<proto::TensorShapeProto>{protos[i], lengths[i]};
             }},
      status);
}

void TF_SetAttrTensorShapeProto(TF_OperationDescription *node, const char *name,
                                const void *proto, size_t length,
                                TF_Status *status) {
  set(node, name, Encoded<proto::TensorShapeProto>{proto, length}, status);
}

void TF_SetAttrValueProto(TF_OperationDescription *node, const char *name,
                          const void *proto, size_t length, TF_Status *status) {
  set(node, name, Encoded<proto::AttrValue>{proto, length}, status);
}
