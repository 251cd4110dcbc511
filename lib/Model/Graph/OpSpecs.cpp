#include "lib/Model/Graph/OpSpecs.h"

#include "lib/Model/Formats/ProtoParsing.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace kiln::model {
namespace {

using Kind = tf::AttrDef::Kind;
using List = proto::AttrValue::ListValue;

constexpr std::pair<Kind, StringLiteral> kTypeNames[] = {
    {Kind::Bool, "bool"},     {Kind::BoolList, "list(bool)"},
    {Kind::Int, "int"},       {Kind::IntList, "list(int)"},
    {Kind::Float, "float"},   {Kind::FloatList, "list(float)"},
    {Kind::String, "string"}, {Kind::StringList, "list(string)"},
    {Kind::Type, "type"},     {Kind::TypeList, "list(type)"},
    {Kind::Shape, "shape"},   {Kind::ShapeList, "list(shape)"},
    {Kind::Tensor, "tensor"}, {Kind::TensorList, "list(tensor)"},
    {Kind::Function, "func"}, {Kind::FunctionList, "list(func)"}};

[[noreturn]] void refuse(const Twine &cause) {
  throw Error(Code::InvalidArgument, cause.str());
}

/// Calls `parse` with the name that `spec` starts with, and with the rest.
template <typename Parse> auto parseNamed(StringRef spec, Parse parse) {
  try {
    auto [name, rest] = spec.split(':');
    name = name.trim();
    if (name.empty() || !isAlpha(name[0]) || rest.empty() ||
        !all_of(name, [](char c) { return isAlnum(c) || c == '_'; }))
      refuse("it must start with a name and a colon");
    return parse(name.str(), rest.trim());
  } catch (const Error &error) {
    refuse("cannot read '" + spec + "': " + error.what());
  }
}

/// What stands between `open` and ")", if `text` has that form.
bool unwrap(StringRef &text, StringRef open) {
  StringRef inner = text;
  if (!inner.consume_front(open) ||
      !(inner = inner.ltrim()).consume_front("(") || !inner.consume_back(")"))
    return false;
  text = inner.trim();
  return true;
}

/// Takes the names of both TensorFlow's C++ and its Python.
std::optional<proto::DataType> findType(StringRef name) {
  proto::DataType type = dataTypeNamed(name);
  if (type != proto::DT_INVALID ||
      (name == name.lower() &&
       proto::DataType_Parse("DT_" + name.upper(), &type) &&
       type != proto::DT_INVALID))
    return type;
  return std::nullopt;
}

/// Adds the types of a class such as "numbertype", if `name` is that of one.
bool addTypeClass(StringRef name, List &allowed) {
  using namespace proto;
  bool isNumber = name == "numbertype" || name == "numerictype";
  bool isReal = name == "realnumbertype" || name == "realnumerictype";
  bool isQuantized = name == "quantizedtype";
  auto add = [&](bool wanted, std::initializer_list<DataType> types) {
    if (wanted)
      allowed.mutable_type()->Add(types.begin(), types.end());
  };
  add(isNumber || isReal,
      {DT_HALF, DT_BFLOAT16, DT_FLOAT, DT_DOUBLE, DT_INT8, DT_INT16, DT_INT32,
       DT_INT64, DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64});
  add(isNumber, {DT_COMPLEX64, DT_COMPLEX128});
  add(isNumber || isQuantized,
      {DT_QINT8, DT_QINT16, DT_QINT32, DT_QUINT8, DT_QUINT16});
  return isNumber || isReal || isQuantized;
}

/// Reads the type of one value, which may be a set of choices, and names it.
std::string parseItemType(StringRef text, proto::OpDef::AttrDef &attr) {
  if (attrKindNamed(text) && !text.contains('('))
    return text.str();
  List &allowed = *attr.mutable_allowed_values()->mutable_list();
  if (addTypeClass(text, allowed))
    return "type";
  if (!text.consume_front("{") || !text.consume_back("}"))
    refuse("'" + text + "' is not the type of an attribute");
  text = text.trim().rtrim(',');
  if (text.starts_with('\'') || text.starts_with('"')) {
    allowed = parseAttrValue("list(string)", "[" + text.str() + "]").list();
    return "string";
  }
  for (StringRef name : split(text, ',')) {
    if (std::optional<proto::DataType> type = findType(name.trim()))
      allowed.add_type(*type);
    else if (!addTypeClass(name.trim(), allowed))
      refuse("'" + name.trim() + "' is not a dtype");
  }
  return "type";
}

/// The position of the first of `wanted` that is outside quotes.
size_t findUnquoted(StringRef text, StringRef wanted) {
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (quote && text[i] == '\\')
      ++i;
    else if (quote ? text[i] == quote : StringRef("'\"").contains(text[i]))
      quote = quote ? 0 : text[i];
    else if (!quote && wanted.contains(text[i]))
      return i;
  }
  return text.size();
}

/// The attribute `name`, which must have one of the `types`.
proto::OpDef::AttrDef &attrOf(proto::OpDef &op, StringRef name,
                              std::initializer_list<StringRef> types) {
  for (proto::OpDef::AttrDef &attr : *op.mutable_attr())
    if (attr.name() == name && is_contained(types, attr.type()))
      return attr;
  refuse("there is no attribute '" + name + "' of the type " +
         join(types, " or "));
}

void needAtLeastOne(proto::OpDef::AttrDef &attr) {
  if (!attr.has_minimum()) {
    attr.set_has_minimum(true);
    attr.set_minimum(1);
  }
}

template <typename Items>
bool areAmong(const Items &items, const Items &allowed) {
  return all_of(items,
                [&](const auto &item) { return is_contained(allowed, item); });
}

std::array<std::pair<Kind, int>, 8> lengthsOf(const List &list) {
  return {{{Kind::BoolList, list.b_size()},
           {Kind::IntList, list.i_size()},
           {Kind::FloatList, list.f_size()},
           {Kind::StringList, list.s_size()},
           {Kind::TypeList, list.type_size()},
           {Kind::ShapeList, list.shape_size()},
           {Kind::TensorList, list.tensor_size()},
           {Kind::FunctionList, list.func_size()}}};
}

} // namespace

StringRef typeNameOf(Kind kind) {
  return std::ranges::find(kTypeNames, kind,
                           &std::pair<Kind, StringLiteral>::first)
      ->second;
}

std::optional<Kind> attrKindNamed(StringRef type) {
  for (auto [kind, name] : kTypeNames)
    if (name == type)
      return kind;
  return std::nullopt;
}

std::optional<Kind> kindOf(const List &list) {
  for (auto [kind, length] : lengthsOf(list))
    if (length)
      return kind;
  return std::nullopt;
}

int lengthOf(const List &list) {
  return sum_of(make_second_range(lengthsOf(list)));
}

proto::AttrValue parseAttrValue(StringRef type, StringRef text) {
  bool isList = unwrap(type, "list");
  bool isAbridged = is_contained({"bool", "int", "float", "string"}, type);
  std::string field =
      (type.take_front(isAbridged ? 1 : type.size()) + ": " + text).str();
  proto::AttrValue value;
  std::string skipped;
  if (formats::parseTextProto(isList ? "list { " + field + " }" : field, value,
                              &skipped) ||
      !skipped.empty() || isList != text.starts_with('['))
    refuse("'" + text + "' is not " + (isList ? "a list of " : "a ") + type);
  return value;
}

proto::OpDef::AttrDef parseAttrSpec(StringRef spec) {
  return parseNamed(spec, [](const std::string &name, StringRef rest) {
    proto::OpDef::AttrDef attr;
    attr.set_name(name);
    StringRef type = rest.take_front(findUnquoted(rest, ">="));
    rest = rest.drop_front(type.size());
    type = type.trim();
    bool isList = unwrap(type, "list");
    std::string item = parseItemType(type, attr);
    attr.set_type(isList ? "list(" + item + ")" : item);
    if (rest.consume_front(">=")) {
      int64_t minimum = 0;
      rest = rest.ltrim();
      if (rest.consumeInteger(10, minimum) || !(isList || item == "int"))
        refuse("only an int or a list has a minimum, and that is an integer");
      attr.set_has_minimum(true);
      attr.set_minimum(minimum);
      rest = rest.ltrim();
    }
    if (rest.consume_front("=")) {
      *attr.mutable_default_value() = parseAttrValue(attr.type(), rest.trim());
      checkAttrValue(attr, attr.default_value());
    } else if (!rest.empty()) {
      refuse("'" + rest + "' is left over");
    }
    return attr;
  });
}

proto::OpDef::ArgDef parseArgSpec(StringRef spec, proto::OpDef &op) {
  return parseNamed(spec, [&](const std::string &name, StringRef type) {
    proto::OpDef::ArgDef arg;
    arg.set_name(name);
    if (name != StringRef(name).lower())
      refuse("the name of an input or an output has no capitals");
    arg.set_is_ref(unwrap(type, "Ref"));
    bool isCounted = type.contains('*');
    if (isCounted) {
      auto [count, each] = type.split('*');
      arg.set_number_attr(count.trim().str());
      needAtLeastOne(attrOf(op, count.trim(), {"int"}));
      type = each.trim();
    }
    if (std::optional<proto::DataType> fixed = findType(type)) {
      arg.set_type(*fixed);
      return arg;
    }
    proto::OpDef::AttrDef &attr =
        isCounted ? attrOf(op, type, {"type"})
                  : attrOf(op, type, {"type", "list(type)"});
    if (attr.type() == "type") {
      arg.set_type_attr(attr.name());
    } else {
      arg.set_type_list_attr(attr.name());
      needAtLeastOne(attr);
    }
    return arg;
  });
}

void checkAttrValue(const proto::OpDef::AttrDef &attr,
                    const proto::AttrValue &value) {
  std::string subject = "attribute '" + attr.name() + "' must ";
  Kind kind = *attrKindNamed(attr.type());
  if (value.value_case() != storageOf(kind) ||
      kindOf(value.list()).value_or(kind) != kind)
    refuse(subject + "have the type " + attr.type());
  if (attr.has_minimum() &&
      (value.has_list() ? lengthOf(value.list()) : value.i()) < attr.minimum())
    refuse(subject + (value.has_list() ? "have a length of" : "be") +
           " at least " + Twine(attr.minimum()));
  if (!attr.has_allowed_values())
    return;
  List given = value.list();
  if (kind == Kind::Type)
    given.add_type(withoutRef(value.type()));
  if (kind == Kind::String)
    given.add_s(value.s());
  const List &allowed = attr.allowed_values().list();
  if (!areAmong(given.type(), allowed.type()) ||
      !areAmong(given.s(), allowed.s()))
    refuse(subject + "be among {" + allowed.ShortDebugString() + "}, not {" +
           given.ShortDebugString() + "}");
}

} // namespace kiln::model
