#pragma once

#include <cstddef>
#include <memory>

namespace kiln::runtime {

/// A cache line, and the widest vector of any target.
constexpr size_t kAlignment = 64;

/// The most bytes that large tensors may take together: $TFKILN_MEMORY_MB, or
/// else what the machine or the process's control group has. Without a limit,
/// Linux would overcommit memory and later kill the process.
size_t memoryLimit();

/// Uninitialised memory, aligned to `kAlignment`. Throws ResourceExhausted.
std::shared_ptr<void> allocate(size_t bytes);

/// Rounds up to one of eight sizes between successive powers of two, so that
/// memory can be reused for another size.
size_t sizeClass(size_t bytes);

/// A source of memory that recycles it by itself.
class Allocator {
public:
  virtual ~Allocator() = default;
  /// As `runtime::allocate`, for a result of `sizeClass`.
  virtual std::shared_ptr<void> allocate(size_t bytes) = 0;
};

/// Packs blocks that will be freed together into huge pages, as each block is
/// too small to fill one alone. Not thread-safe.
class Slab final : public Allocator {
public:
  std::shared_ptr<void> allocate(size_t bytes) override;

private:
  std::shared_ptr<void> chunk;
  size_t size = 0, used = 0;
};

/// The deleter of a file's read-only mapping.
struct Unmap {
  void operator()(void *start) const;
  size_t bytes;
};

/// If `memory` is part of a mapping whose deleter is `Unmap`, takes its pages
/// out of the process until they are next read.
void dropPages(const std::shared_ptr<const void> &memory, size_t bytes);

} // namespace kiln::runtime
