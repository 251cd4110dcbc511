#pragma once

#include "runtime/Gpu/Cuda.h"

#include <cstdint>
#include <functional>
#include <list>
#include <span>
#include <vector>

namespace kiln::runtime {

/// Holds launches and copies back until something else must follow them. A
/// sequence that has come before, with the same addresses and sizes, then goes
/// to the device as one CUDA graph. So a steady run is one graph, with its
/// loops unrolled, and compiled code knows nothing of that.
///
/// It is not thread-safe, and needs the device's context to be current.
class Queue {
public:
  /// `makeRoom` frees some of the device's memory.
  Queue(const cuda::Driver &driver, std::function<void()> makeRoom)
      : driver(driver), makeRoom(std::move(makeRoom)) {}

  /// Each of a kernel's parameters has eight bytes.
  void launch(cuda::Handle function, int64_t blocks, int64_t threads,
              std::span<const int64_t> parameters);
  void copy(cuda::Address destination, cuda::Address source, size_t bytes);

  bool isEmpty() const { return pending.empty(); }
  /// Whether the device should not be kept waiting for more.
  bool isFull() const { return steps >= kMaxSteps; }

  /// Puts what it holds into `stream`, and is then empty even if that fails.
  cuda::Result flush(cuda::Handle context, cuda::Handle stream);
  /// Drops the graphs that launch `function` or, if that is null, all of them.
  /// None may be launched after memory that it uses has gone back to the
  /// driver.
  void forget(cuda::Handle function);

private:
  static constexpr size_t kMaxSteps = 2048;

  /// For each step: its function, or null for a copy, the number of words that
  /// follow, and those.
  using Words = std::vector<int64_t>;
  struct Sequence {
    Words words;
    int64_t repeats = 0;
    cuda::Handle graph = nullptr;
  };

  cuda::Result issue(const Words &words, cuda::Handle stream);
  /// Null if the driver will not make it.
  cuda::Handle build(const Words &words, cuda::Handle context);
  Sequence &remember(Words words);

  const cuda::Driver &driver;
  std::function<void()> makeRoom;
  Words pending;
  size_t steps = 0;
  bool hasFreedMemory = false;
  /// The latest first.
  std::list<Sequence> known;
};

} // namespace kiln::runtime
