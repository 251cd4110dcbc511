#pragma once

#include "kiln/Tensor.h"
#include "lib/Model/Formats/proto/graph.pb.h"

#include <memory>
#include <optional>

namespace kiln::formats {

/// The tensor that `message` describes. Its `tensor_content` is not copied:
/// `owner` must keep `message` alive and unchanged. With a null `owner` it is
/// copied. Where a typed field has too few values, the last one repeats; where
/// it has none, the elements are zero.
///
/// Errors give only the cause, for the caller to prefix with the file and node.
Tensor toTensor(const proto::TensorProto &message,
                std::shared_ptr<const void> owner);

proto::TensorProto toProto(const Tensor &tensor);
proto::TensorShapeProto toProto(const std::optional<Shape> &shape);
inline proto::DataType toProto(DType dtype) {
  return static_cast<proto::DataType>(dtype);
}

/// A `Const` node.
proto::NodeDef constantNode(const std::string &name, proto::TensorProto value);

/// Gives nullopt for an unknown rank, and -1 for each unknown size. Throws if a
/// size is below -1.
std::optional<Shape> toShape(const proto::TensorShapeProto &message);

/// The dtype that holds `type`, if any does. A quantised type has its
/// integers'.
std::optional<DType> findDType(proto::DataType type);

/// The same, but throws Unimplemented unless tensors can hold `type`.
DType toDType(proto::DataType type);

} // namespace kiln::formats
