#include "lib/Api/C/Attributes.h"

#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Graph/OpSpecs.h"

#include <utility>

namespace kiln::c {
namespace {

using proto::AttrValue;

const AttrValue &valueOf(const proto::OpDef *schema, const proto::NodeDef &node,
                         const char *name, Code absent) {
  if (const AttrValue *value = findValue(schema, node, name))
    return *value;
  throw Error(absent,
              model::describe(node) + ": it has no attribute '" + name + "'");
}

} // namespace

void store(AttrValue &to, Sizes x) {
  *to.mutable_shape() = formats::toProto(
      x.rank < 0 ? std::nullopt : std::optional(shapeOf(x.sizes, x.rank)));
}

void append(AttrValue::ListValue &list, AttrValue item) {
  switch (item.value_case()) {
  case AttrValue::kS:
    return list.add_s(std::move(*item.mutable_s()));
  case AttrValue::kI:
    return list.add_i(item.i());
  case AttrValue::kF:
    return list.add_f(item.f());
  case AttrValue::kB:
    return list.add_b(item.b());
  case AttrValue::kType:
    return list.add_type(item.type());
  case AttrValue::kShape:
    return list.add_shape()->Swap(item.mutable_shape());
  case AttrValue::kTensor:
    return list.add_tensor()->Swap(item.mutable_tensor());
  default:
    return list.add_func()->Swap(item.mutable_func());
  }
}

AttrReader::AttrReader(const proto::OpDef *schema, const proto::NodeDef &node,
                       const char *name, Code absent)
    : value(valueOf(schema, node, name, absent)), name(name),
      declared(schema ? findDeclared(*schema, name) : nullptr) {}

TF_AttrMetadata AttrReader::metadata() const {
  if (value.has_list()) {
    const AttrValue::ListValue &list = value.list();
    std::optional<Kind> kind = model::kindOf(list);
    if (!kind && declared)
      kind = model::attrKindNamed(declared->type());
    TF_AttrMetadata found{true, model::lengthOf(list),
                          toC(kind.value_or(Kind::IntList)), -1};
    if (list.s_size() || list.shape_size())
      found.total_size = 0;
    for (const std::string &text : list.s())
      found.total_size += std::ssize(text);
    for (const proto::TensorShapeProto &shape : list.shape())
      found.total_size += shape.dim_size();
    return found;
  }
  if (value.value_case() == AttrValue::kS)
    return {false, -1, TF_ATTR_STRING, std::ssize(value.s())};
  if (value.has_shape())
    return {false, -1, TF_ATTR_SHAPE,
            value.shape().unknown_rank() ? -1 : value.shape().dim_size()};
  for (Kind kind : {Kind::Int, Kind::Float, Kind::Bool, Kind::Type,
                    Kind::Tensor, Kind::Function})
    if (value.value_case() == model::storageOf(kind))
      return {false, -1, toC(kind), -1};
  if (value.value_case() != AttrValue::kPlaceholder)
    refuse("attribute '" + name + "' has no value");
  return {false, -1, TF_ATTR_PLACEHOLDER, -1};
}

const AttrValue &AttrReader::as(Kind kind) const {
  if (value.value_case() != model::storageOf(kind) ||
      model::kindOf(value.list()).value_or(kind) != kind)
    refuse("attribute '" + name + "' does not have the type " +
           model::typeNameOf(kind).str());
  return value;
}

std::vector<AttrValue> AttrReader::items(Kind kind, int room) const {
  const AttrValue::ListValue &list = as(kind).list();
  std::vector<AttrValue> found(std::clamp(room, 0, model::lengthOf(list)));
  for (auto [i, item] : llvm::enumerate(found)) {
    if (kind == Kind::IntList)
      item.set_i(list.i(i));
    else if (kind == Kind::FloatList)
      item.set_f(list.f(i));
    else if (kind == Kind::BoolList)
      item.set_b(list.b(i));
    else if (kind == Kind::TypeList)
      item.set_type(list.type(i));
    else
      *item.mutable_tensor() = list.tensor(i);
  }
  return found;
}

void AttrReader::readString(void *bytes, size_t room) const {
  as(Kind::String).s().copy(static_cast<char *>(bytes), room);
}

void AttrReader::readStrings(void **to, size_t *lengths, int room,
                             void *storage, size_t storageSize) const {
  const auto &texts = as(Kind::StringList).list().s();
  char *next = static_cast<char *>(storage);
  for (int i = 0; i < std::min(room, texts.size()); ++i) {
    if (texts[i].size() > storageSize)
      refuse("the storage is too small for attribute '" + name + "'");
    to[i] = next;
    lengths[i] = texts[i].copy(next, storageSize);
    next += lengths[i];
    storageSize -= lengths[i];
  }
}

void AttrReader::convert(const AttrValue &x, int32_t &to) const {
  if (!std::in_range<int32_t>(x.i()))
    refuse("attribute '" + name + "' does not fit in 32 bits");
  to = static_cast<int32_t>(x.i());
}

} // namespace kiln::c
