#pragma once

#include "kiln/Tensor.h"
#include "lib/Api/C/Status.h"
#include "lib/Model/Formats/proto/graph.pb.h"
#include "tensorflow/c/tf_tensor.h"

/// Unlike a `kiln::Tensor`, its copies see each other's writes.
struct TF_Tensor {
  TF_DataType type;
  kiln::Shape shape;
  std::shared_ptr<void> memory;
  size_t bytes;
  /// Whether the memory came from `TF_NewTensor`'s caller.
  bool isLent = false;
};

namespace kiln::c {

/// What a function gives for the type of a tensor that does not exist.
constexpr auto kNoType = static_cast<TF_DataType>(proto::DT_INVALID);

inline TF_DataType toC(proto::DataType type) {
  return static_cast<TF_DataType>(type);
}
/// Throws InvalidArgument if no type has that number.
proto::DataType fromC(TF_DataType type);

Shape shapeOf(const int64_t *sizes, int rank);

/// A tensor that is not filled, except that its strings are empty. It
/// deallocates those.
TF_Tensor allocateTensor(TF_DataType type, Shape shape);

/// Borrows numbers, and copies strings. Throws if `tensor` is null.
Tensor fromC(const TF_Tensor *tensor);
/// Shares numbers, and copies strings. `type` may be a quantised form of the
/// tensor's dtype.
TF_Tensor toC(const Tensor &tensor, proto::DataType type);
TF_Tensor toC(const proto::TensorProto &message);
proto::TensorProto toProto(const TF_Tensor *tensor);

} // namespace kiln::c
