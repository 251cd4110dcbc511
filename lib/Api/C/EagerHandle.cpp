#include "lib/Api/C/EagerHandle.h"

#include "kiln/Ops.h"
#include "lib/Api/Eager/Context.h"
#include "runtime/Borrowed.h"

using namespace kiln;
using namespace kiln::c;

struct TFE_TensorDebugInfo {
  Shape shape;
};

namespace {

const std::string &deviceOf(const TFE_TensorHandle &handle) {
  static const auto &first = *new std::string(fullName(runtime::Device::Cpu));
  if (!handle.context)
    return first;
  const std::vector<std::string> &names = handle.context->devices.names;
  return std::get<Output>(handle.value).device() == first ? names[handle.cpu]
                                                          : names.back();
}

proto::DataType typeOf(const TF_Tensor *tensor) {
  if (!tensor)
    refuse("the tensor is null");
  return fromC(tensor->type);
}

} // namespace

TFE_TensorHandle::TFE_TensorHandle(const TF_Tensor *tensor)
    : type(typeOf(tensor)), value(fromC(tensor)) {}

TFE_TensorHandle::~TFE_TensorHandle() {
  if (context && type == proto::DT_RESOURCE)
    guard(nullptr, [&] { context->functions.forget(std::get<Output>(value)); });
}

Output TFE_TensorHandle::in(const TFE_Context &user) const {
  if (context.get() == &user)
    return std::get<Output>(value);
  Tensor elements = tensor();
  eager::Context &target = *eager::Context::of(user.session);
  eager::Gate::Pass pass(target.gate);
  return target.wrap(std::move(elements), "input");
}

Shape TFE_TensorHandle::shape() const {
  return context ? *std::get<Output>(value).shape().sizes()
                 : std::get<Tensor>(value).shape();
}

Tensor TFE_TensorHandle::tensor() const {
  return context ? std::get<Output>(value).tensor() : std::get<Tensor>(value);
}

TFE_TensorHandle &c::checked(TFE_TensorHandle *handle) {
  if (!handle)
    refuse("a handle is null");
  return *handle;
}

TFE_TensorHandle *TFE_NewTensorHandle(const TF_Tensor *tensor,
                                      TF_Status *status) {
  return guard(status, [&] { return giveOut(new TFE_TensorHandle(tensor)); });
}

TFE_TensorHandle *TFE_NewTensorHandleFromTensor(TFE_Context *,
                                                TF_Tensor *tensor,
                                                TF_Status *status) {
  return TFE_NewTensorHandle(tensor, status);
}

TFE_TensorHandle *TFE_TensorHandleCopySharingTensor(TFE_TensorHandle *handle,
                                                    TF_Status *status) {
  return guard(status, [&] { return giveOut(&checked(handle)); });
}

TFE_TensorHandle *TFE_TensorHandleCopyToDevice(TFE_TensorHandle *handle,
                                               TFE_Context *context,
                                               const char *device,
                                               TF_Status *status) {
  return guard(status, [&] {
    // Soft placement is for ops alone.
    auto [cpu, real] = context->devices.resolve(spellOut(device));
    runtime::DeviceRequest request(real);
    if (!request.admits(runtime::Device::Cpu) &&
        !(request.admits(runtime::Device::Gpu) &&
          context->session.devices().size() > 1))
      refuse(std::string("there is no device '") + device + "'");
    Output copy = Ops(context->session)
                      .withDevice(real)
                      .Identity(checked(handle).in(*context));
    return giveOut(new TFE_TensorHandle(
        handle->type, context->shared_from_this(), copy, cpu));
  });
}

void TFE_DeleteTensorHandle(TFE_TensorHandle *handle) {
  if (handle)
    handle->Release();
}

TF_DataType TFE_TensorHandleDataType(TFE_TensorHandle *handle) {
  return handle ? toC(handle->type) : kNoType;
}

int TFE_TensorHandleNumDims(TFE_TensorHandle *handle, TF_Status *status) {
  return guard(
      status, [&] { return static_cast<int>(checked(handle).shape().size()); },
      -1);
}

int64_t TFE_TensorHandleDim(TFE_TensorHandle *handle, int axis,
                            TF_Status *status) {
  return guard(
      status,
      [&] {
        Shape shape = checked(handle).shape();
        return shape[checkIndex(axis, shape.size(), "axis",
                                Code::InvalidArgument)];
      },
      -1);
}

int64_t TFE_TensorHandleNumElements(TFE_TensorHandle *handle,
                                    TF_Status *status) {
  return guard(
      status, [&] { return elementCount(checked(handle).shape()); }, -1);
}

void TFE_TensorHandleGetStatus(TFE_TensorHandle *handle, TF_Status *status) {
  TFE_TensorHandleNumDims(handle, status);
}

const char *TFE_TensorHandleDeviceName(TFE_TensorHandle *handle,
                                       TF_Status *status) {
  return guard(status, [&] { return deviceOf(checked(handle)).c_str(); });
}

const char *TFE_TensorHandleBackingDeviceName(TFE_TensorHandle *handle,
                                              TF_Status *status) {
  return TFE_TensorHandleDeviceName(handle, status);
}

const char *TFE_TensorHandleDeviceType(TFE_TensorHandle *handle,
                                       TF_Status *status) {
  return guard(status, [&] { return deviceTypeOf(deviceOf(checked(handle))); });
}

int TFE_TensorHandleDeviceID(TFE_TensorHandle *handle, TF_Status *status) {
  return guard(status, [&] { return checked(handle).cpu; }, -1);
}

TF_Tensor *TFE_TensorHandleResolve(TFE_TensorHandle *handle,
                                   TF_Status *status) {
  return guard(status, [&] {
    Tensor value = checked(handle).tensor();
    // The caller may write it, and a result may share a variable's or a
    // constant's memory.
    if (!runtime::isBorrowed(value) && value.dtype() != DType::String)
      value.mutableData();
    return new TF_Tensor(toC(value, handle->type));
  });
}

TFE_TensorDebugInfo *TFE_TensorHandleTensorDebugInfo(TFE_TensorHandle *handle,
                                                     TF_Status *status) {
  return guard(
      status, [&] { return new TFE_TensorDebugInfo{checked(handle).shape()}; });
}

void TFE_DeleteTensorDebugInfo(TFE_TensorDebugInfo *info) { delete info; }

int TFE_TensorDebugInfoOnDeviceNumDims(TFE_TensorDebugInfo *info) {
  return info->shape.size();
}

int64_t TFE_TensorDebugInfoOnDeviceDim(TFE_TensorDebugInfo *info, int axis) {
  return guard(nullptr, [&] { return info->shape.at(axis); }, -1);
}
