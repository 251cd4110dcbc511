#include "lib/Model/Freeze/NodeEdits.h"

#include "kiln/Error.h"
#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Graph/Node.h"

#include <map>

using llvm::StringRef;

namespace kiln::freeze {
namespace {

std::string controlOn(StringRef input) {
  return "^" + input.ltrim('^').split(':').first.str();
}

/// Makes `node` another op, which has only the attributes named in `kept`.
void become(proto::NodeDef &node, const std::string &op,
            std::initializer_list<const char *> kept = {}) {
  auto before = std::move(*node.mutable_attr());
  node.clear_attr();
  node.set_op(op);
  for (const char *name : kept)
    if (before.contains(name))
      (*node.mutable_attr())[name] = before[name];
}

void setType(proto::NodeDef &node, const char *attribute,
             proto::DataType type) {
  (*node.mutable_attr())[attribute].set_type(type);
}

/// The constant waits for `after`, so that it is in the same loop.
proto::NodeDef constantAfter(const std::string &name, const Tensor &value,
                             StringRef after) {
  proto::NodeDef node = formats::constantNode(name, formats::toProto(value));
  node.add_input(controlOn(after));
  return node;
}

void becomeGather(proto::NodeDef &node, proto::DataType type, Nodes &nodes) {
  auto *batch = model::findAttr(node, "batch_dims", proto::AttrValue::kI);
  int32_t axis = batch ? batch->i() : 0;
  if (axis < 0 || node.input_size() < 2)
    throw Error(Code::InvalidArgument,
                "it needs indices, and batch_dims of at least 0");
  std::string name = node.name() + "/frozen_axis";
  *nodes.Add() =
      constantAfter(name, Tensor::of<int32_t>({}, {axis}), node.input(1));
  become(node, "GatherV2", {"Tindices", "batch_dims"});
  setType(node, "Tparams", type);
  setType(node, "Taxis", proto::DT_INT32);
  node.add_input(name);
  std::rotate(node.mutable_input()->pointer_begin() + 2,
              node.mutable_input()->pointer_end() - 1,
              node.mutable_input()->pointer_end());
}

} // namespace

bool forwardsVariable(const proto::NodeDef &node, bool isResource) {
  StringRef op = tf::plainFormOf(node.op());
  // A plain Switch or Enter reads a ref variable, but passes a handle on.
  bool isRefForm = tf::is(node.op(), tf::Fact::TakesReference);
  return op == "Identity" ||
         ((isRefForm || isResource) && (op == "Switch" || op == "Enter"));
}

bool readTensorInstead(proto::NodeDef &node, proto::DataType type,
                       Nodes &nodes) {
  StringRef op = node.op();
  if (forwardsVariable(node, /*isResource=*/true)) {
    node.set_op(tf::plainFormOf(op).str());
    setType(node, "T", type);
  } else if (op == "ReadVariableOp") {
    become(node, "Identity");
    setType(node, "T", type);
  } else if (op == "VariableShape") {
    become(node, "Shape", {"out_type"});
    setType(node, "T", type);
  } else if (op == "ResourceGatherNd") {
    become(node, "GatherNd", {"Tindices"});
    setType(node, "Tparams", type);
  } else if (op == "ResourceGather") {
    becomeGather(node, type, nodes);
  } else if (op == "VarIsInitializedOp" || op == "IsVariableInitialized") {
    node =
        constantAfter(node.name(), Tensor::of<bool>({}, {true}), node.input(0));
  } else {
    return false;
  }
  return true;
}

void dropWrite(proto::NodeDef &node, proto::DataType type, bool keepsPlace) {
  StringRef op = node.op();
  bool hasOutput =
      op == "ResourceCountUpTo" || tf::is(op, tf::Fact::TakesReference);
  auto inputs = std::move(*node.mutable_input());
  node.clear_input();
  become(node, hasOutput ? "Identity" : "NoOp");
  if (hasOutput) {
    node.add_input(inputs[0]);
    setType(node, "T", type);
  }
  for (const std::string &input : llvm::drop_begin(inputs))
    if (keepsPlace || input.starts_with('^'))
      node.add_input(controlOn(input));
}

void setListedType(proto::NodeDef &node, StringRef attribute, int index,
                   proto::DataType type) {
  auto &attributes = *node.mutable_attr();
  proto::AttrValue::ListValue &types =
      *attributes[attribute.str()].mutable_list();
  if (index >= types.type_size())
    throw Error(Code::InvalidArgument,
                "attribute '" + attribute.str() + "' is too short");
  types.set_type(index, type);
  if (auto shapes = attributes.find("output_shapes");
      attribute != "Tin" && shapes != attributes.end() &&
      index < shapes->second.list().shape_size())
    *shapes->second.mutable_list()->mutable_shape(index) =
        formats::toProto(std::optional<Shape>());
}

void forgetInferences(proto::NodeDef &node) {
  node.clear_experimental_type();
  for (const char *name : {"_output_shapes", "_read_only_resource_inputs",
                           "_handle_dtypes", "_handle_shapes"})
    node.mutable_attr()->erase(name);
}

std::optional<CallForm> callFormOf(StringRef op) {
  op = tf::plainFormOf(op);
  if (op == "PartitionedCall")
    return CallForm{0, "Tin", "Tout"};
  if (op == "If" || op == "Case")
    return CallForm{1, "Tin", "Tout"};
  if (op == "While")
    return CallForm{0, "T", "T", /*isLoop=*/true};
  return std::nullopt;
}

llvm::SmallVector<proto::NameAttrList *>
functionAttributes(proto::NodeDef &node) {
  std::map<StringRef, proto::AttrValue *> sorted;
  for (auto &[name, value] : *node.mutable_attr())
    sorted[name] = &value;
  llvm::SmallVector<proto::NameAttrList *> functions;
  for (auto [name, value] : sorted) {
    if (value->has_func())
      functions.push_back(value->mutable_func());
    else if (value->has_list())
      for (proto::NameAttrList &function :
           *value->mutable_list()->mutable_func())
        functions.push_back(&function);
  }
  return functions;
}

} // namespace kiln::freeze
