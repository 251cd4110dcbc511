// What the generated methods of `Ops` are written with.

#pragma once

#include "kiln/Ops.h"

namespace kiln::ops {

struct InputRef {
  InputRef(const TensorLike &input);
  InputRef(const TensorLikes &inputs);

  std::span<const TensorLike> tensors;
};

/// Of two dtypes that numbers have by default, the one that holds both.
DType wider(DType a, DType b);

class AttrRef {
public:
  template <typename T>
  AttrRef(const char *name, const T &value) : AttrRef(name, &value, copy<T>) {}
  template <typename T>
  AttrRef(const char *name, const std::optional<T> &value)
      : AttrRef(name, value ? &*value : nullptr, copy<T>) {}

  void setOn(OperationBuilder &builder) const {
    if (value)
      builder.setAttr(name, read(value));
  }
  /// The dtype that this gives the attribute `attr`, if any.
  std::optional<DType> dtypeFor(std::string_view attr) const;

private:
  using Reader = AttrValue (*)(const void *);

  AttrRef(const char *name, const void *value, Reader read)
      : name(name), value(value), read(read) {}

  template <typename T> static AttrValue copy(const void *value) {
    return *static_cast<const T *>(value);
  }

  const char *name;
  const void *value;
  Reader read;
};

Operation buildOp(const Ops &ops, const char *type,
                  std::initializer_list<InputRef> inputs,
                  std::initializer_list<AttrRef> attrs);

Output onlyOutput(const Operation &op, int declaredIndex);

} // namespace kiln::ops
