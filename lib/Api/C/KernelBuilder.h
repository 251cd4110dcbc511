#pragma once

#include "lib/Api/C/Status.h"
#include "lib/Model/Graph/UserOp.h"
#include "tensorflow/c/kernels.h"

struct TF_KernelBuilder {
  std::string op, device;
  void *(*create)(TF_OpKernelConstruction *);
  void (*compute)(void *, TF_OpKernelContext *);
  void (*destroy)(void *);
  std::map<std::string, kiln::proto::DataType> types;
  std::string label;
  int32_t priority = 0;
};

struct TF_OpKernelConstruction {
  const kiln::proto::NodeDef &node;
  TF_Status status;
};

namespace kiln::c {

/// As `model::UserOp::makeKernel`, from the best kernel that is registered for
/// `node`.
model::UserOp::Kernel makeKernel(const proto::NodeDef &node);

/// Calls a kernel that has been created for `node`.
std::vector<Tensor> compute(const TF_KernelBuilder &kernel, void *state,
                            const proto::NodeDef &node,
                            std::span<const Tensor> inputs);

} // namespace kiln::c
