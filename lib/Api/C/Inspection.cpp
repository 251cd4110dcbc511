// Reads one node of a graph. A function without a status gives zero or null for
// an input or an output that does not exist.

#include "lib/Api/C/Attributes.h"
#include "lib/Api/C/Buffer.h"
#include "lib/Api/C/Graph.h"
#include "lib/Api/Graph/OperationImpl.h"
#include "lib/Model/Formats/TensorProto.h"

using namespace kiln;
using namespace kiln::c;
using Kind = tf::AttrDef::Kind;

namespace {

/// `type`, or a reference to it if tensor `index` of `args` is declared as one.
TF_DataType asDeclared(const TF_Operation &op,
                       const Args &(proto::OpDef::*args)() const, int index,
                       proto::DataType type) {
  constexpr int kRefOffset = proto::DT_FLOAT_REF - proto::DT_FLOAT;
  if (op.schema)
    for (const proto::OpDef::ArgDef &arg : (op.schema->*args)())
      if (arg.is_ref())
        if (auto [begin, end] =
                rangeOf(*op.schema, op.node, (op.schema->*args)(), arg.name());
            begin <= index && index < end)
          return static_cast<TF_DataType>(type + kRefOffset);
  return toC(type);
}

int lengthOf(const TF_Operation &op, const Args &(proto::OpDef::*args)() const,
             const char *name) {
  if (!op.schema)
    throw unknownOp(op.node.op());
  auto [begin, end] = rangeOf(*op.schema, op.node, (op.schema->*args)(), name);
  return end - begin;
}

/// Sorted, and with those that have defaults.
std::vector<std::string> attributeNames(const TF_Operation &op) {
  std::set<std::string> names;
  for (const auto &entry : op.node.attr())
    names.insert(entry.first);
  if (op.schema)
    for (const proto::OpDef::AttrDef &attr : op.schema->attr())
      if (attr.has_default_value())
        names.insert(attr.name());
  return {names.begin(), names.end()};
}

std::string attributeName(const TF_Operation &op, int index) {
  std::vector<std::string> names = attributeNames(op);
  return names[checkIndex(index, names.size(), "attribute")];
}

/// TensorFlow's getters differ in their code for an attribute that is absent.
AttrReader attr(TF_Operation *op, const char *name,
                Code absent = Code::InvalidArgument) {
  return {op->schema, op->node, name, absent};
}

template <typename T>
void read(TF_Operation *op, const char *name, T *value, TF_Status *status) {
  guard(status, [&] { attr(op, name, Code::NotFound).read(value); });
}

template <typename T>
void readList(TF_Operation *op, const char *name, T *items, int room,
              TF_Status *status, Code absent = Code::InvalidArgument) {
  guard(status, [&] { attr(op, name, absent).readList(items, room); });
}

} // namespace

const char *TF_OperationName(TF_Operation *op) {
  return op->node.name().c_str();
}
const char *TF_OperationOpType(TF_Operation *op) {
  return op->node.op().c_str();
}
const char *TF_OperationDevice(TF_Operation *op) {
  return op->node.device().c_str();
}
int TF_OperationNumInputs(TF_Operation *op) { return op->inputs.size(); }
int TF_OperationNumOutputs(TF_Operation *op) { return op->op.numOutputs(); }

void TF_OperationToNodeDef(TF_Operation *op, TF_Buffer *proto,
                           TF_Status *status) {
  guard(status, [&] {
    proto::NodeDef node = op->node;
    addDefaults(op->schema, node);
    fill(proto, node);
  });
}

TF_DataType TF_OperationInputType(TF_Input input) {
  return guard(
      nullptr,
      [&] {
        TF_Output source = TF_OperationInput(input);
        return source.oper
                   ? asDeclared(
                         *input.oper, &proto::OpDef::input_arg, input.index,
                         dataTypeOf(source.oper->op.output(source.index)))
                   : kNoType;
      },
      kNoType);
}

TF_DataType TF_OperationOutputType(TF_Output output) {
  return guard(
      nullptr,
      [&] {
        return output.oper
                   ? asDeclared(
                         *output.oper, &proto::OpDef::output_arg, output.index,
                         dataTypeOf(output.oper->op.output(output.index)))
                   : kNoType;
      },
      kNoType);
}

int TF_OperationInputListLength(TF_Operation *op, const char *name,
                                TF_Status *status) {
  return guard(
      status, [&] { return lengthOf(*op, &proto::OpDef::input_arg, name); },
      -1);
}

int TF_OperationOutputListLength(TF_Operation *op, const char *name,
                                 TF_Status *status) {
  return guard(
      status, [&] { return lengthOf(*op, &proto::OpDef::output_arg, name); },
      -1);
}

TF_Output TF_OperationInput(TF_Input input) {
  return input.oper && input.index >= 0 &&
                 input.index < TF_OperationNumInputs(input.oper)
             ? input.oper->inputs[input.index]
             : TF_Output{nullptr, -1};
}

void TF_OperationAllInputs(TF_Operation *op, TF_Output *inputs, int room) {
  copyOut(op->inputs, inputs, room);
}

int TF_OperationOutputNumConsumers(TF_Output output) {
  return TF_OperationOutputConsumers(output, nullptr, 0);
}

int TF_OperationOutputConsumers(TF_Output output, TF_Input *consumers,
                                int room) {
  if (!output.oper || output.index < 0 ||
      output.index >= TF_OperationNumOutputs(output.oper))
    return 0;
  std::lock_guard lock(output.oper->graph.mutex);
  return copyOut(output.oper->consumers[output.index], consumers, room);
}

int TF_OperationNumControlInputs(TF_Operation *op) {
  return op->predecessors.size();
}

int TF_OperationGetControlInputs(TF_Operation *op, TF_Operation **ops,
                                 int room) {
  return copyOut(op->predecessors, ops, room);
}

int TF_OperationNumControlOutputs(TF_Operation *op) {
  return TF_OperationGetControlOutputs(op, nullptr, 0);
}

int TF_OperationGetControlOutputs(TF_Operation *op, TF_Operation **ops,
                                  int room) {
  std::lock_guard lock(op->graph.mutex);
  return copyOut(op->successors, ops, room);
}

int TF_OperationGetNumAttrs(TF_Operation *op) {
  return attributeNames(*op).size();
}

int TF_OperationGetAttrNameLength(TF_Operation *op, int index) {
  return guard(
      nullptr,
      [&] { return static_cast<int>(attributeName(*op, index).size()); }, -1);
}

void TF_OperationGetAttrName(TF_Operation *op, int index, char *name,
                             TF_Status *status) {
  guard(status, [&] { std::ranges::copy(attributeName(*op, index), name); });
}

TF_AttrMetadata TF_OperationGetAttrMetadata(TF_Operation *op, const char *name,
                                            TF_Status *status) {
  return guard(status, [&] { return attr(op, name).metadata(); });
}

void TF_OperationGetAttrString(TF_Operation *op, const char *name, void *bytes,
                               size_t room, TF_Status *status) {
  guard(status, [&] { attr(op, name).readString(bytes, room); });
}

void TF_OperationGetAttrStringList(TF_Operation *op, const char *name,
                                   void **items, size_t *lengths, int room,
                                   void *storage, size_t storageSize,
                                   TF_Status *status) {
  guard(status, [&] {
    attr(op, name).readStrings(items, lengths, room, storage, storageSize);
  });
}

void TF_OperationGetAttrShape(TF_Operation *op, const char *name,
                              int64_t *sizes, int room, TF_Status *status) {
  guard(status, [&] {
    copyOut(
        formats::toShape(attr(op, name, Code::NotFound).as(Kind::Shape).shape())
            .value_or(Shape()),
        sizes, room);
  });
}

void TF_OperationGetAttrShapeList(TF_Operation *op, const char *name,
                                  int64_t **sizes, int *ranks, int room,
                                  int64_t *storage, int storageSize,
                                  TF_Status *status) {
  guard(status, [&] {
    const auto &shapes =
        attr(op, name, Code::NotFound).as(Kind::ShapeList).list().shape();
    for (int i = 0, used = 0; i < std::min(room, shapes.size()); ++i) {
      std::optional<Shape> shape = formats::toShape(shapes[i]);
      sizes[i] = storage + used;
      ranks[i] = shape ? copyOut(*shape, sizes[i], storageSize - used) : -1;
      used += std::max(ranks[i], 0);
      if (used > storageSize)
        refuse(std::string("the storage is too small for attribute '") + name +
               "'");
    }
  });
}

void TF_OperationGetAttrTensorShapeProto(TF_Operation *op, const char *name,
                                         TF_Buffer *proto, TF_Status *status) {
  guard(status, [&] { fill(proto, attr(op, name).as(Kind::Shape).shape()); });
}

void TF_OperationGetAttrTensorShapeProtoList(TF_Operation *op, const char *name,
                                             TF_Buffer **protos, int room,
                                             TF_Status *status) {
  guard(status, [&] {
    const auto &shapes = attr(op, name).as(Kind::ShapeList).list().shape();
    for (int i = 0; i < std::min(room, shapes.size()); ++i)
      protos[i] = newBuffer(shapes[i]);
  });
}

void TF_OperationGetAttrValueProto(TF_Operation *op, const char *name,
                                   TF_Buffer *proto, TF_Status *status) {
  guard(status, [&] { fill(proto, attr(op, name).value); });
}

void TF_OperationGetAttrTensor(TF_Operation *op, const char *name,
                               TF_Tensor **value, TF_Status *status) {
  *value = nullptr;
  read(op, name, value, status);
}

void TF_OperationGetAttrTensorList(TF_Operation *op, const char *name,
                                   TF_Tensor **items, int room,
                                   TF_Status *status) {
  readList(op, name, items, room, status, Code::NotFound);
}

void TF_OperationGetAttrInt(TF_Operation *op, const char *name, int64_t *value,
                            TF_Status *status) {
  read(op, name, value, status);
}

void TF_OperationGetAttrIntList(TF_Operation *op, const char *name,
                                int64_t *items, int room, TF_Status *status) {
  readList(op, name, items, room, status);
}

void TF_OperationGetAttrFloat(TF_Operation *op, const char *name, float *value,
                              TF_Status *status) {
  read(op, name, value, status);
}

void TF_OperationGetAttrFloatList(TF_Operation *op, const char *name,
                                  float *items, int room, TF_Status *status) {
  readList(op, name, items, room, status);
}

void TF_OperationGetAttrBool(TF_Operation *op, const char *name,
                             unsigned char *value, TF_Status *status) {
  read(op, name, value, status);
}

void TF_OperationGetAttrBoolList(TF_Operation *op, const char *name,
                                 unsigned char *items, int room,
                                 TF_Status *status) {
  readList(op, name, items, room, status);
}

void TF_OperationGetAttrType(TF_Operation *op, const char *name,
                             TF_DataType *value, TF_Status *status) {
  read(op, name, value, status);
}

void TF_OperationGetAttrTypeList(TF_Operation *op, const char *name,
                                 TF_DataType *items, int room,
                                 TF_Status *status) {
  readList(op, name, items, room, status);
}
