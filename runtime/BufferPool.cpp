#include "runtime/BufferPool.h"

#include "kiln/Error.h"
#include "runtime/Memory.h"

#include <utility>

namespace kiln::runtime {
namespace {

/// Whether no more than `known` tensors share the buffer's memory.
bool isUnshared(const Buffer &buffer, int64_t known = 0) {
  if (buffer.memory.use_count() != 1 + known)
    return false;
  // Copying and dropping a reference orders the last sharer's reads before this
  // thread's writes. So would a fence, but ThreadSanitizer cannot see fences.
  std::shared_ptr<const void>(buffer.memory).reset();
  return true;
}

} // namespace

Buffer::Buffer(const Tensor &tensor)
    : KilnBuffer{const_cast<void *>(tensor.data())},
      memory(tensor.sharedData()), gpu(gpuOf(memory)),
      bytes(tensor.byteSize()) {}

Buffer *BufferPool::makeBuffer() {
  if (blanks.empty())
    return buffers.emplace_back(std::make_unique<Buffer>()).get();
  Buffer *buffer = blanks.back();
  blanks.pop_back();
  return buffer;
}

void BufferPool::makeBlank(Buffer *buffer) {
  buffer->memory.reset();
  buffer->capacity = 0;
  blanks.push_back(buffer);
}

Buffer *BufferPool::takeIdle(size_t capacity) {
  std::vector<Buffer *> &candidates = idle[capacity];
  auto found = std::find_if(candidates.rbegin(), candidates.rend(),
                            [](Buffer *each) { return isUnshared(*each); });
  if (found == candidates.rend())
    return nullptr;
  Buffer *buffer = *found;
  candidates.erase(std::next(found).base());
  return buffer;
}

std::shared_ptr<void> BufferPool::allocateAnew(size_t capacity) {
  try {
    return runtime::allocate(capacity);
  } catch (const Error &) {
    for (const auto &[size, spare] : std::exchange(idle, {}))
      for (Buffer *buffer : spare)
        makeBlank(buffer);
    return runtime::allocate(capacity);
  }
}

Buffer *BufferPool::allocate(int64_t bytes, Gpu *gpu) {
  constexpr int64_t kAddressSpace = int64_t{1} << 48;
  if (bytes < 0 || bytes > kAddressSpace)
    throw Error(Code::ResourceExhausted,
                "out of memory: a tensor is larger than the address space");
  size_t capacity = sizeClass(bytes);
  Allocator *source = gpu ? gpu : allocator;
  Buffer *buffer = source ? nullptr : takeIdle(capacity);
  if (!buffer) {
    std::shared_ptr<void> memory =
        source ? source->allocate(capacity) : allocateAnew(capacity);
    buffer = makeBuffer();
    buffer->gpu = gpu;
    buffer->data = memory.get();
    buffer->memory = std::move(memory);
    buffer->capacity = capacity;
  }
  buffer->bytes = bytes;
  buffer->references = 1;
  buffer->lastRun = run;
  return buffer;
}

Buffer *BufferPool::share(const Tensor &tensor) {
  Buffer *buffer = makeBuffer();
  *buffer = Buffer(tensor);
  buffer->references = 1;
  buffer->lastRun = run;
  return buffer;
}

Buffer *BufferPool::makeUnique(Buffer *buffer) {
  if (buffer->references == 1 && buffer->capacity && isUnshared(*buffer))
    return buffer;
  Buffer *unique = copy(buffer->gpu, *buffer);
  release(buffer);
  return unique;
}

Buffer *BufferPool::reserve(Buffer *buffer, int64_t bytes) {
  auto old = static_cast<int64_t>(buffer->bytes);
  if (bytes <= old)
    return buffer;
  Buffer *larger = allocate(std::max(bytes, old + old / 2), buffer->gpu);
  copyBytes(larger->gpu, larger->data, buffer->gpu, buffer->data, old);
  release(buffer);
  return larger;
}

Buffer *BufferPool::moveTo(Gpu *gpu, Buffer *buffer) {
  if (buffer->gpu != gpu)
    return copy(gpu, *buffer);
  retain(buffer);
  return buffer;
}

Buffer *BufferPool::copy(Gpu *gpu, const Buffer &buffer) {
  Buffer *result = allocate(static_cast<int64_t>(buffer.bytes), gpu);
  copyBytes(gpu, result->data, buffer.gpu, buffer.data, buffer.bytes);
  return result;
}

void BufferPool::retain(Buffer *buffer) {
  if (buffer->references >= 0)
    ++buffer->references;
}

void BufferPool::release(Buffer *buffer) {
  if (buffer->references < 0)
    return;
  if (--buffer->references)
    return;
  if (buffer->capacity && !allocator && !buffer->gpu)
    return idle[buffer->capacity].push_back(buffer);
  makeBlank(buffer);
}

bool BufferPool::isAloneWith(const Buffer &buffer, const Tensor &tensor) {
  return buffer.references == 1 && buffer.data == tensor.data() &&
         isUnshared(buffer, 1);
}

bool BufferPool::isLentOnlyTo(const Tensor &tensor) const {
  return std::ranges::any_of(buffers, [&](const auto &buffer) {
    return buffer->capacity && buffer->data == tensor.data() &&
           isUnshared(*buffer, 1);
  });
}

size_t BufferPool::disown(Buffer *buffer) {
  // Do not even write zero to a buffer that is not the pool's: runs on other
  // threads may be reading it.
  return buffer->capacity ? std::exchange(buffer->capacity, 0) : 0;
}

void BufferPool::adopt(const Tensor &tensor, size_t capacity) {
  Buffer *buffer = share(tensor);
  buffer->capacity = capacity;
  release(buffer);
}

void BufferPool::endRun() {
  // A caller often holds one run's outputs until the next run has ended.
  constexpr uint64_t kRunsKept = 2;
  std::erase_if(buffers, [&](const std::unique_ptr<Buffer> &buffer) {
    if (buffer->references) {
      buffer->references = 1;
      release(buffer.get());
    }
    if (run - buffer->lastRun < kRunsKept)
      return false;
    std::erase(buffer->capacity ? idle[buffer->capacity] : blanks,
               buffer.get());
    return true;
  });
  ++run;
}

} // namespace kiln::runtime
