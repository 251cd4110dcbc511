#include "lib/Api/C/EagerOp.h"

#include "lib/Api/C/Graph.h"
#include "lib/Api/Eager/Lift.h"
#include "lib/Api/Eager/ThreadState.h"
#include "lib/Api/Graph/NodeAttributes.h"
#include "lib/Api/Graph/OperationImpl.h"
#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Graph/UserOp.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace kiln;
using namespace kiln::c;

namespace {

/// Sets the attributes that the next declared input decides, unless they are
/// set.
void addInputs(TFE_Op &op, llvm::ArrayRef<TFE_TensorHandle *> handles,
               bool asList) {
  for (TFE_TensorHandle *handle : handles)
    op.inputs.emplace_back(&checked(handle));
  if (!op.next || op.function || *op.next >= op.schema->input_arg_size())
    return;
  const proto::OpDef::ArgDef &arg = op.schema->input_arg((*op.next)++);
  if (asList && !isList(arg))
    refuse("input '" + arg.name() + "' is one tensor, not a list");
  if (!asList && isList(arg))
    return op.next.reset();
  auto &attrs = *op.node.mutable_attr();
  auto isOpen = [&](const std::string &name) {
    return !name.empty() && !attrs.count(name);
  };
  if (isOpen(arg.number_attr()))
    attrs[arg.number_attr()].set_i(std::ssize(handles));
  if (isOpen(arg.type_attr()) && !handles.empty())
    attrs[arg.type_attr()].set_type(handles.front()->type);
  if (isOpen(arg.type_list_attr())) {
    proto::AttrValue::ListValue &types =
        *attrs[arg.type_list_attr()].mutable_list();
    for (TFE_TensorHandle *handle : handles)
      types.add_type(handle->type);
  }
}

void checkInputs(const TFE_Op &op) {
  for (const proto::OpDef::ArgDef &arg : op.schema->input_arg())
    for (const std::string *attr : {&arg.type_attr(), &arg.number_attr()})
      if (!attr->empty() && !findValue(op.schema, op.node, *attr))
        refuse("input '" + arg.name() +
               "' is missing, or else the attribute '" + *attr + "' is");
  model::DataTypes types = typesOf(*op.schema, op.node, op.schema->input_arg());
  if (types.size() != op.inputs.size())
    refuse("it takes " + std::to_string(types.size()) + " inputs, but has " +
           std::to_string(op.inputs.size()));
  for (auto [i, type, input] : llvm::enumerate(types, op.inputs))
    if (type != input->type)
      refuse("input " + std::to_string(i) + " must be " +
             proto::DataType_Name(type) + ", not " +
             proto::DataType_Name(input->type));
}

/// The session sees one CPU, so the policy for copies between its names is
/// applied here. An op on a resource runs where that is.
int chooseCpu(const TFE_Op &op, int asked, DevicePlacementPolicy policy) {
  if (!op.inputs.empty() && op.inputs[0]->type == proto::DT_RESOURCE)
    asked = op.inputs[0]->cpu;
  for (auto [i, input] : llvm::enumerate(op.inputs))
    if (input->cpu != asked && op.node.op() != "Identity" &&
        (policy == DevicePlacementPolicy::Explicit ||
         (policy == DevicePlacementPolicy::SilentForInt32 &&
          input->type != proto::DT_INT32)))
      refuse("input " + std::to_string(i) + " of " + op.node.op() +
             " is on CPU:" + std::to_string(input->cpu) +
             ", but the op runs on CPU:" + std::to_string(asked) +
             "; copy it, or choose another policy");
  return asked;
}

Outputs run(const TFE_Op &op, const Outputs &inputs) {
  static const model::Library noFunctions(
      proto::FunctionDefLibrary::default_instance());
  if (op.function || eager::callsFunctions(op.node, noFunctions))
    return op.context->functions.call(op.node, inputs);
  OperationBuilder builder = op.context->session.opBuilder(op.node.op());
  auto next = inputs.begin();
  for (const proto::OpDef::ArgDef &arg : op.schema->input_arg()) {
    auto end =
        next +
        (isList(arg) ? std::ssize(typesOf(*op.schema, op.node, arg)) : 1);
    builder.addInputList({std::exchange(next, end), end});
  }
  for (auto &[name, value] : graph::attributesOf(op.node))
    builder.setAttr(name, std::move(value));
  if (const auto *label = model::findAttr(op.node, model::kKernelLabelAttr,
                                          proto::AttrValue::kS))
    builder.setAttr(model::kKernelLabelAttr, label->s());
  Operation built = builder.build();
  Outputs results;
  for (int i = 0; i < built.numOutputs(); ++i)
    results.push_back(built.output(i));
  return results;
}

int lengthOf(const TFE_Op &op, const Args &args, const char *name) {
  auto [begin, end] = rangeOf(*op.schema, op.node, args, name);
  return end - begin;
}

} // namespace

TFE_Op::TFE_Op(std::shared_ptr<TFE_Context> owner, const std::string &type)
    : context(std::move(owner)), schema(findSchema(type)) {
  if (!schema && (function = context->functions.find(type)))
    schema = &function->signature();
  if (!schema)
    throw unknownOp(type);
  node.set_op(type);
  node.set_name(type);
}

TFE_Op *TFE_NewOp(TFE_Context *context, const char *type, TF_Status *status) {
  return guard(status,
               [&] { return new TFE_Op(context->shared_from_this(), type); });
}

void TFE_DeleteOp(TFE_Op *op) { delete op; }

void TFE_OpReset(TFE_Op *op, const char *type, const char *device,
                 TF_Status *status) {
  guard(status, [&] {
    if (!op)
      refuse("the op is null");
    *op = TFE_Op(op->context, type);
    TFE_OpSetDevice(op, device, status);
  });
}

const char *TFE_OpGetName(const TFE_Op *op, TF_Status *status) {
  return guard(status, [&] { return op->node.op().c_str(); });
}

TFE_Context *TFE_OpGetContext(const TFE_Op *op, TF_Status *status) {
  return guard(status, [&] { return op->context.get(); });
}

void TFE_OpSetDevice(TFE_Op *op, const char *device, TF_Status *status) {
  guard(status, [&] { op->node.set_device(spellOut(device ? device : "")); });
}

const char *TFE_OpGetDevice(const TFE_Op *op, TF_Status *status) {
  return guard(status, [&] { return op->node.device().c_str(); });
}

void TFE_OpAddInput(TFE_Op *op, TFE_TensorHandle *input, TF_Status *status) {
  guard(status, [&] { addInputs(*op, input, /*asList=*/false); });
}

void TFE_OpAddInputList(TFE_Op *op, TFE_TensorHandle **inputs, int count,
                        TF_Status *status) {
  guard(status,
        [&] { addInputs(*op, arrayOf(inputs, count), /*asList=*/true); });
}

int TFE_OpGetFlatInputCount(const TFE_Op *op, TF_Status *status) {
  return guard(status, [&] { return static_cast<int>(op->inputs.size()); });
}

TFE_TensorHandle *TFE_OpGetFlatInput(const TFE_Op *op, int index,
                                     TF_Status *status) {
  return guard(status, [&] {
    return op->inputs[checkIndex(index, op->inputs.size(), "input")].get();
  });
}

int TFE_OpGetInputLength(TFE_Op *op, const char *name, TF_Status *status) {
  return guard(
      status, [&] { return lengthOf(*op, op->schema->input_arg(), name); }, -1);
}

int TFE_OpGetOutputLength(TFE_Op *op, const char *name, TF_Status *status) {
  return guard(
      status, [&] { return lengthOf(*op, op->schema->output_arg(), name); },
      -1);
}

void TFE_Execute(TFE_Op *op, TFE_TensorHandle **results, int *count,
                 TF_Status *status) {
  guard(status, [&] {
    model::DataTypes types = model::atNode(op->node, [&] {
      op->status.check();
      checkValues(*op->schema, op->node);
      checkInputs(*op);
      return typesOf(*op->schema, op->node, op->schema->output_arg());
    });
    if (std::ssize(types) > *count)
      refuse(op->node.op() + " gives " + std::to_string(types.size()) +
             " results, but there is room for " + std::to_string(*count));
    Outputs inputs;
    for (const Handle &input : op->inputs)
      inputs.push_back(input->in(*op->context));
    auto [cpu, real] = op->context->devices.resolve(op->node.device());
    TFE_Context::Habits habits = op->context->ofThisThread();
    DevicePlacementPolicy chosen = fromC(habits.policy);
    cpu = chooseCpu(*op, cpu, chosen);
    DeviceScope device(real);
    llvm::SaveAndRestore policy(eager::thisThread().placementPolicy,
                                std::optional(chosen));
    Outputs outputs = run(*op, inputs);
    if (op->context->defaults.isAsync && !habits.isAsync) {
      TF_Status outcome;
      TFE_ContextAsyncWait(op->context.get(), &outcome);
      outcome.check();
    }
    if (!llvm::equal(types, outputs,
                     [](proto::DataType type, const Output &output) {
                       return formats::findDType(type) == output.dtype();
                     }))
      refuse(op->node.op() +
             " does not give the results that its attributes declare");
    for (auto [i, type, output] : llvm::enumerate(types, outputs))
      results[i] =
          giveOut(new TFE_TensorHandle(type, op->context, output, cpu));
    *count = static_cast<int>(types.size());
    // The op may be given other inputs, and run again.
    op->inputs.clear();
  });
}
