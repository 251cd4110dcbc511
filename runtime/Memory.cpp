#include "runtime/Memory.h"

#include "kiln/Error.h"
#include "runtime/ControlGroup.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

namespace kiln::runtime {
namespace {

/// Huge pages spare the TLB, and keep a block contiguous in caches that are
/// indexed by physical address.
constexpr size_t kHugePage = size_t{2} << 20;

std::atomic<size_t> hugeBytes = 0;

Error outOfMemory(size_t bytes, const std::string &detail = "") {
  return {Code::ResourceExhausted, "out of memory: cannot allocate " +
                                       std::to_string(bytes) + " bytes" +
                                       detail};
}

} // namespace

size_t memoryLimit() {
  static const size_t limit = []() -> size_t {
    const char *chosen = std::getenv("TFKILN_MEMORY_MB");
    if (!chosen)
      return std::min<size_t>(
          sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
          ControlGroup::current().memoryBytes.value_or(INT64_MAX));
    uint32_t megabytes = 0;
    auto [end, error] =
        std::from_chars(chosen, chosen + strlen(chosen), megabytes);
    if (*end || !megabytes)
      throw Error(Code::InvalidArgument,
                  "TFKILN_MEMORY_MB must be a whole number above zero, not '" +
                      std::string(chosen) + "'");
    return size_t{megabytes} << 20;
  }();
  return limit;
}

std::shared_ptr<void> allocate(size_t bytes) {
  void *memory = nullptr;
  if (bytes < kHugePage) {
    if (posix_memalign(&memory, kAlignment, bytes ? bytes : 1))
      throw outOfMemory(bytes);
    return {memory, std::free};
  }
  size_t limit = memoryLimit(), before = hugeBytes;
  do {
    if (bytes > limit - before)
      throw outOfMemory(bytes, ", as tensors may take " +
                                   std::to_string(limit >> 20) + " MB and " +
                                   std::to_string(before >> 20) +
                                   " MB are in use");
  } while (!hugeBytes.compare_exchange_weak(before, before + bytes));
  if (posix_memalign(&memory, kHugePage, bytes)) {
    hugeBytes -= bytes;
    throw outOfMemory(bytes);
  }
  madvise(memory, bytes, MADV_HUGEPAGE);
  return {memory, [bytes](void *block) {
            std::free(block);
            hugeBytes -= bytes;
          }};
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
    size_t next = std::max(std::clamp(2 * size, kHugePage, kLargestChunk),
                           std::bit_ceil(bytes));
    chunk = runtime::allocate(next);
    size = next;
    used = 0;
  }
  void *block = static_cast<char *>(chunk.get()) + used;
  used += bytes;
  // Give each block a reference count of its own, so that a pool can tell when
  // it is unshared. Its deleter only keeps the chunk alive.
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
