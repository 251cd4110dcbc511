#pragma once

#include "lib/Api/C/EagerContext.h"
#include "lib/Api/C/Tensor.h"

#include "llvm/ADT/IntrusiveRefCntPtr.h"

/// The caller and the ops that take it each have a reference.
struct TFE_TensorHandle : llvm::ThreadSafeRefCountedBase<TFE_TensorHandle> {
  /// For a tensor of the caller's, which belongs to no context.
  explicit TFE_TensorHandle(const TF_Tensor *tensor);
  TFE_TensorHandle(kiln::proto::DataType type,
                   std::shared_ptr<TFE_Context> context,
                   const kiln::Output &result, int cpu)
      : type(type), context(std::move(context)), value(result), cpu(cpu) {}
  TFE_TensorHandle(const TFE_TensorHandle &) = delete;
  TFE_TensorHandle &operator=(const TFE_TensorHandle &) = delete;
  ~TFE_TensorHandle();

  /// As an input of an op of `user`.
  kiln::Output in(const TFE_Context &user) const;
  /// These two wait for the op.
  kiln::Shape shape() const;
  kiln::Tensor tensor() const;

  /// It may be a quantised form of the value's dtype.
  const kiln::proto::DataType type;
  const std::shared_ptr<TFE_Context> context;
  const std::variant<kiln::Tensor, kiln::Output> value;
  /// Which of its context's CPU devices has it, unless the GPU has.
  const int cpu = 0;
};

namespace kiln::c {

using Handle = llvm::IntrusiveRefCntPtr<TFE_TensorHandle>;

/// Throws InvalidArgument if it is null.
TFE_TensorHandle &checked(TFE_TensorHandle *handle);

/// Gives the caller a reference.
inline TFE_TensorHandle *giveOut(const Handle &handle) {
  handle->Retain();
  return handle.get();
}

} // namespace kiln::c
