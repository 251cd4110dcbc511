#include "lib/Api/Eager/OpKind.h"

#include "lib/Api/Graph/NodeAttributes.h"
#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Graph/NodeCheck.h"

#include "llvm/ADT/StringSwitch.h"

namespace kiln::eager {
namespace {

const model::Library &noFunctions() {
  static const model::Library library(
      proto::FunctionDefLibrary::default_instance());
  return library;
}

Role roleOf(const proto::NodeDef &node) {
  if (tf::is(node.op(), tf::Fact::NewTable))
    return Role::CreateResource;
  return llvm::StringSwitch<Role>(node.op())
      .Case("Const", Role::Const)
      .Case("Identity", Role::Identity)
      .Cases({"VarHandleOp", "ResourceConditionalAccumulator"},
             Role::CreateResource)
      .Case("ReadVariableOp", Role::ReadVariable)
      .Case("AssignVariableOp", Role::AssignVariable)
      .Case("ResourceAccumulatorApplyGradient", Role::ApplyGradient)
      .Case("ResourceAccumulatorTakeGradient", Role::TakeGradient)
      .Default(Role::Compiled);
}

Effect effectOf(const proto::NodeDef &node) {
  if (tf::is(node.op(), tf::Fact::ReadsVariable))
    return Effect::ReadsVariable;
  return tf::findOpDef(node.op())->isPure ? Effect::None : Effect::Other;
}

bool isHostState(const proto::NodeDef &node) {
  llvm::StringRef type = node.op();
  return tf::is(type, tf::Fact::HostState) ||
         (type == "VarHandleOp" &&
          node.attr().at("dtype").type() == proto::DT_STRING);
}

struct AttrEncoder {
  template <typename T>
    requires std::is_scalar_v<T>
  void operator()(T value) {
    key.add(value);
  }
  void operator()(const std::string &text) { key.addText(text); }
  void operator()(const FunctionName &function) { key.addText(function.name); }
  void operator()(const Tensor &tensor) {
    key.addText(formats::toProto(tensor).SerializeAsString());
  }
  void operator()(const PartialShape &shape) {
    key.add(shape.sizes().has_value());
    (*this)(shape.sizes().value_or(Shape()));
  }
  template <typename T> void operator()(const std::vector<T> &list) {
    key.add(list.size());
    for (const T &item : list)
      (*this)(item);
  }

  Key &key;
};

/// The value of a constant stands in its key only by its dtype.
Key keyOf(const OperationSpec &spec) {
  Key key;
  key.addText(spec.type);
  key.add(spec.inputs.size());
  for (const std::vector<Output> &list : spec.inputs) {
    key.add(static_cast<uint32_t>(list.size()));
    for (const Output &input : list)
      key.add(static_cast<char>(dataTypeOf(input)));
  }
  for (const auto &[name, value] : spec.attrs) {
    key.addText(name);
    key.add(static_cast<char>(value.index()));
    if (const auto *tensor = std::get_if<Tensor>(&value);
        tensor && spec.type == "Const")
      key.add(tensor->dtype());
    else
      std::visit(AttrEncoder{key}, value);
  }
  return key;
}

} // namespace

OpKind::OpKind(proto::NodeDef definition)
    : node(std::move(definition)), results(node, noFunctions()),
      role(roleOf(node)), effect(effectOf(node)) {
  static std::atomic<uint64_t> count = 0;
  id = count++;
}

void refuseGraphOp(llvm::StringRef type) {
  const char *remedy =
      llvm::StringSwitch<const char *>(type)
          .Cases({"Placeholder", "PlaceholderWithDefault"},
                 "give a function an argument")
          .Cases({"Variable", "VariableV2", "TemporaryVariable", "Assign",
                  "AssignAdd", "AssignSub"},
                 "use the class Variable")
          .Case("ConditionalAccumulator", "use ResourceConditionalAccumulator")
          .Cases({"HashTable", "MutableHashTable", "MutableHashTableOfTensors"},
                 "use its V2 form")
          .Cases({"Switch", "RefSwitch", "Merge", "RefMerge", "If",
                  "StatelessIf", "Case", "StatelessCase"},
                 "use cond")
          .Cases({"Enter", "RefEnter", "Exit", "RefExit", "NextIteration",
                  "RefNextIteration", "LoopCond", "While", "StatelessWhile"},
                 "use whileLoop")
          .Cases({"PartitionedCall", "StatefulPartitionedCall"}, "use function")
          .Default(nullptr);
  if (remedy)
    throw Error(Code::InvalidArgument,
                type.str() +
                    " can only be part of a graph; in an eager session, " +
                    remedy);
}

std::shared_ptr<const OpKind> OpKinds::of(const OperationSpec &spec) {
  return known.get(keyOf(spec), [&] { return create(spec); });
}

std::shared_ptr<const OpKind> OpKinds::ofConstant(DType dtype) {
  Key key;
  key.add(dtype);
  return known.get(key, [&] {
    return create({.type = "Const", .attrs = {{"value", Tensor(dtype, {})}}});
  });
}

std::shared_ptr<const OpKind> OpKinds::create(const OperationSpec &spec) {
  proto::NodeDef node;
  node.set_name(spec.name);
  node.set_op(spec.type);
  model::DataTypes types;
  for (const std::vector<Output> &list : spec.inputs)
    llvm::append_range(types, llvm::map_range(list, dataTypeOf));
  model::atNode(node, [&] {
    graph::setAttributes(node, spec);
    if (spec.type == "Const" &&
        model::findAttr(node, "value", proto::AttrValue::kTensor)) {
      node.mutable_attr()->erase("value");
      return;
    }
    model::checkNode(node, types, noFunctions());
  });
  node.clear_name();
  auto kind = std::make_shared<OpKind>(std::move(node));
  kind->canUseGpu = !llvm::is_contained(types, proto::DT_STRING) &&
                    !kind->yields(proto::DT_STRING) && !isHostState(kind->node);
  if (kind->role != Role::Const)
    kind->attrs = spec.attrs;
  for (const std::vector<Output> &list : spec.inputs)
    kind->inputCounts.push_back(static_cast<int>(list.size()));
  return kind;
}

} // namespace kiln::eager
