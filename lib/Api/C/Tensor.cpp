#include "lib/Api/C/Tensor.h"

#include "lib/Api/C/Buffer.h"
#include "lib/Model/Formats/TensorProto.h"
#include "runtime/Borrowed.h"
#include "runtime/Memory.h"
#include "tensorflow/c/c_api.h"

namespace kiln::c {
namespace {

size_t bytesFor(TF_DataType type, const Shape &shape) {
  return elementCount(shape) *
         (type == TF_STRING ? sizeof(TF_TString) : TF_DataTypeSize(type));
}

std::span<TF_TString> stringsOf(const TF_Tensor &tensor) {
  return {static_cast<TF_TString *>(tensor.memory.get()),
          static_cast<size_t>(elementCount(tensor.shape))};
}

/// TensorFlow lets a tensor of strings be too short, until it is used.
TF_Tensor *newIfLongEnough(TF_Tensor tensor) {
  return tensor.type != TF_STRING &&
                 tensor.bytes < bytesFor(tensor.type, tensor.shape)
             ? nullptr
             : new TF_Tensor(std::move(tensor));
}

} // namespace

proto::DataType fromC(TF_DataType type) {
  if (!proto::DataType_IsValid(type))
    refuse("no dtype has the number " + std::to_string(type));
  return static_cast<proto::DataType>(type);
}

Shape shapeOf(const int64_t *sizes, int rank) {
  return {sizes, sizes + std::max(rank, 0)};
}

TF_Tensor allocateTensor(TF_DataType type, Shape shape) {
  size_t bytes = bytesFor(type, shape);
  TF_Tensor tensor{type, std::move(shape), runtime::allocate(bytes), bytes};
  if (type != TF_STRING)
    return tensor;
  std::span<TF_TString> strings = stringsOf(tensor);
  std::ranges::fill(strings, TF_TString());
  tensor.memory = {strings.data(), [strings, memory = tensor.memory](void *) {
                     for (TF_TString &text : strings)
                       TF_TString_Dealloc(&text);
                   }};
  return tensor;
}

Tensor fromC(const TF_Tensor *tensor) {
  if (!tensor)
    refuse("a tensor is null");
  DType dtype = formats::toDType(fromC(tensor->type));
  if (tensor->bytes < bytesFor(tensor->type, tensor->shape))
    refuse("a tensor of shape " + toString(tensor->shape) + " has only " +
           std::to_string(tensor->bytes) + " bytes");
  if (dtype != DType::String)
    return Tensor::wrap(
        dtype, tensor->shape,
        {tensor->memory.get(), runtime::Borrowed{tensor->memory}});
  Tensor copy(dtype, tensor->shape);
  std::ranges::transform(stringsOf(*tensor),
                         copy.mutableValues<std::string>().begin(),
                         [](const TF_TString &text) {
                           return std::string(TF_TString_GetDataPointer(&text),
                                              TF_TString_GetSize(&text));
                         });
  return copy;
}

TF_Tensor toC(const Tensor &tensor, proto::DataType type) {
  if (type == proto::DT_INVALID)
    type = formats::toProto(tensor.dtype());
  if (tensor.dtype() != DType::String)
    return {toC(type), tensor.shape(),
            std::const_pointer_cast<void>(tensor.sharedData()),
            tensor.byteSize(), runtime::isBorrowed(tensor)};
  TF_Tensor copy = allocateTensor(TF_STRING, tensor.shape());
  TF_TString *next = stringsOf(copy).data();
  for (const std::string &text : tensor.values<std::string>())
    TF_TString_Copy(next++, text.data(), text.size());
  return copy;
}

TF_Tensor toC(const proto::TensorProto &message) {
  try {
    return toC(formats::toTensor(message, nullptr), message.dtype());
  } catch (const Error &error) {
    // It came from the caller, and not from a file.
    throw Error(error.code() == Code::DataLoss ? Code::InvalidArgument
                                               : error.code(),
                error.what());
  }
}

proto::TensorProto toProto(const TF_Tensor *tensor) {
  proto::TensorProto message = formats::toProto(fromC(tensor));
  message.set_dtype(fromC(tensor->type));
  return message;
}

} // namespace kiln::c

using namespace kiln;
using namespace kiln::c;

size_t TF_DataTypeSize(TF_DataType type) {
  if (type >= TF_FLOAT8_E5M2 && type <= TF_UINT4)
    return 1;
  std::optional<DType> dtype =
      formats::findDType(static_cast<proto::DataType>(type));
  return dtype && type != TF_STRING ? sizeOf(*dtype) : 0;
}

TF_Tensor *TF_NewTensor(TF_DataType type, const int64_t *sizes, int rank,
                        void *data, size_t length,
                        void (*deallocate)(void *, size_t, void *),
                        void *argument) {
  return guard(nullptr, [&] {
    std::shared_ptr<void> memory(data, [=](void *) {
      if (deallocate)
        deallocate(data, length, argument);
    });
    TF_Tensor tensor{type, shapeOf(sizes, rank), std::move(memory), length,
                     true};
    if (TF_DataTypeSize(type) && !TF_TensorIsAligned(&tensor)) {
      std::shared_ptr<void> copy = runtime::allocate(length);
      std::memcpy(copy.get(), data, length);
      tensor.memory = std::move(copy);
      tensor.isLent = false;
    }
    return newIfLongEnough(std::move(tensor));
  });
}

TF_Tensor *TF_AllocateTensor(TF_DataType type, const int64_t *sizes, int rank,
                             size_t length) {
  return guard(nullptr, [&] {
    std::shared_ptr<void> memory = runtime::allocate(length);
    if (type == TF_STRING)
      std::memset(memory.get(), 0, length);
    return newIfLongEnough(
        {type, shapeOf(sizes, rank), std::move(memory), length});
  });
}

void TF_DeleteTensor(TF_Tensor *tensor) { delete tensor; }
size_t TF_TensorDefaultAlignment() { return runtime::kAlignment; }
TF_DataType TF_TensorType(const TF_Tensor *tensor) { return tensor->type; }
int TF_NumDims(const TF_Tensor *tensor) { return tensor->shape.size(); }
size_t TF_TensorByteSize(const TF_Tensor *tensor) { return tensor->bytes; }
void *TF_TensorData(const TF_Tensor *tensor) { return tensor->memory.get(); }

int64_t TF_Dim(const TF_Tensor *tensor, int axis) {
  return axis >= 0 && axis < TF_NumDims(tensor) ? tensor->shape[axis] : -1;
}

int64_t TF_TensorElementCount(const TF_Tensor *tensor) {
  return guard(nullptr, [&] { return elementCount(tensor->shape); }, -1);
}

bool TF_TensorIsAligned(const TF_Tensor *tensor) {
  return reinterpret_cast<uintptr_t>(tensor->memory.get()) %
             runtime::kAlignment ==
         0;
}

void TF_SetShape(TF_Tensor *tensor, const int64_t *sizes, int rank) {
  tensor->shape = shapeOf(sizes, rank);
}

TF_Tensor *TF_TensorMaybeMove(TF_Tensor *tensor) {
  return !tensor->isLent && tensor->memory.use_count() == 1 ? tensor : nullptr;
}

void TF_TensorBitcastFrom(const TF_Tensor *from, TF_DataType type,
                          TF_Tensor *to, const int64_t *sizes, int rank,
                          TF_Status *status) {
  guard(status, [&] {
    TF_Tensor view{type, shapeOf(sizes, rank), from->memory, from->bytes,
                   from->isLent};
    if (!TF_DataTypeSize(type) || !TF_DataTypeSize(from->type))
      refuse("only numbers can be cast bit by bit");
    if (size_t has = bytesFor(from->type, from->shape),
        needs = bytesFor(type, view.shape);
        has != needs)
      refuse("cannot cast " + std::to_string(has) + " bytes to a tensor of " +
             std::to_string(needs));
    *to = std::move(view);
  });
}

void TF_TensorFromProto(const TF_Buffer *proto, TF_Tensor *to,
                        TF_Status *status) {
  guard(status, [&] { *to = toC(parse<proto::TensorProto>(proto)); });
}
