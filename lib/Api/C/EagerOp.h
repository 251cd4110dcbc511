#pragma once

#include "lib/Api/C/EagerHandle.h"

struct TFE_Op {
  TFE_Op(std::shared_ptr<TFE_Context> context, const std::string &type);

  std::shared_ptr<TFE_Context> context;
  /// Null unless the op is a function.
  std::shared_ptr<const kiln::proto::FunctionDef> function;
  const kiln::proto::OpDef *schema;
  /// It has the op, the device and the attributes.
  kiln::proto::NodeDef node;
  std::vector<kiln::c::Handle> inputs;
  /// The declared input that comes next. Absent once a list has been given
  /// tensor by tensor, after which the inputs decide no attribute.
  std::optional<int> next = 0;
  /// For `TFE_Execute`.
  TF_Status status;
};
