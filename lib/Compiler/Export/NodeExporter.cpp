#include "lib/Compiler/Export/NodeExporter.h"

#include "dialects/tf/Devices.h"
#include "dialects/tf/UserOps.h"
#include "kiln/Error.h"
#include "lib/Compiler/Import/Constants.h"
#include "lib/Compiler/Import/EntryFunction.h"
#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Graph/UserOp.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace kiln::compiler {
namespace {

using Namer = function_ref<std::string(StringRef)>;
using Kind = tf::AttrDef::Kind;

proto::TensorShapeProto shapeOf(Attribute attribute) {
  return formats::toProto(
      import::specOf("", cast<TypeAttr>(attribute).getValue()).shape);
}

/// One value that fills a large shape stays one value.
proto::TensorProto tensorOf(ElementsAttr elements) {
  auto splat = dyn_cast<SplatElementsAttr>(elements);
  if (!splat || splat.size() <= 1 || !splat.getElementType().isF32())
    return formats::toProto(import::toTensor(elements));
  proto::TensorProto message;
  message.set_dtype(proto::DT_FLOAT);
  *message.mutable_tensor_shape() =
      formats::toProto(splat.getType().getShape().vec());
  message.add_float_val(splat.getSplatValue<float>());
  return message;
}

void setList(proto::AttrValue::ListValue &list, Kind kind, Attribute attribute,
             Namer nameOf) {
  if (auto integers = dyn_cast<DenseI64ArrayAttr>(attribute))
    return list.mutable_i()->Add(integers.asArrayRef().begin(),
                                 integers.asArrayRef().end());
  if (auto reals = dyn_cast<DenseF32ArrayAttr>(attribute))
    return list.mutable_f()->Add(reals.asArrayRef().begin(),
                                 reals.asArrayRef().end());
  for (Attribute item : cast<ArrayAttr>(attribute)) {
    if (kind == Kind::StringList)
      list.add_s(cast<StringAttr>(item).str());
    else if (kind == Kind::TypeList)
      list.add_type(dataTypeOf(cast<TypeAttr>(item).getValue()));
    else if (kind == Kind::ShapeList)
      *list.add_shape() = shapeOf(item);
    else
      list.add_func()->set_name(
          nameOf(cast<FlatSymbolRefAttr>(item).getValue()));
  }
}

void set(proto::AttrValue &value, Kind kind, Attribute attribute,
         Namer nameOf) {
  switch (kind) {
  case Kind::Bool:
    return value.set_b(cast<BoolAttr>(attribute).getValue());
  case Kind::Int:
    return value.set_i(cast<IntegerAttr>(attribute).getInt());
  case Kind::Float:
    return value.set_f(cast<FloatAttr>(attribute).getValue().convertToFloat());
  case Kind::String:
    return value.set_s(cast<StringAttr>(attribute).str());
  case Kind::Type:
    return value.set_type(dataTypeOf(cast<TypeAttr>(attribute).getValue()));
  case Kind::Shape:
    *value.mutable_shape() = shapeOf(attribute);
    return;
  case Kind::Tensor:
    *value.mutable_tensor() = tensorOf(cast<ElementsAttr>(attribute));
    return;
  case Kind::Function:
    return value.mutable_func()->set_name(
        nameOf(cast<FlatSymbolRefAttr>(attribute).getValue()));
  default:
    return setList(*value.mutable_list(), kind, attribute, nameOf);
  }
}

/// Sets the attributes, such as `T` and `N`, that the IR leaves to its types.
void setImplied(proto::NodeDef &node, ArrayRef<tf::ArgDef> args,
                TypeRange types, Attribute segments) {
  auto &attrs = *node.mutable_attr();
  for (auto [arg, count] :
       llvm::zip(args, tf::countTensors(args, std::ssize(types), segments))) {
    if (!arg.countAttr.empty())
      attrs[arg.countAttr.str()].set_i(count);
    if (arg.isTypeList) {
      auto &list = *attrs[arg.typeAttr.str()].mutable_list();
      list.Clear();
      for (Type type : types.take_front(count))
        list.add_type(dataTypeOf(type));
    } else if (count && !arg.typeAttr.empty()) {
      attrs[arg.typeAttr.str()].set_type(dataTypeOf(types.front()));
    }
    types = types.drop_front(count);
  }
}

} // namespace

proto::DataType dataTypeOf(Type type) {
  Type element = getElementTypeOrSelf(type);
  if (isa<tf::ResourceType>(element))
    return proto::DT_RESOURCE;
  if (isa<tf::VariantType>(element))
    return proto::DT_VARIANT;
  if (std::optional<DType> dtype = tf::dtypeOf(element))
    return formats::toProto(*dtype);
  throw Error(Code::InvalidArgument,
              "TensorFlow has no dtype " + tf::dtypeName(type));
}

proto::NodeDef exportNode(Operation *op, Namer nameOf) {
  if (isa<tf::UserOp, tf::StatefulUserOp>(op))
    return model::parseUserNode(op->getAttrOfType<StringAttr>("user_op").str(),
                                op->getAttrOfType<StringAttr>("node").str());
  auto call = dyn_cast<func::CallOp>(op);
  const tf::OpDef *def = call ? tf::findOpDef("StatefulPartitionedCall")
                         : isa_and_nonnull<tf::TFDialect>(op->getDialect())
                             ? tf::findOpDef(op->getName().stripDialect())
                             : nullptr;
  if (!def)
    throw Error(Code::InvalidArgument,
                "TensorFlow has no such op; convert the module as it was "
                "before it was lowered");
  proto::NodeDef node;
  node.set_op(def->name.str());
  if (auto device = op->getAttrOfType<StringAttr>(tf::kDeviceAttr))
    node.set_device(device.str());
  for (const tf::AttrDef &attr : def->attrs)
    if (Attribute value =
            call ? call.getCalleeAttr() : op->getAttr(attr.storedName))
      set((*node.mutable_attr())[attr.name.str()], attr.kind, value, nameOf);
  setImplied(node, def->inputs, op->getOperandTypes(),
             op->getAttr(tf::kOperandSegments));
  setImplied(node, def->outputs, op->getResultTypes(),
             op->getAttr(tf::kResultSegments));
  return node;
}

} // namespace kiln::compiler
