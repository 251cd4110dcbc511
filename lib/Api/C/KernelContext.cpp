// One call of a user's kernel.

#include "lib/Api/C/KernelBuilder.h"
#include "lib/Api/C/Schema.h"
#include "lib/Api/C/Tensor.h"
#include "runtime/DeviceName.h"

using namespace kiln;
using namespace kiln::c;

struct TF_OpKernelContext {
  const proto::NodeDef &node;
  const proto::OpDef &schema;
  std::span<const Tensor> inputs;
  const model::DataTypes inputTypes = typesOf(schema, node, schema.input_arg()),
                         outputTypes =
                             typesOf(schema, node, schema.output_arg());
  std::vector<std::optional<TF_Tensor>> outputs{outputTypes.size()};
  TF_Status status;
};

namespace {

size_t inputAt(const TF_OpKernelContext *call, int index) {
  return checkIndex(index, call->inputs.size(), "input");
}

size_t outputAt(const TF_OpKernelContext *call, int index) {
  return checkIndex(index, call->outputs.size(), "output");
}

TF_Tensor *allocateOutput(TF_OpKernelContext *call, int index, Shape shape) {
  std::optional<TF_Tensor> &output = call->outputs[outputAt(call, index)];
  output = allocateTensor(toC(call->outputTypes[index]), std::move(shape));
  return new TF_Tensor(*output);
}

} // namespace

std::vector<Tensor> c::compute(const TF_KernelBuilder &kernel, void *state,
                               const proto::NodeDef &node,
                               std::span<const Tensor> inputs) {
  TF_OpKernelContext call{node, *findSchema(node.op()), inputs};
  kernel.compute(state, &call);
  call.status.check();
  std::vector<Tensor> results;
  for (auto [i, output] : llvm::enumerate(call.outputs)) {
    if (!output || output->type != toC(call.outputTypes[i]))
      throw Error(Code::Internal,
                  "its kernel has not set output " + std::to_string(i) +
                      " to a tensor of " +
                      proto::DataType_Name(call.outputTypes[i]));
    // What the kernel keeps, it may write again.
    bool isKept = output->memory.use_count() > 1;
    Tensor &result = results.emplace_back(fromC(&*output));
    if (isKept)
      result.mutableData();
  }
  return results;
}

void TF_OpKernelContext_Failure(TF_OpKernelContext *call, TF_Status *status) {
  defer(call->status, [&] { status->check(); });
}

TF_StringView TF_GetOpKernelName(TF_OpKernelContext *call) {
  return {call->node.name().data(), call->node.name().size()};
}

TF_StringView TF_GetDeviceName(TF_OpKernelContext *) {
  static const auto &name = *new std::string(fullName(runtime::Device::Cpu));
  return {name.data(), name.size()};
}

int TF_GetDeviceId(TF_OpKernelContext *) { return 0; }
int TF_NumInputs(TF_OpKernelContext *call) { return call->inputs.size(); }
int TF_NumOutputs(TF_OpKernelContext *call) { return call->outputs.size(); }

TF_DataType TF_InputDatatype(TF_OpKernelContext *call, int index) {
  return guard(
      nullptr, [&] { return toC(call->inputTypes[inputAt(call, index)]); },
      kNoType);
}

TF_DataType TF_ExpectedOutputDataType(TF_OpKernelContext *call, int index) {
  return guard(
      nullptr, [&] { return toC(call->outputTypes[outputAt(call, index)]); },
      kNoType);
}

bool TF_IsHostMemoryInput(TF_OpKernelContext *call, int index,
                          TF_Status *status) {
  return guard(status, [&] { return inputAt(call, index), true; });
}

bool TF_IsHostMemoryOutput(TF_OpKernelContext *call, int index,
                           TF_Status *status) {
  return guard(status, [&] { return outputAt(call, index), true; });
}

void TF_GetInput(TF_OpKernelContext *call, int index, TF_Tensor **tensor,
                 TF_Status *status) {
  guard(status, [&] {
    const Tensor &input = call->inputs[inputAt(call, index)];
    *tensor = new TF_Tensor(toC(input, call->inputTypes[index]));
  });
}

void TF_InputRange(TF_OpKernelContext *call, const char *name,
                   TF_InputRange_Args *range) {
  range->start = range->stop = -1;
  guard(range->status, [&] {
    std::tie(range->start, range->stop) =
        rangeOf(call->schema, call->node, call->schema.input_arg(), name);
  });
}

void TF_SetOutput(TF_OpKernelContext *call, int index, const TF_Tensor *tensor,
                  TF_Status *status) {
  guard(status, [&] {
    std::optional<TF_Tensor> &output = call->outputs[outputAt(call, index)];
    // The kernel may deallocate its own strings before it returns.
    output = tensor->type == TF_STRING ? toC(fromC(tensor), proto::DT_STRING)
                                       : *tensor;
  });
}

TF_Tensor *TF_GetMutableOutput(TF_OpKernelContext *call, int index,
                               TF_Status *status) {
  return guard(status, [&] {
    const std::optional<TF_Tensor> &output =
        call->outputs[outputAt(call, index)];
    if (!output)
      throw Error(Code::FailedPrecondition,
                  "output " + std::to_string(index) + " has not been set");
    return new TF_Tensor(*output);
  });
}

TF_Tensor *TF_AllocateOutput(TF_OpKernelContext *call, int index, TF_DataType,
                             const int64_t *sizes, int rank, size_t,
                             TF_Status *status) {
  return guard(status, [&] {
    return allocateOutput(call, index, shapeOf(sizes, rank));
  });
}

TF_Tensor *TF_ForwardInputOrAllocateOutput(TF_OpKernelContext *call,
                                           const int *, int, int index,
                                           const int64_t *sizes, int rank,
                                           int *forwarded, TF_Status *status) {
  if (forwarded)
    *forwarded = -1;
  return guard(status, [&] {
    return allocateOutput(call, index, shapeOf(sizes, rank));
  });
}

TF_Tensor *TF_AllocateTemp(TF_OpKernelContext *, TF_DataType type,
                           const int64_t *sizes, int rank,
                           TF_AllocatorAttributes *, TF_Status *status) {
  return guard(status, [&] {
    return new TF_Tensor(allocateTensor(type, shapeOf(sizes, rank)));
  });
}
