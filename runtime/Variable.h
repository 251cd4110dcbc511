#pragma once

#include "kiln/Tensor.h"

#include <atomic>
#include <mutex>
#include <optional>

namespace kiln::runtime {

/// A tensor that keeps its value between runs. A read shares the value, and
/// memory that is shared is never written, so every read is a snapshot.
class Variable {
public:
  explicit Variable(std::string name) : variableName(std::move(name)) {}

  const std::string &name() const { return variableName; }
  /// Changes with every write. Needs no lock.
  uint64_t version() const { return writes.load(std::memory_order_acquire); }
  /// Changes whenever it gets a first value, or one of another shape. Needs no
  /// lock.
  uint64_t shapeVersion() const {
    return reshapes.load(std::memory_order_acquire);
  }

  /// Must be held for all that follows.
  std::unique_lock<std::mutex> lock() { return std::unique_lock(mutex); }
  bool hasValue() const { return current.has_value(); }
  /// Throws FailedPrecondition if the variable has no value. It may be on a
  /// GPU.
  const Tensor &value() const;
  /// The size of the value's memory if a `BufferPool` gave that up, so that it
  /// may be written or reused once nothing shares it. Otherwise zero.
  size_t capacity() const { return ownedBytes; }
  void assign(Tensor value, size_t capacity = 0);
  /// Replaces the value by an equal one in another memory, which is not a
  /// write.
  void relocate(Tensor value);
  void clear();

private:
  std::string variableName;
  std::mutex mutex;
  std::optional<Tensor> current;
  size_t ownedBytes = 0;
  std::atomic<uint64_t> writes = 0, reshapes = 0;
};

} // namespace kiln::runtime
