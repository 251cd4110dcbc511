#include "lib/Execution/Simulator/Block.h"

#include "runtime/FlushDenormals.h"

#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <span>

namespace kiln::sim {
namespace {

namespace cuda = runtime::cuda;
using boost::context::fiber;

struct Thread {
  enum State : char { Ready, AtShuffle, AtBarrier, Done } state = Ready;
  /// The site of its barrier, or the value and the mask of its shuffle.
  int64_t site = 0;
  int32_t value = 0, mask = 0;
  fiber self, scheduler;
};

/// Who has used the shared memory at one offset. An epoch is the time between
/// two barriers, in which a thread that writes must be the only one.
struct History {
  static constexpr int32_t kSeveral = -1;

  uint64_t written = 0, read = 0;
  int32_t writer = 0, reader = 0;
};

struct Block {
  void fail(cuda::Result code, const std::string &what) {
    if (!fault)
      fault = {code, "thread " + std::to_string(thread) + " of block " +
                         std::to_string(number) + " " + what};
  }
  void wait(Thread::State state) {
    Thread &waiting = threads[thread];
    waiting.state = state;
    waiting.scheduler = std::move(waiting.scheduler).resume();
  }
  bool releaseWarps();
  bool releaseBlock();
  void runTogether(const Kernel &kernel, void **parameters);

  const DeviceMemory *memory = nullptr;
  int32_t number = 0, thread = 0;
  int64_t sharedBytes = 0;
  uint64_t epoch = 0, firstEpoch = 0;
  std::optional<Fault> fault;
  std::vector<Thread> threads;
  alignas(64) std::array<char, cuda::kMaxSharedBytes> shared{};
  std::array<History, cuda::kMaxSharedBytes> histories;
  /// Takes the accesses that have no place.
  alignas(64) std::array<char, 64> nowhere{};
};

constinit Block block;

bool Block::releaseWarps() {
  bool released = false;
  for (size_t first = 0; first + cuda::kWarpSize <= threads.size();
       first += cuda::kWarpSize) {
    std::span warp = std::span(threads).subspan(first, cuda::kWarpSize);
    if (!std::ranges::all_of(warp, [](const Thread &each) {
          return each.state == Thread::AtShuffle;
        }))
      continue;
    std::array<int32_t, cuda::kWarpSize> given{};
    std::ranges::transform(warp, given.begin(), &Thread::value);
    for (size_t lane = 0; lane < warp.size(); ++lane) {
      warp[lane].value = given[(lane ^ warp[lane].mask) % cuda::kWarpSize];
      warp[lane].state = Thread::Ready;
    }
    released = true;
  }
  return released;
}

bool Block::releaseBlock() {
  const Thread &first = threads.front();
  auto other = std::ranges::find_if(threads, [&](const Thread &each) {
    return each.state == Thread::AtShuffle || each.state != first.state ||
           (each.state == Thread::AtBarrier && each.site != first.site);
  });
  if (other != threads.end()) {
    thread = static_cast<int32_t>(other - threads.begin());
    fail(cuda::kLaunchFailed,
         "is not at the same barrier or shuffle as the others");
  }
  if (first.state == Thread::Done && !fault)
    return false;
  // After a fault the threads run to their ends, since no stack of theirs
  // unwinds.
  ++epoch;
  bool released = false;
  for (Thread &each : threads)
    if (each.state != Thread::Done) {
      each.state = Thread::Ready;
      released = true;
    }
  return released;
}

void Block::runTogether(const Kernel &kernel, void **parameters) {
  constexpr size_t kStackBytes = (size_t{64} << 10) + 64;
  static boost::context::pooled_fixedsize_stack stacks(kStackBytes);
  for (Thread &each : threads) {
    each.state = Thread::Ready;
    each.self = fiber(std::allocator_arg, stacks, [&](fiber &&scheduler) {
      each.scheduler = std::move(scheduler);
      kernel.entry(parameters);
      each.state = Thread::Done;
      return std::move(each.scheduler);
    });
  }
  do {
    for (thread = 0; thread < std::ssize(threads); ++thread)
      if (Thread &each = threads[thread]; each.state == Thread::Ready)
        each.self = std::move(each.self).resume();
  } while (releaseWarps() || releaseBlock());
}

[[gnu::noinline]] void *refuse(cuda::Result code, const char *what) {
  block.fail(code, what);
  block.nowhere = {};
  return block.nowhere.data();
}

} // namespace

std::optional<Fault> runGrid(const Kernel &kernel, unsigned blocks,
                             unsigned threads, void **parameters,
                             const DeviceMemory &memory) {
  runtime::FlushDenormals flush;
  block.memory = &memory;
  block.sharedBytes = kernel.needs.sharedBytes;
  block.threads.resize(threads);
  // Backwards, so that a kernel that relies on the order of blocks goes wrong.
  for (block.number = static_cast<int32_t>(blocks) - 1;
       block.number >= 0 && !block.fault; --block.number) {
    block.firstEpoch = ++block.epoch;
    if (kernel.needs.synchronizes)
      block.runTogether(kernel, parameters);
    else
      for (block.thread = 0; block.thread < threads; ++block.thread)
        kernel.entry(parameters);
  }
  return std::exchange(block.fault, std::nullopt);
}

int32_t threadNumber() { return block.thread; }
int32_t blockNumber() { return block.number; }

void barrier(int64_t site) {
  block.threads[block.thread].site = site;
  block.wait(Thread::AtBarrier);
}

int32_t shuffleXor(int32_t value, int32_t mask) {
  Thread &thread = block.threads[block.thread];
  thread.value = value;
  thread.mask = mask;
  block.wait(Thread::AtShuffle);
  return thread.value;
}

void *accessGlobal(Address address, int64_t bytes, int64_t alignment) {
  char *found = block.memory->find(address, bytes);
  if (!found)
    return refuse(cuda::kIllegalAddress,
                  "uses an address that is not in device memory");
  if (address & (alignment - 1))
    return refuse(cuda::kIllegalAddress, "uses a misaligned address");
  return found;
}

void *accessShared(int64_t offset, int64_t bytes, int64_t isWrite) {
  if (offset < 0 || offset + bytes > block.sharedBytes)
    return refuse(cuda::kIllegalAddress,
                  "uses an address that is not in shared memory");
  History &history = block.histories[offset];
  bool wasRead = history.read == block.epoch && history.reader != block.thread;
  if ((history.written == block.epoch && history.writer != block.thread) ||
      (isWrite && wasRead))
    return refuse(
        cuda::kLaunchFailed,
        "races with another thread in shared memory: a barrier is missing");
  if (isWrite) {
    history.written = block.epoch;
    history.writer = block.thread;
  } else if (history.written < block.firstEpoch) {
    return refuse(cuda::kLaunchFailed, "reads shared memory that nothing has "
                                       "written: a barrier may be missing");
  } else {
    history.read = block.epoch;
    history.reader = wasRead ? History::kSeveral : block.thread;
  }
  return &block.shared[offset];
}

} // namespace kiln::sim
