#pragma once

#include "kiln/Tensor.h"
#include "runtime/Abi.h"
#include "runtime/Gpu/Gpu.h"

#include <map>
#include <vector>

namespace kiln::runtime {

/// What stands behind a `KilnBuffer`.
struct Buffer : KilnBuffer {
  Buffer() = default;
  /// A view of a tensor that outlives the run. Its references are not counted,
  /// so runs on several threads may share it.
  explicit Buffer(const Tensor &tensor);

  std::shared_ptr<const void> memory;
  /// The device that has the memory, or null for the host.
  Gpu *gpu = nullptr;
  size_t bytes = 0;
  /// Zero unless `memory` came from a pool, which may then reuse it.
  size_t capacity = 0;
  /// References from compiled code; negative if they are not counted.
  int64_t references = -1;
  uint64_t lastRun = 0;
};

/// The buffers of one frame. Memory is recycled within a run and from one run
/// to the next, even that of outputs once the caller has dropped them, so a
/// steady run touches no fresh page. Not thread-safe.
class BufferPool {
public:
  /// If not null, this supplies host memory, and the pool keeps none for reuse.
  Allocator *allocator = nullptr;

  /// A buffer with one reference. Throws ResourceExhausted.
  Buffer *allocate(int64_t bytes, Gpu *gpu = nullptr);
  /// A buffer with one reference that shares the tensor's elements.
  Buffer *share(const Tensor &tensor);
  Buffer *makeUnique(Buffer *buffer);
  /// `buffer` if it holds at least `bytes`. Otherwise releases it, and returns
  /// a larger copy, grown by at least half so that repeated growth seldom
  /// copies.
  Buffer *reserve(Buffer *buffer, int64_t bytes);
  /// A new reference to the buffer, or to a copy of it, on `gpu` or the host.
  Buffer *moveTo(Gpu *gpu, Buffer *buffer);
  static void retain(Buffer *buffer);
  void release(Buffer *buffer);

  /// Whether there is one reference to the buffer, and only `tensor` shares it.
  static bool isAloneWith(const Buffer &buffer, const Tensor &tensor);
  /// Whether the memory of `tensor` is this pool's, and no other tensor has it.
  bool isLentOnlyTo(const Tensor &tensor) const;
  /// Gives up a buffer's memory to the tensors that share it, so the pool will
  /// not reuse it. Returns its capacity, or zero if it was not the pool's.
  static size_t disown(Buffer *buffer);
  /// Takes memory that some pool has disowned, to reuse once it is unshared.
  void adopt(const Tensor &tensor, size_t capacity);

  /// Drops every reference, and frees memory that recent runs have not used.
  void endRun();

private:
  Buffer *makeBuffer();
  void makeBlank(Buffer *buffer);
  Buffer *copy(Gpu *gpu, const Buffer &buffer);
  Buffer *takeIdle(size_t capacity);
  /// Allocates fresh memory. If that fails, frees the idle buffers and retries.
  std::shared_ptr<void> allocateAnew(size_t capacity);

  std::vector<std::unique_ptr<Buffer>> buffers;
  /// The buffers without references: `blanks` have no memory, and `idle` ones
  /// keep theirs and are listed by its capacity.
  std::vector<Buffer *> blanks;
  std::map<size_t, std::vector<Buffer *>> idle;
  uint64_t run = 0;
};

} // namespace kiln::runtime
