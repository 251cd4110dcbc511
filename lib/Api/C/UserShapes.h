#pragma once

#include "lib/Model/Graph/UserOp.h"
#include "tensorflow/c/ops.h"

namespace kiln::c {

using ShapeFunction = void (*)(TF_ShapeInferenceContext *, TF_Status *);

/// Calls a user's shape function, as `model::UserOp::inferShapes`.
std::vector<PartialShape> inferShapes(ShapeFunction function,
                                      const proto::NodeDef &node,
                                      std::span<const PartialShape> inputs);

} // namespace kiln::c
