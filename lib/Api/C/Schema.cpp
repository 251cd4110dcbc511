#include "lib/Api/C/Schema.h"

#include "lib/Api/C/Status.h"
#include "lib/Model/Graph/OpSpecs.h"
#include "lib/Model/Graph/UserOp.h"

namespace kiln::c {
namespace {

using Kind = tf::AttrDef::Kind;
using AttrDef = proto::OpDef::AttrDef;

/// Null if the attribute has no name, or is there already.
AttrDef *addAttr(proto::OpDef &schema, llvm::StringRef name, Kind kind) {
  if (name.empty() || findDeclared(schema, name))
    return nullptr;
  AttrDef *attr = schema.add_attr();
  attr->set_name(name.str());
  attr->set_type(model::typeNameOf(kind).str());
  return attr;
}

void describe(const tf::AttrDef &declared, proto::OpDef &schema) {
  AttrDef &attr = *addAttr(schema, declared.name, declared.kind);
  if (!declared.defaultValue.empty())
    *attr.mutable_default_value() =
        model::parseAttrValue(attr.type(), declared.defaultValue);
  for (llvm::StringRef choice : declared.choices)
    attr.mutable_allowed_values()->mutable_list()->add_s(choice.str());
}

proto::OpDef::ArgDef describe(const tf::ArgDef &declared,
                              proto::OpDef &schema) {
  proto::OpDef::ArgDef arg;
  arg.set_name(declared.name.str());
  arg.set_number_attr(declared.countAttr.str());
  proto::DataType usual = model::dataTypeNamed(declared.typeDefault);
  if (AttrDef *count = addAttr(schema, declared.countAttr, Kind::Int)) {
    count->set_has_minimum(true);
    count->set_minimum(!declared.mayBeEmpty);
    if (declared.mayBeEmpty)
      count->mutable_default_value()->set_i(0);
  }
  if (declared.typeAttr.empty()) {
    arg.set_type(usual);
  } else if (declared.isTypeList) {
    arg.set_type_list_attr(declared.typeAttr.str());
    if (AttrDef *types = addAttr(schema, declared.typeAttr, Kind::TypeList))
      types->mutable_default_value()->mutable_list();
  } else {
    arg.set_type_attr(declared.typeAttr.str());
    if (AttrDef *type = addAttr(schema, declared.typeAttr, Kind::Type);
        type && usual)
      type->mutable_default_value()->set_type(usual);
  }
  return arg;
}

void markReferences(const tf::OpDef &def, proto::OpDef &schema) {
  bool takes = tf::is(def.name, tf::Fact::TakesReference);
  if (takes)
    schema.mutable_input_arg(0)->set_is_ref(true);
  if (const tf::OpDef *twin = takes ? tf::findOpDef(def.resourceForm) : nullptr)
    for (auto [arg, counterpart] :
         llvm::zip(*schema.mutable_input_arg(), twin->inputs))
      arg.set_is_ref(counterpart.typeDefault == "resource");
  if (tf::is(def.name, tf::Fact::GivesReference))
    schema.mutable_output_arg(0)->set_is_ref(true);
  if (takes && tf::is(def.name, tf::Fact::Dataflow))
    for (proto::OpDef::ArgDef &arg : *schema.mutable_output_arg())
      arg.set_is_ref(!arg.type_attr().empty());
}

proto::OpDef describe(const tf::OpDef &def) {
  proto::OpDef schema;
  schema.set_name(def.name.str());
  schema.set_is_stateful(!def.isPure || tf::is(def.name, tf::Fact::OwnState));
  for (llvm::StringRef spec : def.ignored)
    *schema.add_attr() = model::parseAttrSpec(spec);
  for (const tf::AttrDef &attr : def.attrs)
    describe(attr, schema);
  for (const tf::ArgDef &input : def.inputs)
    *schema.add_input_arg() = describe(input, schema);
  for (const tf::ArgDef &output : def.outputs)
    *schema.add_output_arg() = describe(output, schema);
  markReferences(def, schema);
  return schema;
}

} // namespace

const proto::OpDef *findSchema(llvm::StringRef op) {
  const tf::OpDef *def = tf::findOpDef(op);
  if (!def)
    return nullptr;
  if (def->isUsers)
    return &model::findUserOp(op)->schema;
  static std::mutex mutex;
  static auto &described = *new std::map<const tf::OpDef *, proto::OpDef>;
  std::lock_guard lock(mutex);
  auto found = described.find(def);
  return &(found != described.end()
               ? found
               : described.emplace(def, describe(*def)).first)
              ->second;
}

Error unknownOp(const std::string &op, Code code) {
  if (isLacking(op))
    return {Code::Unimplemented,
            "unsupported op: " + op +
                "; docs/ops.md lists those that there are"};
  return {code,
          "there is no op or function named '" + op +
              "'; docs/ops.md lists the ops, and TF_LoadLibrary adds others"};
}

const AttrDef *findDeclared(const proto::OpDef &schema, llvm::StringRef attr) {
  auto found = llvm::find_if(
      schema.attr(), [&](const AttrDef &each) { return each.name() == attr; });
  return found == schema.attr().end() ? nullptr : &*found;
}

const proto::AttrValue *findValue(const proto::OpDef *schema,
                                  const proto::NodeDef &node,
                                  const std::string &attr) {
  if (auto found = node.attr().find(attr); found != node.attr().end())
    return &found->second;
  const AttrDef *declared = schema ? findDeclared(*schema, attr) : nullptr;
  return declared && declared->has_default_value() ? &declared->default_value()
                                                   : nullptr;
}

void addDefaults(const proto::OpDef *schema, proto::NodeDef &node) {
  if (schema)
    for (const AttrDef &attr : schema->attr())
      if (attr.has_default_value() && !node.attr().count(attr.name()))
        (*node.mutable_attr())[attr.name()] = attr.default_value();
}

void addTypeDefaults(const proto::OpDef &schema, proto::NodeDef &node) {
  for (const proto::OpDef::ArgDef &arg :
       llvm::concat<const proto::OpDef::ArgDef>(schema.input_arg(),
                                                schema.output_arg()))
    for (const std::string *name :
         {&arg.type_attr(), &arg.number_attr(), &arg.type_list_attr()})
      if (const proto::AttrValue *value =
              name->empty() || node.attr().count(*name)
                  ? nullptr
                  : findValue(&schema, node, *name))
        (*node.mutable_attr())[*name] = *value;
}

void checkValues(const proto::OpDef &schema, const proto::NodeDef &node) {
  for (const AttrDef &attr : schema.attr())
    if (auto found = node.attr().find(attr.name());
        found != node.attr().end() && model::attrKindNamed(attr.type()))
      model::checkAttrValue(attr, found->second);
}

model::DataTypes typesOf(const proto::OpDef &schema, const proto::NodeDef &node,
                         const proto::OpDef::ArgDef &arg) {
  constexpr int64_t kMaxCount = 1 << 20;
  auto value = [&](const std::string &name) -> const proto::AttrValue & {
    if (const proto::AttrValue *found = findValue(&schema, node, name))
      return *found;
    throw Error(Code::NotFound, "requires attribute '" + name + "'");
  };
  model::DataTypes types;
  if (!arg.type_list_attr().empty()) {
    for (int type : value(arg.type_list_attr()).list().type())
      types.push_back(model::withoutRef(static_cast<proto::DataType>(type)));
    return types;
  }
  int64_t count = arg.number_attr().empty() ? 1 : value(arg.number_attr()).i();
  if (count < 0 || count > kMaxCount)
    refuse("'" + arg.name() + "' cannot have " + std::to_string(count) +
           " tensors");
  types.assign(count, model::withoutRef(arg.type_attr().empty()
                                            ? arg.type()
                                            : value(arg.type_attr()).type()));
  return types;
}

model::DataTypes typesOf(const proto::OpDef &schema, const proto::NodeDef &node,
                         const Args &args) {
  model::DataTypes types;
  for (const proto::OpDef::ArgDef &arg : args)
    types.append(typesOf(schema, node, arg));
  return types;
}

std::pair<int, int> rangeOf(const proto::OpDef &schema,
                            const proto::NodeDef &node, const Args &args,
                            llvm::StringRef name) {
  int begin = 0;
  for (const proto::OpDef::ArgDef &arg : args) {
    int end = begin + (isList(arg) ? typesOf(schema, node, arg).size() : 1);
    if (arg.name() == name)
      return {begin, end};
    begin = end;
  }
  refuse(schema.name() + " declares nothing as '" + name.str() + "'");
}

TF_AttrType toC(Kind kind) {
  llvm::StringRef item = model::typeNameOf(kind);
  item.consume_front("list(");
  return llvm::StringSwitch<TF_AttrType>(item.rtrim(')'))
      .Case("string", TF_ATTR_STRING)
      .Case("int", TF_ATTR_INT)
      .Case("float", TF_ATTR_FLOAT)
      .Case("bool", TF_ATTR_BOOL)
      .Case("type", TF_ATTR_TYPE)
      .Case("shape", TF_ATTR_SHAPE)
      .Case("tensor", TF_ATTR_TENSOR)
      .Default(TF_ATTR_FUNC);
}

} // namespace kiln::c
