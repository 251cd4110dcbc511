#include "lib/Model/Graph/Node.h"

using namespace llvm;

namespace kiln::model {
namespace {

using proto::AttrValue;

/// Bounds the memory that a damaged count can claim.
constexpr int64_t kMaxTensorCount = 1 << 20;

const char *kindName(AttrValue::ValueCase kind) {
  switch (kind) {
  case AttrValue::kList:
    return "a list";
  case AttrValue::kS:
    return "a string";
  case AttrValue::kI:
    return "an integer";
  case AttrValue::kF:
    return "a float";
  case AttrValue::kB:
    return "a bool";
  case AttrValue::kType:
    return "a dtype";
  case AttrValue::kShape:
    return "a shape";
  case AttrValue::kTensor:
    return "a tensor";
  case AttrValue::kFunc:
    return "a function";
  default:
    return "a parameter of its function";
  }
}

int64_t tensorCount(const proto::NodeDef &node, const tf::ArgDef &arg) {
  if (arg.countAttr.empty())
    return 1;
  const AttrValue *count = findAttr(node, arg.countAttr, AttrValue::kI);
  if (!count && arg.mayBeEmpty)
    return 0;
  if (!count || count->i() < 0 || count->i() > kMaxTensorCount)
    throw Error(Code::InvalidArgument, "attribute '" + arg.countAttr.str() +
                                           "' must give the number of "
                                           "tensors in '" +
                                           arg.name.str() + "'");
  return count->i();
}

} // namespace

proto::DataType dataTypeNamed(StringRef name) {
  if (name == "resource")
    return proto::DT_RESOURCE;
  if (name == "variant")
    return proto::DT_VARIANT;
  std::optional<DType> dtype = dtypeNamed(name);
  return dtype ? static_cast<proto::DataType>(*dtype) : proto::DT_INVALID;
}

AttrValue::ValueCase storageOf(tf::AttrDef::Kind kind) {
  switch (kind) {
  case tf::AttrDef::Bool:
    return AttrValue::kB;
  case tf::AttrDef::Int:
    return AttrValue::kI;
  case tf::AttrDef::Float:
    return AttrValue::kF;
  case tf::AttrDef::String:
    return AttrValue::kS;
  case tf::AttrDef::Type:
    return AttrValue::kType;
  case tf::AttrDef::Shape:
    return AttrValue::kShape;
  case tf::AttrDef::Tensor:
    return AttrValue::kTensor;
  case tf::AttrDef::Function:
    return AttrValue::kFunc;
  default:
    return AttrValue::kList;
  }
}

std::string describe(const proto::NodeDef &node) {
  return "node '" + node.name() + "' (" + node.op() + ")";
}

const AttrValue *findAttr(const proto::NodeDef &node, StringRef name,
                          AttrValue::ValueCase kind) {
  auto found = node.attr().find(name.str());
  if (found == node.attr().end() ||
      found->second.value_case() == AttrValue::VALUE_NOT_SET)
    return nullptr;
  if (found->second.value_case() != kind)
    throw Error(Code::InvalidArgument,
                "attribute '" + name.str() + "' must be " + kindName(kind) +
                    ", not " + kindName(found->second.value_case()));
  return &found->second;
}

SmallVector<StringRef> functionsIn(const proto::NodeDef &node,
                                   const tf::AttrDef &attr) {
  SmallVector<StringRef> names;
  if (attr.kind == tf::AttrDef::Function)
    if (const AttrValue *value = findAttr(node, attr.name, AttrValue::kFunc))
      names.push_back(value->func().name());
  if (attr.kind == tf::AttrDef::FunctionList)
    if (const AttrValue *value = findAttr(node, attr.name, AttrValue::kList))
      for (const proto::NameAttrList &function : value->list().func())
        names.push_back(function.name());
  return names;
}

proto::DataType withoutRef(proto::DataType type) {
  constexpr int kRefOffset = proto::DT_FLOAT_REF - proto::DT_FLOAT;
  return type > kRefOffset && proto::DataType_IsValid(type)
             ? static_cast<proto::DataType>(type - kRefOffset)
             : type;
}

DataTypes dataTypesOf(const proto::NodeDef &node, ArrayRef<tf::ArgDef> args) {
  DataTypes types;
  for (const tf::ArgDef &arg : args) {
    if (arg.isTypeList) {
      if (auto *value = findAttr(node, arg.typeAttr, AttrValue::kList))
        for (int type : value->list().type())
          types.push_back(withoutRef(static_cast<proto::DataType>(type)));
      continue;
    }
    const AttrValue *value = findAttr(node, arg.typeAttr, AttrValue::kType);
    types.append(tensorCount(node, arg), value
                                             ? withoutRef(value->type())
                                             : dataTypeNamed(arg.typeDefault));
  }
  return types;
}

DataTypes dataTypesOf(
    const google::protobuf::RepeatedPtrField<proto::OpDef::ArgDef> &args) {
  DataTypes types;
  for (const proto::OpDef::ArgDef &arg : args) {
    if (arg.type() == proto::DT_INVALID || !arg.number_attr().empty())
      throw Error(Code::Unimplemented,
                  "the type of '" + arg.name() +
                      "' depends on attributes, which is not supported for a "
                      "function");
    types.push_back(withoutRef(arg.type()));
  }
  return types;
}

std::string variableOf(const proto::NodeDef &handle) {
  auto text = [&](StringRef name) -> StringRef {
    const AttrValue *value = findAttr(handle, name, AttrValue::kS);
    return value ? StringRef(value->s()) : "";
  };
  StringRef shared = text("shared_name");
  return tf::variableName(text("container"),
                          shared.empty() ? StringRef(handle.name()) : shared,
                          handle.name());
}

} // namespace kiln::model
