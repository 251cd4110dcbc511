#include "lib/Api/Graph/NodeAttributes.h"

#include "lib/Api/Graph/OperationImpl.h"
#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Graph/UserOp.h"

#include <google/protobuf/util/message_differencer.h>

namespace kiln::graph {
namespace {

using formats::toProto;

/// Stores a value in `attr`, and returns its kind.
struct Encoder {
  using Kind = tf::AttrDef::Kind;
  using List = proto::AttrValue::ListValue;

  // clang-format off
  Kind operator()(bool x) { attr.set_b(x); return Kind::Bool; }
  Kind operator()(int64_t x) { attr.set_i(x); return Kind::Int; }
  Kind operator()(float x) { attr.set_f(x); return Kind::Float; }
  Kind operator()(const std::string &x) { attr.set_s(x); return Kind::String; }
  Kind operator()(DType x) { attr.set_type(toProto(x)); return Kind::Type; }
  Kind operator()(const PartialShape &x) { *attr.mutable_shape() = toProto(x.sizes()); return Kind::Shape; }
  Kind operator()(const Tensor &x) { *attr.mutable_tensor() = toProto(x); return Kind::Tensor; }
  Kind operator()(const FunctionName &x) { attr.mutable_func()->set_name(x.name); return Kind::Function; }

  static void add(List &list, bool x) { list.add_b(x); }
  static void add(List &list, const Tensor &x) { *list.add_tensor() = toProto(x); }
  static void add(List &list, int64_t x) { list.add_i(x); }
  static void add(List &list, float x) { list.add_f(x); }
  static void add(List &list, const std::string &x) { list.add_s(x); }
  static void add(List &list, DType x) { list.add_type(toProto(x)); }
  static void add(List &list, const PartialShape &x) { *list.add_shape() = toProto(x.sizes()); }
  static void add(List &list, const FunctionName &x) { list.add_func()->set_name(x.name); }

  Kind operator()(const std::vector<int64_t> &x) { return fill(x, Kind::IntList); }
  Kind operator()(const std::vector<float> &x) { return fill(x, Kind::FloatList); }
  Kind operator()(const std::vector<std::string> &x) { return fill(x, Kind::StringList); }
  Kind operator()(const std::vector<DType> &x) { return fill(x, Kind::TypeList); }
  Kind operator()(const std::vector<PartialShape> &x) { return fill(x, Kind::ShapeList); }
  Kind operator()(const std::vector<FunctionName> &x) { return fill(x, Kind::FunctionList); }
  Kind operator()(const std::vector<bool> &x) { return fill(x, Kind::BoolList); }
  Kind operator()(const std::vector<Tensor> &x) { return fill(x, Kind::TensorList); }
  // clang-format on

  template <typename T> Kind fill(const std::vector<T> &values, Kind kind) {
    List &list = *attr.mutable_list();
    for (const T &value : values)
      add(list, value);
    return kind;
  }

  proto::AttrValue &attr;
};

/// An attribute that the declaration leaves out may still matter to TensorFlow,
/// so it is stored unchecked.
void setGiven(proto::NodeDef &node, const tf::OpDef &def,
              const std::string &name, const AttrValue &value) {
  Encoder encode{(*node.mutable_attr())[name]};
  tf::AttrDef::Kind kind = std::visit(encode, value);
  auto declared = std::ranges::find(def.attrs, name, &tf::AttrDef::name);
  if (declared == def.attrs.end() || declared->kind == kind)
    return;
  // `Shape` and a list of integers are one C++ type.
  if (declared->kind == tf::AttrDef::Shape && kind == tf::AttrDef::IntList)
    encode(PartialShape(std::get<Shape>(value)));
  else
    throw Error(Code::InvalidArgument,
                "attribute '" + name + "' has the wrong kind of value");
}

std::string show(const proto::AttrValue &value) {
  if (value.value_case() == proto::AttrValue::kI)
    return std::to_string(value.i());
  if (std::optional<DType> dtype = dtypeFromNumber(value.type()))
    return std::string(nameOf(*dtype));
  return value.ShortDebugString();
}

/// Sets an attribute that `arg` decides, unless it is set and agrees.
void imply(proto::NodeDef &node, const tf::ArgDef &arg, llvm::StringRef name,
           const proto::AttrValue &value) {
  auto [entry, isNew] = node.mutable_attr()->insert({name.str(), value});
  using google::protobuf::util::MessageDifferencer;
  if (!isNew && !MessageDifferencer::Equals(entry->second, value))
    throw Error(Code::InvalidArgument,
                "'" + arg.name.str() + "' needs the attribute '" + name.str() +
                    "' to be " + show(value) + ", but it is " +
                    show(entry->second));
}

void setImplied(proto::NodeDef &node, const tf::ArgDef &arg,
                llvm::ArrayRef<proto::DataType> tensors) {
  if (!arg.isVariadic() && tensors.size() != 1)
    throw Error(Code::InvalidArgument,
                "input '" + arg.name.str() + "' is one tensor, not a list");
  proto::AttrValue value;
  if (arg.isTypeList) {
    proto::AttrValue::ListValue &list = *value.mutable_list();
    list.mutable_type()->Add(tensors.begin(), tensors.end());
    return imply(node, arg, arg.typeAttr, value);
  }
  if (!arg.countAttr.empty()) {
    value.set_i(tensors.size());
    imply(node, arg, arg.countAttr, value);
  }
  if (arg.typeAttr.empty())
    return;
  for (proto::DataType type : tensors) {
    value.set_type(type);
    imply(node, arg, arg.typeAttr, value);
  }
}

/// The dtype of a `Const` is that of its value.
void setConstDType(proto::NodeDef &node, const tf::OpDef &def) {
  if (auto *tensor =
          model::findAttr(node, "value", proto::AttrValue::kTensor)) {
    proto::AttrValue value;
    value.set_type(tensor->tensor().dtype());
    imply(node, def.outputs.front(), "dtype", value);
  }
}

PartialShape shapeFrom(const proto::TensorShapeProto &message) {
  std::optional<Shape> sizes = formats::toShape(message);
  return sizes ? PartialShape(*sizes) : PartialShape::unknownRank();
}

/// Only its declaration tells the kind of an empty list.
std::optional<AttrValue> decodeList(const proto::AttrValue::ListValue &list,
                                    const tf::AttrDef *declared) {
  auto is = [&](tf::AttrDef::Kind kind, int size) {
    return size || (declared && declared->kind == kind);
  };
  if (is(tf::AttrDef::IntList, list.i_size()))
    return Shape(list.i().begin(), list.i().end());
  if (is(tf::AttrDef::FloatList, list.f_size()))
    return std::vector<float>(list.f().begin(), list.f().end());
  if (is(tf::AttrDef::StringList, list.s_size()))
    return std::vector<std::string>(list.s().begin(), list.s().end());
  if (is(tf::AttrDef::ShapeList, list.shape_size())) {
    std::vector<PartialShape> shapes;
    llvm::append_range(shapes, llvm::map_range(list.shape(), shapeFrom));
    return shapes;
  }
  if (is(tf::AttrDef::BoolList, list.b_size()))
    return std::vector<bool>(list.b().begin(), list.b().end());
  if (is(tf::AttrDef::TensorList, list.tensor_size())) {
    std::vector<Tensor> tensors;
    for (const proto::TensorProto &tensor : list.tensor())
      tensors.push_back(formats::toTensor(tensor, nullptr));
    return tensors;
  }
  std::vector<DType> dtypes;
  for (int type : list.type())
    if (std::optional<DType> dtype =
            formats::findDType(static_cast<proto::DataType>(type)))
      dtypes.push_back(*dtype);
  if (is(tf::AttrDef::TypeList, list.type_size()) &&
      std::ssize(dtypes) == list.type_size())
    return dtypes;
  return std::nullopt;
}

std::optional<AttrValue> decode(const proto::AttrValue &value,
                                const tf::AttrDef *declared) {
  switch (value.value_case()) {
  case proto::AttrValue::kB:
    return value.b();
  case proto::AttrValue::kI:
    return value.i();
  case proto::AttrValue::kF:
    return value.f();
  case proto::AttrValue::kS:
    return value.s();
  case proto::AttrValue::kType:
    return formats::findDType(value.type());
  case proto::AttrValue::kShape:
    return shapeFrom(value.shape());
  case proto::AttrValue::kTensor:
    return formats::toTensor(value.tensor(), nullptr);
  case proto::AttrValue::kList:
    return decodeList(value.list(), declared);
  default:
    return std::nullopt;
  }
}

} // namespace

std::map<std::string, AttrValue> attributesOf(const proto::NodeDef &node) {
  const tf::OpDef *def = tf::findOpDef(node.op());
  llvm::ArrayRef<tf::AttrDef> attrs =
      def ? def->attrs : llvm::ArrayRef<tf::AttrDef>();
  std::map<std::string, AttrValue> decoded;
  for (const auto &[name, value] : node.attr()) {
    const auto *declared = std::ranges::find(attrs, name, &tf::AttrDef::name);
    if (std::optional<AttrValue> found =
            name.starts_with('_')
                ? std::nullopt
                : decode(value, declared == attrs.end() ? nullptr : declared))
      decoded.emplace(name, std::move(*found));
  }
  return decoded;
}

void setImpliedAttributes(proto::NodeDef &node, const tf::OpDef &def,
                          llvm::ArrayRef<model::DataTypes> inputs) {
  if (inputs.size() != def.inputs.size())
    throw Error(Code::InvalidArgument,
                "it takes " + std::to_string(def.inputs.size()) +
                    " inputs or lists of inputs, but has " +
                    std::to_string(inputs.size()));
  for (auto [arg, types] : llvm::zip(def.inputs, inputs))
    setImplied(node, arg, types);
}

void setAttributes(proto::NodeDef &node, const OperationSpec &spec) {
  const tf::OpDef *def = tf::findOpDef(spec.type);
  if (!def)
    return;
  for (const auto &[name, value] : spec.attrs)
    setGiven(node, *def, name, value);
  std::vector<model::DataTypes> inputs;
  inputs.reserve(spec.inputs.size());
  for (const std::vector<Output> &list : spec.inputs)
    inputs.push_back(llvm::map_to_vector<1>(list, dataTypeOf));
  setImpliedAttributes(node, *def, inputs);
  if (spec.type == "Const")
    setConstDType(node, *def);
  // A default may decide how many outputs there are.
  if (const model::UserOp *op = model::findUserOp(spec.type)) {
    proto::NodeDef whole = op->complete(node);
    node.mutable_attr()->insert(whole.attr().begin(), whole.attr().end());
  }
}

} // namespace kiln::graph
