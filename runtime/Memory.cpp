#include "runtime/Memory.h"

#include "kiln/Error.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <sys/mman.h>
#include <unistd.h>

namespace kiln::runtime {
namespace {

/// Huge pages spare the TLB, and keep a block contiguous in caches that are
/// indexed by physical address.
constexpr size_t kHugePage = size_t{2} << 20;

} // namespace

std::shared_ptr<void> allocate(size_t bytes) {
  bool huge = bytes >= kHugePage;
  void *memory = nullptr;
  if (posix_memalign(&memory, huge ? kHugePage : kAlignment, bytes ? bytes : 1))
    throw Error(Code::ResourceExhausted, "out of memory: cannot allocate " +
                                             std::to_string(bytes) + " bytes");
  if (huge)
    madvise(memory, bytes, MADV_HUGEPAGE);
  return {memory, std::free};
}

size_t sizeClass(size_t bytes) {
  size_t step = std::max(std::bit_floor(bytes) / 8, kAlignment);
  return std::max((bytes + step - 1) & ~(step - 1), kAlignment);
}

std::shared_ptr<void> Slab::allocate(size_t bytes) {
  constexpr size_t kSmallest = 32 << 10, kLargestChunk = 8 * kHugePage;
  if (bytes < kSmallest || bytes > 2 * kHugePage)
    return runtime::allocate(bytes);
  if (used + bytes > size) {
    size = std::max(std::clamp(2 * size, kHugePage, kLargestChunk),
                    std::bit_ceil(bytes));
    chunk = runtime::allocate(size);
    used = 0;
  }
  void *block = static_cast<char *>(chunk.get()) + used;
  used += bytes;
  // Each block counts its own references.
  return {block, [owner = chunk](void *) {}};
}

void Unmap::operator()(void *start) const { munmap(start, bytes); }

void dropPages(const std::shared_ptr<const void> &memory, size_t bytes) {
  constexpr size_t kSmallest = 128 << 10;
  if (bytes < kSmallest || !std::get_deleter<Unmap>(memory))
    return;
  size_t before = reinterpret_cast<uintptr_t>(memory.get()) % getpagesize();
  madvise(static_cast<char *>(const_cast<void *>(memory.get())) - before,
          before + bytes, MADV_DONTNEED);
}

} // namespace kiln::runtime
