#include "lib/Execution/Simulator/Block.h"

#include "lib/Execution/Simulator/Matrices.h"
#include "lib/Execution/Simulator/Meter.h"
#include "lib/Execution/Simulator/SharedMemory.h"
#include "runtime/FlushDenormals.h"

#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cstring>
#include <span>

namespace kiln::sim {
namespace {

namespace cuda = runtime::cuda;
using boost::context::fiber;

/// What `cp.async` and `ldmatrix` move for each thread.
constexpr int64_t kRowBytes = 16;

struct Thread {
  /// An instruction that all the lanes of a warp run together.
  using Exchange = void (*)(int64_t argument, const WarpFragments &);
  struct Copy {
    int64_t offset;
    /// Null for zeros.
    const char *source;
  };

  enum State : char { Ready, AtExchange, AtBarrier, Done } state = Ready;
  /// The site of its barrier, or the argument of its exchange.
  int64_t argument = 0;
  Exchange exchange = nullptr;
  Fragments *registers = nullptr;
  /// Its asynchronous copies, of which the first few have been committed.
  std::vector<Copy> copies;
  size_t committed = 0;
  fiber self, scheduler;
};

struct Block {
  /// Returns a place for the access that failed.
  [[gnu::noinline]] char *fail(cuda::Result code, const char *what) {
    if (!fault)
      fault = {code, "thread " + std::to_string(thread) + " of block " +
                         std::to_string(number) + " " + what};
    nowhere = {};
    return nowhere.data();
  }
  void wait(Thread::State state, int64_t argument) {
    Thread &waiting = threads[thread];
    waiting.state = state;
    waiting.argument = argument;
    waiting.scheduler = std::move(waiting.scheduler).resume();
  }
  void exchange(Thread::Exchange instruction, int64_t argument,
                Fragments *registers) {
    threads[thread].exchange = instruction;
    threads[thread].registers = registers;
    wait(Thread::AtExchange, argument);
  }
  bool releaseWarp(std::span<Thread> warp);
  bool releaseBlock();
  void runTogether(const Kernel &kernel, const int64_t *parameters);
  void run(const Kernel &kernel, const int64_t *parameters);

  const DeviceMemory *memory = nullptr;
  Meter *meter = nullptr;
  int32_t number = 0, thread = 0;
  std::optional<Fault> fault;
  std::vector<Thread> threads;
  SharedMemory shared;
  alignas(64) std::array<char, 64> nowhere{};
};

constinit Block block;

bool Block::releaseWarp(std::span<Thread> warp) {
  const Thread &first = warp.front();
  if (warp.size() < cuda::kWarpSize ||
      !std::ranges::all_of(warp, [&](const Thread &each) {
        return each.state == Thread::AtExchange &&
               each.exchange == first.exchange &&
               each.argument == first.argument;
      }))
    return false;
  WarpFragments registers;
  std::ranges::transform(warp, registers.begin(), &Thread::registers);
  first.exchange(first.argument, registers);
  for (Thread &each : warp)
    each.state = Thread::Ready;
  return true;
}

bool Block::releaseBlock() {
  const Thread &first = threads.front();
  auto other = std::ranges::find_if(threads, [&](const Thread &each) {
    return each.state == Thread::AtExchange || each.state != first.state ||
           (each.state == Thread::AtBarrier && each.argument != first.argument);
  });
  if (other != threads.end()) {
    thread = static_cast<int32_t>(other - threads.begin());
    fail(cuda::kLaunchFailed, "is not at the same barrier, shuffle or matrix "
                              "instruction as the others");
  }
  if (first.state == Thread::Done && !fault)
    return false;
  shared.passBarrier();
  if (meter)
    meter->meet();
  // After a fault the threads run to their ends, since no stack of theirs
  // unwinds.
  bool released = false;
  for (Thread &each : threads)
    if (each.state != Thread::Done) {
      each.state = Thread::Ready;
      released = true;
    }
  return released;
}

void Block::runTogether(const Kernel &kernel, const int64_t *parameters) {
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
    for (size_t first = 0; first < threads.size(); first += cuda::kWarpSize) {
      std::span warp = std::span(threads).subspan(
          first, std::min(cuda::kWarpSize, threads.size() - first));
      do {
        thread = static_cast<int32_t>(first);
        for (Thread &each : warp) {
          if (each.state == Thread::Ready)
            each.self = std::move(each.self).resume();
          ++thread;
        }
      } while (releaseWarp(warp));
    }
  } while (releaseBlock());
}

void Block::run(const Kernel &kernel, const int64_t *parameters) {
  shared.beginBlock(kernel.needs.sharedBytes);
  if (kernel.needs.synchronizes)
    runTogether(kernel, parameters);
  else
    for (thread = 0; thread < std::ssize(threads); ++thread)
      kernel.entry(parameters);
  for (thread = 0; thread < std::ssize(threads); ++thread) {
    threads[thread].committed = 0;
    for (const Thread::Copy &copy : std::exchange(threads[thread].copies, {})) {
      shared.land(thread, copy.offset, kRowBytes);
      fail(cuda::kLaunchFailed, "ends without waiting for a copy");
    }
  }
}

// What retargeted code calls. After a fault they give harmless values. A `site`
// tells the instructions of a kernel apart.

int32_t threadNumber() { return block.thread; }
int32_t blockNumber() { return block.number; }

void spend(const Stretch *stretch) {
  if (block.meter)
    block.meter->spend(block.thread, *stretch);
}

void barrier(int64_t site) { block.wait(Thread::AtBarrier, site); }

int32_t shuffleXor(int32_t value, int32_t mask) {
  Fragments own{.a = {static_cast<uint32_t>(value)}};
  block.exchange(
      [](int64_t bits, const WarpFragments &warp) {
        for (size_t lane = 0; lane < warp.size(); ++lane)
          warp[lane]->b[0] = warp[(lane ^ bits) % warp.size()]->a[0];
      },
      mask, &own);
  return static_cast<int32_t>(own.b[0]);
}

char *accessGlobal(int64_t site, Address address, int64_t bytes,
                   int64_t alignment) {
  char *found = block.memory->find(address, bytes);
  if (!found)
    return block.fail(cuda::kIllegalAddress,
                      "uses an address that is not in device memory");
  if (address & (alignment - 1))
    return block.fail(cuda::kIllegalAddress, "uses a misaligned address");
  if (block.meter)
    block.meter->accessGlobal({block.thread, site, address, bytes});
  return found;
}

/// `wrong` is what `SharedMemory` says of the access.
char *accessShared(const char *wrong, int64_t site, int64_t offset,
                   int64_t bytes, int64_t alignment) {
  if (wrong)
    return block.fail(cuda::kLaunchFailed, wrong);
  if (offset & (alignment - 1))
    return block.fail(cuda::kIllegalAddress, "uses a misaligned address");
  if (block.meter)
    block.meter->accessShared(
        {block.thread, site, static_cast<uint64_t>(offset), bytes});
  return block.shared.at(offset);
}

char *readShared(int64_t site, int64_t offset, int64_t bytes,
                 int64_t alignment) {
  return accessShared(block.shared.read(block.thread, offset, bytes), site,
                      offset, bytes, alignment);
}

char *writeShared(int64_t site, int64_t offset, int64_t bytes,
                  int64_t alignment) {
  return accessShared(block.shared.write(block.thread, offset, bytes,
                                         /*isAsynchronous=*/false),
                      site, offset, bytes, alignment);
}

void startCopy(int64_t site, int64_t offset, Address source, int32_t bytes) {
  if (bytes && bytes != kRowBytes)
    block.fail(cuda::kLaunchFailed, "copies part of a row");
  const char *wrong = block.shared.write(block.thread, offset, kRowBytes,
                                         /*isAsynchronous=*/true);
  accessShared(wrong, site, offset, kRowBytes, kRowBytes);
  if (!wrong)
    block.threads[block.thread].copies.push_back(
        {offset,
         bytes ? accessGlobal(site, source, kRowBytes, kRowBytes) : nullptr});
}

void commitCopies() {
  Thread &thread = block.threads[block.thread];
  thread.committed = thread.copies.size();
  if (block.meter)
    block.meter->commitCopies(block.thread);
}

void awaitCopies() {
  Thread &thread = block.threads[block.thread];
  std::span done = std::span(thread.copies).first(thread.committed);
  for (auto [offset, source] : done) {
    block.shared.land(block.thread, offset, kRowBytes);
    if (source)
      std::memcpy(block.shared.at(offset), source, kRowBytes);
    else
      std::memset(block.shared.at(offset), 0, kRowBytes);
  }
  thread.copies.erase(thread.copies.begin(),
                      thread.copies.begin() + std::ssize(done));
  thread.committed = 0;
  if (block.meter)
    block.meter->awaitCopies(block.thread);
}

void loadMatrices(int64_t site, int64_t offset, int64_t transposes,
                  Fragments *own) {
  std::memcpy(own->a.data(), readShared(site, offset, kRowBytes, kRowBytes),
              kRowBytes);
  block.exchange([](int64_t flag,
                    const WarpFragments &warp) { distributeRows(flag, warp); },
                 transposes, own);
}

void multiplyMatrices(MatrixForm form, Fragments *own) {
  if (block.meter)
    block.meter->multiply(block.thread, form);
  block.exchange(
      [](int64_t which, const WarpFragments &warp) {
        multiplyFragments(static_cast<MatrixForm>(which), warp);
      },
      static_cast<int64_t>(form), own);
}

} // namespace

std::optional<Fault> runGrid(const Kernel &kernel, unsigned blocks,
                             unsigned threads, const int64_t *parameters,
                             const DeviceMemory &memory, BlockCounts *counts) {
  constexpr unsigned kSamples = 8;
  // An odd spacing does not keep meeting the same place in a small grid.
  unsigned spacing = (blocks / kSamples) | 1,
           samples = (blocks + spacing - 1) / spacing;
  runtime::FlushDenormals flush;
  block.memory = &memory;
  block.threads.resize(threads);
  // Backwards, so that a kernel that relies on the order of blocks goes wrong.
  for (block.number = static_cast<int32_t>(blocks) - 1;
       block.number >= 0 && !block.fault; --block.number) {
    std::optional<Meter> meter;
    block.meter = counts && block.number % spacing == 0
                      ? &meter.emplace(threads)
                      : nullptr;
    block.run(kernel, parameters);
    if (meter)
      meter->addTo(*counts, 1.0 / samples);
  }
  block.meter = nullptr;
  return std::exchange(block.fault, std::nullopt);
}

const execution::Addresses &instructions() {
#define KILN_NAMED(name)                                                       \
  {                                                                            \
    "sim." #name, reinterpret_cast<void *>(name)                               \
  }
  static const execution::Addresses addresses{
      KILN_NAMED(threadNumber),    KILN_NAMED(blockNumber),
      KILN_NAMED(spend),           KILN_NAMED(barrier),
      KILN_NAMED(shuffleXor),      KILN_NAMED(accessGlobal),
      KILN_NAMED(readShared),      KILN_NAMED(writeShared),
      KILN_NAMED(startCopy),       KILN_NAMED(commitCopies),
      KILN_NAMED(awaitCopies),     KILN_NAMED(loadMatrices),
      KILN_NAMED(multiplyMatrices)};
#undef KILN_NAMED
  return addresses;
}

} // namespace kiln::sim
