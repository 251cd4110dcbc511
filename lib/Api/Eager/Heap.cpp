#include "lib/Api/Eager/Heap.h"

#include "runtime/Borrowed.h"
#include "runtime/Gpu/Gpu.h"

#include <malloc.h>

namespace kiln::eager {
namespace {

constexpr int64_t kMaxSpareBytes = int64_t{512} << 20;
/// The collector looks this often while the session is at work, so that
/// dropping a tensor need not wake it.
constexpr std::chrono::milliseconds kCollectorPeriod(5);
/// It frees the spare blocks of a session that has been idle this long.
constexpr std::chrono::seconds kIdleTime(1);

thread_local int scratchDepth = 0;

} // namespace

Heap::Scratch::Scratch() { ++scratchDepth; }
Heap::Scratch::~Scratch() { --scratchDepth; }

struct Heap::Deleter {
  void operator()(const void *) { heap->retire(std::move(block)); }

  std::shared_ptr<Heap> heap;
  Block block;
};

Heap::Heap(ResourceCleanupStrategy strategy) : strategy(strategy) {
  if (strategy == ResourceCleanupStrategy::InBackground)
    collector = std::jthread(
        [this](const std::stop_token &stop) { collectInBackground(stop); });
}

std::shared_ptr<const void> Heap::takeSpare(size_t bytes) {
  Garbage garbage;
  std::lock_guard lock(mutex);
  // Waiting for the collector would only make the session touch more memory.
  if (strategy == ResourceCleanupStrategy::InBackground)
    releaseRetired(garbage);
  auto found = spares.find(bytes);
  if (found == spares.end() || found->second.empty())
    return nullptr;
  std::shared_ptr<const void> memory = std::move(found->second.back());
  found->second.pop_back();
  spareBytes -= static_cast<int64_t>(bytes);
  liveBytes += static_cast<int64_t>(bytes);
  return memory;
}

std::shared_ptr<void> Heap::allocateAnew(size_t bytes) {
  try {
    return runtime::allocate(bytes);
  } catch (const Error &) {
    // Spare blocks count towards the limit on memory.
    Garbage garbage;
    std::lock_guard lock(mutex);
    dropSpares(garbage);
  }
  return runtime::allocate(bytes);
}

std::shared_ptr<void> Heap::allocate(size_t bytes) {
  std::shared_ptr<const void> memory = takeSpare(bytes);
  if (!memory) {
    memory = allocateAnew(bytes);
    std::lock_guard lock(mutex);
    liveBytes += static_cast<int64_t>(bytes);
  }
  void *data = const_cast<void *>(memory.get());
  return {data, Deleter{shared_from_this(), {std::move(memory), bytes, true}}};
}

void Heap::adopt(Tensor &tensor) {
  if (!tensor.data() || std::get_deleter<Deleter>(tensor.sharedData()) ||
      runtime::gpuOf(tensor.sharedData()) || runtime::isBorrowed(tensor))
    return;
  {
    std::lock_guard lock(mutex);
    liveBytes += static_cast<int64_t>(tensor.byteSize());
  }
  Deleter deleter{shared_from_this(),
                  {tensor.sharedData(), tensor.byteSize(), false}};
  tensor = Tensor::wrap(tensor.dtype(), tensor.shape(),
                        {tensor.data(), std::move(deleter)});
}

void Heap::retire(Block block) {
  Garbage garbage;
  std::lock_guard lock(mutex);
  if (isClosed || scratchDepth) {
    release(std::move(block), garbage);
  } else {
    retired.push_back(std::move(block));
    hasRetired.store(true, std::memory_order_relaxed);
  }
  isActive = true;
  if (std::exchange(collectorSleeps, false))
    wakeCollector.notify_one();
}

void Heap::release(Block block, Garbage &garbage) {
  auto bytes = static_cast<int64_t>(block.bytes);
  liveBytes -= bytes;
  if (isClosed || !block.isReusable || bytes > kMaxSpareBytes)
    return garbage.push_back(std::move(block.memory));
  if (spareBytes + bytes > kMaxSpareBytes)
    dropSpares(garbage);
  spares[block.bytes].push_back(std::move(block.memory));
  spareBytes += bytes;
}

void Heap::releaseRetired(Garbage &garbage) {
  for (Block &block : retired)
    release(std::move(block), garbage);
  retired.clear();
  hasRetired.store(false, std::memory_order_relaxed);
}

void Heap::dropSpares(Garbage &garbage) {
  for (auto &[bytes, blocks] : spares)
    std::ranges::move(blocks, std::back_inserter(garbage));
  spares.clear();
  spareBytes = 0;
}

void Heap::collect() {
  Garbage garbage;
  std::lock_guard lock(mutex);
  releaseRetired(garbage);
}

void Heap::collectInBackground(const std::stop_token &stop) {
  while (!stop.stop_requested()) {
    Garbage garbage;
    std::unique_lock lock(mutex);
    auto isWoken = [&] { return !collectorSleeps; };
    if (std::exchange(isActive, false)) {
      wakeCollector.wait_for(lock, stop, kCollectorPeriod,
                             [] { return false; });
    } else {
      collectorSleeps = true;
      if (!spareBytes)
        wakeCollector.wait(lock, stop, isWoken);
      else if (!wakeCollector.wait_for(lock, stop, kIdleTime, isWoken))
        dropSpares(garbage);
    }
    releaseRetired(garbage);
  }
}

void Heap::close() {
  collector = {};
  Garbage garbage;
  {
    std::lock_guard lock(mutex);
    isClosed = true;
    releaseRetired(garbage);
    retired.shrink_to_fit();
    dropSpares(garbage);
  }
#ifdef __GLIBC__
  // malloc would keep the pages of so many small blocks for the process.
  constexpr size_t kManyBlocks = 100'000;
  size_t count = std::exchange(garbage, {}).size();
  if (count > kManyBlocks)
    malloc_trim(0);
#endif
}

void Heap::describe(EagerStatistics &statistics) const {
  std::lock_guard lock(mutex);
  statistics.liveBytes = liveBytes;
  statistics.spareBytes = spareBytes;
}

} // namespace kiln::eager
