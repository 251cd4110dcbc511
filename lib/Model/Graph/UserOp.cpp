#include "lib/Model/Graph/UserOp.h"

#include "lib/Model/Formats/ProtoParsing.h"
#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Graph/OpSpecs.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

#include <google/protobuf/text_format.h>

using namespace llvm;

namespace kiln::model {
namespace {

/// Holds what a `tf::OpDef` only refers to.
struct Registered : UserOp {
  explicit Registered(UserOp op);

  std::vector<tf::ArgDef> ownInputs, ownOutputs;
  std::vector<tf::AttrDef> ownAttrs;
};

StringRef nameOfType(proto::DataType type) {
  return type == proto::DT_INVALID ? "" : nameOf(formats::toDType(type));
}

tf::ArgDef declare(const proto::OpDef::ArgDef &arg,
                   const proto::OpDef &schema) {
  if (arg.is_ref() || arg.type() == proto::DT_RESOURCE ||
      arg.type() == proto::DT_VARIANT)
    throw Error(Code::Unimplemented,
                "'" + arg.name() +
                    "' must be a tensor of values, not a reference, "
                    "a resource or a variant");
  bool isTypeList = !arg.type_list_attr().empty();
  // `complete` checks the counts and the dtypes.
  tf::ArgDef def{.name = arg.name(),
                 .typeAttr =
                     isTypeList ? arg.type_list_attr() : arg.type_attr(),
                 .typeDefault = nameOfType(arg.type()),
                 .countAttr = arg.number_attr(),
                 .isTypeList = isTypeList,
                 .mayBeEmpty = true};
  for (const proto::OpDef::AttrDef &attr : schema.attr())
    if (attr.name() == arg.type_attr())
      def.typeDefault = nameOfType(attr.default_value().type());
  return def;
}

Registered::Registered(UserOp op) : UserOp(std::move(op)) {
  for (const proto::OpDef::ArgDef &arg : schema.input_arg())
    ownInputs.push_back(declare(arg, schema));
  for (const proto::OpDef::ArgDef &arg : schema.output_arg())
    ownOutputs.push_back(declare(arg, schema));
  for (const proto::OpDef::AttrDef &attr : schema.attr()) {
    if (StringRef(attr.type()).contains("func"))
      throw Error(Code::Unimplemented,
                  "attribute '" + attr.name() + "' cannot be a function");
    ownAttrs.push_back({.name = attr.name(),
                        .kind = *attrKindNamed(attr.type()),
                        .storedName = attr.name(),
                        .isOptional = attr.has_default_value()});
  }
  name = schema.name();
  inputs = ownInputs;
  outputs = ownOutputs;
  attrs = ownAttrs;
  isPure = !schema.is_stateful();
  isUsers = true;
}

/// Such as "ZeroOut" or "Addons>Resampler".
bool isOpName(StringRef name) {
  return all_of(split(name, '>'), [](StringRef part) {
    return !part.empty() && isUpper(part[0]) &&
           all_of(part, [](char c) { return isAlnum(c) || c == '_'; });
  });
}

} // namespace

proto::NodeDef UserOp::complete(const proto::NodeDef &node) const {
  proto::NodeDef whole;
  whole.set_op(node.op());
  for (const proto::OpDef::AttrDef &attr : schema.attr()) {
    auto given = node.attr().find(attr.name());
    if (given == node.attr().end() && !attr.has_default_value())
      throw Error(Code::InvalidArgument,
                  "requires attribute '" + attr.name() + "'");
    const proto::AttrValue &value =
        given == node.attr().end() ? attr.default_value() : given->second;
    checkAttrValue(attr, value);
    (*whole.mutable_attr())[attr.name()] = value;
  }
  if (const proto::AttrValue *label =
          findAttr(node, kKernelLabelAttr, proto::AttrValue::kS))
    (*whole.mutable_attr())[kKernelLabelAttr] = *label;
  for (proto::DataType type : dataTypesOf(whole, inputs))
    formats::toDType(type);
  for (proto::DataType type : dataTypesOf(whole, outputs))
    formats::toDType(type);
  return whole;
}

proto::OpDef parseSchema(const std::string &name, ArrayRef<std::string> inputs,
                         ArrayRef<std::string> outputs,
                         ArrayRef<std::string> attrs) {
  if (!isOpName(name))
    throw Error(Code::InvalidArgument,
                "an op's name is a capital letter, and then "
                "letters, digits and underscores");
  proto::OpDef schema;
  schema.set_name(name);
  StringSet<> names;
  auto claimed = [&](auto part) {
    if (!names.insert(part.name()).second)
      throw Error(Code::InvalidArgument,
                  "the name '" + part.name() + "' is used twice");
    return part;
  };
  for (const std::string &spec : attrs)
    *schema.add_attr() = claimed(parseAttrSpec(spec));
  for (const std::string &spec : inputs)
    *schema.add_input_arg() = claimed(parseArgSpec(spec, schema));
  for (const std::string &spec : outputs)
    *schema.add_output_arg() = claimed(parseArgSpec(spec, schema));
  return schema;
}

void addUserOp(UserOp op) {
  auto registered = std::make_unique<Registered>(std::move(op));
  tf::addOpDef(*registered);
  std::ignore = registered.release();
}

std::string printUserNode(proto::NodeDef node) {
  node.clear_op();
  google::protobuf::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  std::string text;
  printer.PrintToString(node, &text);
  return StringRef(text).rtrim().str();
}

proto::NodeDef parseUserNode(const std::string &type, const std::string &text) {
  proto::NodeDef node;
  if (std::optional<std::string> fault = formats::parseTextProto(text, node))
    throw Error(Code::InvalidArgument, "its node is not a NodeDef: " + *fault);
  node.set_op(type);
  const UserOp *op = findUserOp(type);
  if (!op)
    throw Error(Code::NotFound,
                "no op named '" + type +
                    "' has been registered; load its library first");
  return op->complete(node);
}

} // namespace kiln::model
