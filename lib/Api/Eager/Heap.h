#pragma once

#include "kiln/EagerSession.h"
#include "runtime/Memory.h"

#include "llvm/ADT/DenseMap.h"

#include <condition_variable>
#include <thread>

namespace kiln::eager {

/// The memory of a session's tensors. A block is *retired* when its last tensor
/// goes, and *released* when the cleanup strategy says. Released blocks are
/// kept for reuse, up to a limit. Thread-safe.
class Heap final : public runtime::Allocator,
                   public std::enable_shared_from_this<Heap> {
public:
  /// While it lasts, what this thread drops is released at once: the
  /// temporaries of a run are nobody's tensors.
  class Scratch {
  public:
    Scratch();
    Scratch(const Scratch &) = delete;
    Scratch &operator=(const Scratch &) = delete;
    ~Scratch();
  };

  explicit Heap(ResourceCleanupStrategy strategy);

  std::shared_ptr<void> allocate(size_t bytes) override;
  /// Makes `tensor` count as this heap's, unless it is, or is borrowed, or is
  /// on a GPU.
  void adopt(Tensor &tensor);

  void reachSafePoint() {
    if (strategy == ResourceCleanupStrategy::OnSafePoints &&
        hasRetired.load(std::memory_order_relaxed))
      collect();
  }
  /// Frees what is retired. From then on, a block is freed with its last
  /// tensor.
  void close();

  /// Sets the figures that concern memory.
  void describe(EagerStatistics &statistics) const;

private:
  struct Block {
    std::shared_ptr<const void> memory;
    size_t bytes;
    /// False if the memory is another's.
    bool isReusable;
  };
  struct Deleter;
  /// Memory to free once the lock is given up, since it may have any deleter.
  using Garbage = std::vector<std::shared_ptr<const void>>;

  void retire(Block block);
  void collect();
  void releaseRetired(Garbage &garbage);
  void release(Block block, Garbage &garbage);
  void dropSpares(Garbage &garbage);
  std::shared_ptr<const void> takeSpare(size_t bytes);
  std::shared_ptr<void> allocateAnew(size_t bytes);
  void collectInBackground(const std::stop_token &stop);

  const ResourceCleanupStrategy strategy;
  mutable std::mutex mutex;
  std::vector<Block> retired;
  std::atomic<bool> hasRetired = false;
  llvm::DenseMap<size_t, std::vector<std::shared_ptr<const void>>> spares;
  int64_t liveBytes = 0, spareBytes = 0;
  /// Whether a block has been retired since the collector last looked.
  bool isActive = false;
  bool isClosed = false, collectorSleeps = false;
  std::condition_variable_any wakeCollector;
  std::jthread collector;
};

} // namespace kiln::eager
