#include "lib/Compiler/Import/NodeImporter.h"

#include "dialects/tf/ControlFlowOps.h"
#include "dialects/tf/Devices.h"
#include "dialects/tf/UserOps.h"
#include "dialects/tf/VariableOps.h"
#include "lib/Compiler/Import/Constants.h"
#include "lib/Compiler/Import/EntryFunction.h"
#include "lib/Compiler/Import/ErrorCapture.h"
#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Graph/NodeCheck.h"
#include "lib/Model/Graph/UserOp.h"
#include "runtime/Names.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace kiln::import {
namespace {

using proto::AttrValue;

Attribute segmentSizes(const proto::NodeDef &node, ArrayRef<tf::ArgDef> args,
                       Builder &builder) {
  return builder.getDenseI32ArrayAttr(
      llvm::map_to_vector(args, [&](const tf::ArgDef &arg) {
        return static_cast<int32_t>(model::dataTypesOf(node, arg).size());
      }));
}

void addDeviceWishes(const proto::NodeDef &node, OperationState &state,
                     Builder &builder) {
  if (!node.device().empty())
    state.addAttribute(tf::kDeviceAttr, builder.getStringAttr(node.device()));
  SmallVector<StringRef> partners;
  if (auto classes = node.attr().find("_class"); classes != node.attr().end())
    for (StringRef name : classes->second.list().s())
      if (name.consume_front("loc:@"))
        partners.push_back(name);
  if (!partners.empty())
    state.addAttribute(tf::kColocationAttr, builder.getStrArrayAttr(partners));
}

void verifyOp(Operation *op) {
  ErrorCapture capture(*op->getContext());
  if (succeeded(op->getName().verifyInvariants(op)))
    return;
  StringRef cause = capture.cause();
  cause.consume_front("'" + op->getName().getStringRef().str() + "' op ");
  throw Error(Code::InvalidArgument, cause.str());
}

} // namespace

Operation *NodeImporter::import(const proto::NodeDef &node,
                                ValueRange operands) {
  const proto::FunctionDef *callee = library.find(node.op());
  const tf::OpDef *def = tf::findOpDef(node.op());
  model::checkInputCount(node, operands.size(), library);
  OperationState state = callee         ? buildCall(node, *callee)
                         : def->isUsers ? buildUserOp(node, operands)
                                        : buildOp(node, *def, operands);
  state.addOperands(operands);
  addDeviceWishes(node, state, builder);
  Operation *op = builder.create(state);
  verifyOp(op);
  // A location may be lost in print, and a variable must keep its name.
  TypeSwitch<Operation *>(op)
      .Case<tf::VarHandleOp, tf::VariableOp, tf::VariableV2Op>([&](auto each) {
        StringRef shared = each.getSharedName();
        if ((shared.empty() || shared == StringRef(runtime::kAnonymousName)) &&
            (isa<tf::VarHandleOp>(op) || !node.name().starts_with('_')))
          each.setSharedName(node.name());
      });
  return op;
}

OperationState NodeImporter::buildCall(const proto::NodeDef &node,
                                       const proto::FunctionDef &callee) const {
  OperationState state(locationOf(node),
                       tf::StatefulPartitionedCallOp::getOperationName());
  for (proto::DataType type :
       model::dataTypesOf(callee.signature().output_arg()))
    state.addTypes(tensorType(type));
  state.addAttribute("f", convertFunction(node.op()));
  return state;
}

OperationState NodeImporter::buildUserOp(const proto::NodeDef &given,
                                         ValueRange operands) const {
  const model::UserOp &op = *model::findUserOp(given.op());
  proto::NodeDef node = op.complete(given);
  for (auto [i, type, operand] :
       llvm::enumerate(model::dataTypesOf(node, op.inputs), operands))
    if (Type wanted = elementType(type);
        wanted != getElementTypeOrSelf(operand))
      throw Error(Code::InvalidArgument, "input " + std::to_string(i) +
                                             " must be " +
                                             tf::dtypeName(wanted) + ", not " +
                                             tf::dtypeName(operand.getType()));
  OperationState state(locationOf(given),
                       op.isPure ? tf::UserOp::getOperationName()
                                 : tf::StatefulUserOp::getOperationName());
  for (proto::DataType type : model::dataTypesOf(node, op.outputs))
    state.addTypes(tensorType(type));
  state.addAttribute("user_op", builder.getStringAttr(node.op()));
  state.addAttribute("node", builder.getStringAttr(model::printUserNode(node)));
  return state;
}

OperationState NodeImporter::buildOp(const proto::NodeDef &node,
                                     const tf::OpDef &def,
                                     ValueRange operands) const {
  OperationState state(locationOf(node), "tf." + node.op());
  for (const tf::ArgDef &output : def.outputs)
    for (proto::DataType type : model::dataTypesOf(node, output))
      state.addTypes(resultType(type, output, def, operands));
  for (const tf::AttrDef &attr : def.attrs)
    if (Attribute value = convert(node, attr))
      state.addAttribute(attr.storedName, value);
  if (state.name.hasTrait<OpTrait::AttrSizedOperandSegments>())
    state.addAttribute(tf::kOperandSegments,
                       segmentSizes(node, def.inputs, builder));
  if (state.name.hasTrait<OpTrait::AttrSizedResultSegments>())
    state.addAttribute(tf::kResultSegments,
                       segmentSizes(node, def.outputs, builder));
  return state;
}

Type NodeImporter::resultType(proto::DataType type, const tf::ArgDef &output,
                              const tf::OpDef &def, ValueRange operands) const {
  if (type != proto::DT_INVALID)
    return tensorType(type);
  // An input that shares the missing attribute says what it was.
  for (auto [input, operand] : llvm::zip(def.inputs, operands)) {
    if (input.typeAttr == output.typeAttr)
      return UnrankedTensorType::get(getElementTypeOrSelf(operand));
    if (input.isVariadic())
      break;
  }
  throw Error(Code::InvalidArgument,
              "requires attribute '" + output.typeAttr.str() + "'");
}

Attribute NodeImporter::convert(const proto::NodeDef &node,
                                const tf::AttrDef &attr) const {
  const AttrValue *value =
      model::findAttr(node, attr.name, model::storageOf(attr.kind));
  if (!value)
    return {};
  switch (attr.kind) {
  case tf::AttrDef::Bool:
    return builder.getBoolAttr(value->b());
  case tf::AttrDef::Int:
    return builder.getI64IntegerAttr(value->i());
  case tf::AttrDef::Float:
    return builder.getF32FloatAttr(value->f());
  case tf::AttrDef::String:
    return builder.getStringAttr(value->s());
  case tf::AttrDef::Type:
    return TypeAttr::get(elementType(model::withoutRef(value->type())));
  case tf::AttrDef::Shape:
    return convertShape(value->shape());
  case tf::AttrDef::Tensor:
    return toElementsAttr(value->tensor(), owner, node.name(),
                          builder.getContext());
  case tf::AttrDef::Function:
    return convertFunction(value->func().name());
  case tf::AttrDef::IntList:
    return builder.getDenseI64ArrayAttr(
        llvm::to_vector_of<int64_t>(value->list().i()));
  case tf::AttrDef::FloatList:
    return builder.getDenseF32ArrayAttr(
        llvm::to_vector_of<float>(value->list().f()));
  case tf::AttrDef::StringList:
    return builder.getStrArrayAttr(
        llvm::to_vector_of<StringRef>(value->list().s()));
  case tf::AttrDef::TypeList:
    return builder.getTypeArrayAttr(
        llvm::map_to_vector(value->list().type(), [&](int type) {
          return elementType(
              model::withoutRef(static_cast<proto::DataType>(type)));
        }));
  case tf::AttrDef::ShapeList:
    return builder.getArrayAttr(llvm::map_to_vector(
        value->list().shape(), [&](const proto::TensorShapeProto &shape) {
          return convertShape(shape);
        }));
  case tf::AttrDef::BoolList:
  case tf::AttrDef::TensorList:
    llvm_unreachable("a user's op keeps its attributes as text");
  case tf::AttrDef::FunctionList:
    break;
  }
  return builder.getArrayAttr(
      llvm::map_to_vector(model::functionsIn(node, attr), [&](StringRef name) {
        return convertFunction(name);
      }));
}

Attribute
NodeImporter::convertShape(const proto::TensorShapeProto &shape) const {
  Type unused = builder.getF32Type();
  std::optional<Shape> sizes = formats::toShape(shape);
  if (!sizes)
    return TypeAttr::get(UnrankedTensorType::get(unused));
  llvm::replace(*sizes, int64_t{-1}, ShapedType::kDynamic);
  return TypeAttr::get(RankedTensorType::get(*sizes, unused));
}

Attribute NodeImporter::convertFunction(StringRef name) const {
  return FlatSymbolRefAttr::get(builder.getContext(), symbolFor(name));
}

std::string NodeImporter::symbolFor(StringRef function) const {
  std::string symbol = function.str();
  if (function == kEntryName)
    while (library.find(symbol))
      symbol += '_';
  return symbol;
}

Type NodeImporter::elementType(proto::DataType type) const {
  if (type == proto::DT_RESOURCE)
    return builder.getType<tf::ResourceType>();
  if (type == proto::DT_VARIANT)
    return builder.getType<tf::VariantType>();
  return tf::elementTypeOf(formats::toDType(type), builder.getContext());
}

Type NodeImporter::tensorType(proto::DataType type) const {
  return UnrankedTensorType::get(elementType(type));
}

Location NodeImporter::locationOf(const proto::NodeDef &node) const {
  return NameLoc::get(builder.getStringAttr(node.name()));
}

} // namespace kiln::import
