#include "lib/Compiler/Import/Constants.h"

#include "dialects/tf/TF.h"
#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Graph/Fingerprint.h"

#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

namespace kiln::import {
namespace {

/// Whether `message` gives at most one number, which then stands for all.
bool isSplat(const proto::TensorProto &message) {
  int values = message.float_val_size() + message.double_val_size() +
               message.int_val_size() + message.int64_val_size() +
               message.bool_val_size() + message.half_val_size() +
               message.uint32_val_size() + message.uint64_val_size() +
               (message.scomplex_val_size() + message.dcomplex_val_size()) / 2;
  return values <= 1 && message.tensor_content().empty() &&
         message.dtype() != proto::DT_STRING;
}

} // namespace

ElementsAttr toElementsAttr(const Tensor &tensor, StringRef name,
                            MLIRContext *context) {
  auto type = RankedTensorType::get(tensor.shape(),
                                    tf::elementTypeOf(tensor.dtype(), context));
  if (tensor.dtype() == DType::String)
    return DenseElementsAttr::get(
        type, llvm::to_vector_of<StringRef>(tensor.values<std::string>()));
  if (tensor.dtype() == DType::Bool)
    return DenseElementsAttr::get(
        type, ArrayRef(tensor.values<bool>().data(), tensor.size()));

  ArrayRef bytes(static_cast<const char *>(tensor.data()), tensor.byteSize());
  if (tensor.size() <= model::kMaxReadElements)
    return DenseElementsAttr::getFromRawBuffer(type, bytes);
  size_t alignment = std::min(sizeOf(tensor.dtype()), alignof(int64_t));
  auto keepAlive = [elements = tensor.sharedData()](void *, size_t, size_t) {};
  return DenseResourceElementsAttr::get(
      type, name, AsmResourceBlob(bytes, alignment, keepAlive, false));
}

ElementsAttr toElementsAttr(const proto::TensorProto &message,
                            std::shared_ptr<const void> owner, StringRef name,
                            MLIRContext *context) {
  std::optional<Shape> shape = formats::toShape(message.tensor_shape());
  if (!shape || elementCount(*shape) <= 1 || !isSplat(message))
    return toElementsAttr(formats::toTensor(message, std::move(owner)), name,
                          context);
  proto::TensorProto scalar = message;
  scalar.clear_tensor_shape();
  auto value = cast<DenseElementsAttr>(
      toElementsAttr(formats::toTensor(scalar, nullptr), name, context));
  return value.resizeSplat(value.getType().clone(*shape));
}

Tensor toTensor(ElementsAttr elements) {
  if (auto strings = dyn_cast<DenseStringElementsAttr>(elements)) {
    Tensor tensor(DType::String, strings.getType().getShape());
    llvm::copy(strings.getValues<StringRef>(),
               tensor.mutableValues<std::string>().begin());
    return tensor;
  }
  std::optional<DType> dtype = tf::dtypeOf(elements.getElementType());
  auto dense = dyn_cast<DenseIntOrFPElementsAttr>(elements);
  auto resource = dyn_cast<DenseResourceElementsAttr>(elements);
  if (!dtype || (!dense && !resource))
    throw Error(Code::Unimplemented,
                "a constant must be dense, and of a TensorFlow dtype");
  Shape shape = elements.getShapedType().getShape();

  if (dense && dtype == DType::Bool) {
    Tensor tensor(*dtype, shape);
    llvm::copy(dense.getValues<bool>(), tensor.mutableValues<bool>().begin());
    return tensor;
  }
  ArrayRef<char> bytes = dense ? dense.getRawData() : resource.getData();
  if (dense && dense.isSplat()) {
    Tensor tensor(*dtype, shape);
    auto *next = static_cast<char *>(tensor.mutableData());
    for (int64_t i = 0; i < tensor.size(); ++i)
      next = llvm::copy(bytes, next);
    return tensor;
  }
  if (bytes.size() != elementCount(shape) * sizeOf(*dtype))
    throw Error(Code::InvalidArgument,
                "a constant of shape " + toString(shape) + " has " +
                    std::to_string(bytes.size()) + " bytes");
  Tensor tensor(*dtype, shape);
  llvm::copy(bytes, static_cast<char *>(tensor.mutableData()));
  return tensor;
}

} // namespace kiln::import
