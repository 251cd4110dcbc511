#include "lib/Api/C/Attributes.h"
#include "lib/Api/C/Buffer.h"
#include "lib/Api/C/EagerOp.h"
#include "lib/Model/Graph/OpSpecs.h"

using namespace kiln;
using namespace kiln::c;

namespace {

/// As in TensorFlow, the first value that an attribute gets is the one that it
/// keeps.
template <typename Value>
void set(TFE_Op *op, const char *name, const Value &given,
         TF_Status *status = nullptr) {
  auto action = [&] {
    proto::AttrValue value;
    store(value, given);
    if (!op->node.attr().count(name))
      (*op->node.mutable_attr())[name] = std::move(value);
  };
  status ? guard(status, action) : defer(op->status, action);
}

TF_AttrType typeOf(const TFE_Op &op, const char *name, unsigned char *isList) {
  // A function also has the attributes of a call.
  const proto::OpDef::AttrDef *attr = findDeclared(*op.schema, name);
  if (!attr && op.function &&
      llvm::is_contained({"config_proto", "executor_type"},
                         llvm::StringRef(name)))
    attr = findDeclared(*findSchema("PartitionedCall"), name);
  std::optional<tf::AttrDef::Kind> kind =
      attr ? model::attrKindNamed(attr->type()) : std::nullopt;
  if (!kind)
    refuse(op.node.op() + " has no attribute '" + name + "'");
  *isList = model::storageOf(*kind) == proto::AttrValue::kList;
  return toC(*kind);
}

} // namespace

TF_AttrType TFE_OpGetAttrType(TFE_Op *op, const char *name,
                              unsigned char *isList, TF_Status *status) {
  return guard(status, [&] { return typeOf(*op, name, isList); }, TF_ATTR_INT);
}

TF_AttrType TFE_OpNameGetAttrType(TFE_Context *context, const char *type,
                                  const char *name, unsigned char *isList,
                                  TF_Status *status) {
  return guard(
      status,
      [&] { return typeOf({context->shared_from_this(), type}, name, isList); },
      TF_ATTR_INT);
}

void TFE_OpSetAttrValueProto(const TFE_Op *op, const char *name,
                             const void *proto, size_t length,
                             TF_Status *status) {
  guard(status, [&] {
    if (!op)
      refuse("the op is null");
    set(const_cast<TFE_Op *>(op), name,
        Encoded<proto::AttrValue>{proto, length}, status);
  });
}

void TFE_OpSetAttrString(TFE_Op *op, const char *name, const void *bytes,
                         size_t length) {
  set(op, name, Bytes{bytes, length});
}

void TFE_OpSetAttrStringList(TFE_Op *op, const char *name,
                             const void *const *items, const size_t *lengths,
                             int count) {
  set(op, name, listOf(items, lengths, count));
}

void TFE_OpSetAttrInt(TFE_Op *op, const char *name, int64_t value) {
  set(op, name, value);
}

void TFE_OpSetAttrIntList(TFE_Op *op, const char *name, const int64_t *items,
                          int count) {
  set(op, name, listOf(items, count));
}

void TFE_OpSetAttrFloat(TFE_Op *op, const char *name, float value) {
  set(op, name, value);
}

void TFE_OpSetAttrFloatList(TFE_Op *op, const char *name, const float *items,
                            int count) {
  set(op, name, listOf(items, count));
}

void TFE_OpSetAttrBool(TFE_Op *op, const char *name, unsigned char value) {
  set(op, name, value);
}

void TFE_OpSetAttrBoolList(TFE_Op *op, const char *name,
                           const unsigned char *items, int count) {
  set(op, name, listOf(items, count));
}

void TFE_OpSetAttrType(TFE_Op *op, const char *name, TF_DataType value) {
  set(op, name, value);
}

void TFE_OpSetAttrTypeList(TFE_Op *op, const char *name,
                           const TF_DataType *items, int count) {
  set(op, name, listOf(items, count));
}

void TFE_OpSetAttrShape(TFE_Op *op, const char *name, const int64_t *sizes,
                        int rank, TF_Status *status) {
  set(op, name, Sizes{sizes, rank}, status);
}

void TFE_OpSetAttrShapeList(TFE_Op *op, const char *name, const int64_t **sizes,
                            const int *ranks, int count, TF_Status *status) {
  set(op, name, listOf(sizes, ranks, count), status);
}

void TFE_OpSetAttrTensor(TFE_Op *op, const char *name, TF_Tensor *value,
                         TF_Status *status) {
  set(op, name, value, status);
}

void TFE_OpSetAttrFunctionName(TFE_Op *op, const char *name,
                               const char *function, size_t length) {
  set(op, name, FunctionNamed{{function, length}});
}

void TFE_OpSetAttrFunction(TFE_Op *op, const char *name,
                           const TFE_Op *function) {
  set(op, name, FunctionNamed{function->node.op()});
}

void TFE_OpSetAttrFunctionList(TFE_Op *op, const char *name,
                               const TFE_Op **functions, int count) {
  set(op, name, ListOf{count, [&](int i) {
                         return FunctionNamed{functions[i]->node.op()};
                       }});
}
