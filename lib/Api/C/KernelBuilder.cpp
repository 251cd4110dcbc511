// Registers users' kernels, and creates them.

#include "lib/Api/C/KernelBuilder.h"

#include "lib/Api/C/Attributes.h"
#include "lib/Api/C/Buffer.h"
#include "lib/Api/Ops/Plugins.h"

using namespace kiln;
using namespace kiln::c;

namespace {

/// TensorFlow lets a kernel come before its op.
struct Kernels {
  std::mutex mutex;
  std::multimap<std::string, TF_KernelBuilder> byOp;
};

Kernels &kernels() {
  static auto *all = new Kernels;
  return *all;
}

bool suits(const TF_KernelBuilder &kernel, const proto::NodeDef &node) {
  const proto::AttrValue *label =
      model::findAttr(node, model::kKernelLabelAttr, proto::AttrValue::kS);
  return kernel.device == "CPU" && kernel.label == (label ? label->s() : "") &&
         llvm::all_of(kernel.types, [&](const auto &constraint) {
           const proto::AttrValue *value =
               findValue(nullptr, node, constraint.first);
           auto isIt = [&](int type) { return type == constraint.second; };
           return value &&
                  (value->has_list() ? llvm::all_of(value->list().type(), isIt)
                                     : isIt(value->type()));
         });
}

const TF_KernelBuilder &choose(const proto::NodeDef &node) {
  std::lock_guard lock(kernels().mutex);
  std::multimap<int32_t, const TF_KernelBuilder *, std::greater<>> suitable;
  for (const auto &[op, kernel] :
       llvm::make_range(kernels().byOp.equal_range(node.op())))
    if (suits(kernel, node))
      suitable.emplace(kernel.priority, &kernel);
  // TensorFlow's code depends on whether the op is eager.
  if (suitable.empty())
    throw Error(tf::isUnnamed(node.name()) ? Code::NotFound
                                           : Code::InvalidArgument,
                "no kernel for the CPU is registered for these attributes");
  if (suitable.count(suitable.begin()->first) > 1)
    refuse(
        "several kernels of one priority are registered for these attributes");
  return *suitable.begin()->second;
}

AttrReader attr(TF_OpKernelConstruction *node, const char *name,
                Code absent = Code::NotFound) {
  return {findSchema(node->node.op()), node->node, name, absent};
}

} // namespace

model::UserOp::Kernel c::makeKernel(const proto::NodeDef &node) {
  const TF_KernelBuilder &kernel = choose(node);
  // What `create` is told of the node lasts as long as the kernel.
  auto kept = std::make_shared<proto::NodeDef>(node);
  if (tf::isUnnamed(node.name()))
    kept->set_name(node.op());
  TF_OpKernelConstruction construction{*kept};
  std::shared_ptr<void> state(kernel.create ? kernel.create(&construction)
                                            : nullptr,
                              [&kernel, kept](void *made) {
                                if (kernel.destroy)
                                  kernel.destroy(made);
                              });
  construction.status.check();
  return [&kernel, state, kept](std::span<const Tensor> inputs) {
    return compute(kernel, state.get(), *kept, inputs);
  };
}

TF_KernelBuilder *
TF_NewKernelBuilder(const char *op, const char *device,
                    void *(*create)(TF_OpKernelConstruction *),
                    void (*compute)(void *, TF_OpKernelContext *),
                    void (*destroy)(void *)) {
  return new TF_KernelBuilder{op, device, create, compute, destroy};
}

void TF_DeleteKernelBuilder(TF_KernelBuilder *builder) { delete builder; }

void TF_RegisterKernelBuilder(const char *, TF_KernelBuilder *builder,
                              TF_Status *status) {
  guard(status, [&] {
    if (const tf::OpDef *def = tf::findOpDef(builder->op); def && !def->isUsers)
      throw Error(Code::Unimplemented,
                  builder->op + " is built in, and cannot have another kernel");
    if (!builder->compute)
      refuse("a kernel needs a function that computes");
    std::lock_guard lock(kernels().mutex);
    kernels().byOp.emplace(builder->op, *builder);
    ops::noteKernel(builder->op);
  });
  delete builder;
}

void TF_KernelBuilder_TypeConstraint(TF_KernelBuilder *builder,
                                     const char *name, TF_DataType type,
                                     TF_Status *status) {
  guard(status, [&] { builder->types[name] = fromC(type); });
}

void TF_KernelBuilder_Priority(TF_KernelBuilder *builder, int32_t priority) {
  builder->priority = priority;
}

void TF_KernelBuilder_Label(TF_KernelBuilder *builder, const char *label) {
  builder->label = label;
}

void TF_KernelBuilder_HostMemory(TF_KernelBuilder *, const char *) {}

void TF_OpKernelConstruction_Failure(TF_OpKernelConstruction *node,
                                     TF_Status *status) {
  defer(node->status, [&] { status->check(); });
}

TF_StringView TF_OpKernelConstruction_GetName(TF_OpKernelConstruction *node) {
  return {node->node.name().data(), node->node.name().size()};
}

TF_Buffer *TF_OpKernelConstruction_GetNodeDef(TF_OpKernelConstruction *node,
                                              TF_Status *status) {
  return guard(status, [&] { return newBuffer(node->node); });
}

bool TF_OpKernelConstruction_HasAttr(TF_OpKernelConstruction *node,
                                     const char *name, TF_Status *status) {
  return guard(status, [&] { return node->node.attr().count(name) > 0; });
}

void TF_OpKernelConstruction_GetAttrSize(TF_OpKernelConstruction *node,
                                         const char *name, int32_t *listSize,
                                         int32_t *totalSize,
                                         TF_Status *status) {
  *listSize = *totalSize = -1;
  guard(status, [&] {
    TF_AttrMetadata metadata =
        attr(node, name, Code::InvalidArgument).metadata();
    *listSize = static_cast<int32_t>(metadata.list_size);
    *totalSize = static_cast<int32_t>(metadata.total_size);
  });
}

void TF_OpKernelConstruction_GetAttrString(TF_OpKernelConstruction *node,
                                           const char *name, char *bytes,
                                           size_t room, TF_Status *status) {
  guard(status, [&] { attr(node, name).readString(bytes, room); });
}

void TF_OpKernelConstruction_GetAttrStringList(TF_OpKernelConstruction *node,
                                               const char *name, char **items,
                                               size_t *lengths, int room,
                                               void *storage,
                                               size_t storageSize,
                                               TF_Status *status) {
  guard(status, [&] {
    attr(node, name)
        .readStrings(reinterpret_cast<void **>(items), lengths, room, storage,
                     storageSize);
  });
}

void TF_OpKernelConstruction_GetAttrInt32(TF_OpKernelConstruction *node,
                                          const char *name, int32_t *value,
                                          TF_Status *status) {
  guard(status, [&] { attr(node, name).read(value); });
}

void TF_OpKernelConstruction_GetAttrInt32List(TF_OpKernelConstruction *node,
                                              const char *name, int32_t *items,
                                              int room, TF_Status *status) {
  guard(status, [&] { attr(node, name).readList(items, room); });
}

void TF_OpKernelConstruction_GetAttrInt64(TF_OpKernelConstruction *node,
                                          const char *name, int64_t *value,
                                          TF_Status *status) {
  guard(status, [&] { attr(node, name).read(value); });
}

void TF_OpKernelConstruction_GetAttrInt64List(TF_OpKernelConstruction *node,
                                              const char *name, int64_t *items,
                                              int room, TF_Status *status) {
  guard(status, [&] { attr(node, name).readList(items, room); });
}

void TF_OpKernelConstruction_GetAttrFloat(TF_OpKernelConstruction *node,
                                          const char *name, float *value,
                                          TF_Status *status) {
  guard(status, [&] { attr(node, name).read(value); });
}

void TF_OpKernelConstruction_GetAttrFloatList(TF_OpKernelConstruction *node,
                                              const char *name, float *items,
                                              int room, TF_Status *status) {
  guard(status, [&] { attr(node, name).readList(items, room); });
}

void TF_OpKernelConstruction_GetAttrBool(TF_OpKernelConstruction *node,
                                         const char *name, TF_Bool *value,
                                         TF_Status *status) {
  guard(status, [&] { attr(node, name).read(value); });
}

void TF_OpKernelConstruction_GetAttrBoolList(TF_OpKernelConstruction *node,
                                             const char *name, TF_Bool *items,
                                             int room, TF_Status *status) {
  guard(status, [&] { attr(node, name).readList(items, room); });
}

void TF_OpKernelConstruction_GetAttrType(TF_OpKernelConstruction *node,
                                         const char *name, TF_DataType *value,
                                         TF_Status *status) {
  guard(status, [&] { attr(node, name).read(value); });
}

void TF_OpKernelConstruction_GetAttrTypeList(TF_OpKernelConstruction *node,
                                             const char *name,
                                             TF_DataType *items, int room,
                                             TF_Status *status) {
  guard(status, [&] { attr(node, name).readList(items, room); });
}

void TF_OpKernelConstruction_GetAttrTensor(TF_OpKernelConstruction *node,
                                           const char *name, TF_Tensor **value,
                                           TF_Status *status) {
  guard(status, [&] { attr(node, name).read(value); });
}

void TF_OpKernelConstruction_GetAttrTensorList(TF_OpKernelConstruction *node,
                                               const char *name,
                                               TF_Tensor **items, int room,
                                               TF_Status *status) {
  guard(status, [&] { attr(node, name).readList(items, room); });
}
