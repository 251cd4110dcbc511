#include "lib/Compiler/Objects/Constants.h"

#include "dialects/tf/TF.h"
#include "kiln/Error.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

namespace kiln::jit {

Tensor toTensor(ElementsAttr elements,
                const std::shared_ptr<const void> &contextOwner) {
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
  return Tensor::wrap(*dtype, shape,
                      std::shared_ptr<const void>(contextOwner, bytes.data()));
}

} // namespace kiln::jit
