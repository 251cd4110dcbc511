#include "runtime/Gpu/Queue.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace kiln::runtime {
namespace {

/// Fewer steps than this are launched as quickly one by one.
constexpr size_t kMinSteps = 3;
constexpr size_t kMaxSequences = 64;

/// Calls `visit` on each step until it returns something other than zero.
template <typename Visit>
int forEachStep(std::span<const int64_t> words, Visit visit) {
  while (!words.empty()) {
    std::span operands = words.subspan(2, words[1]);
    if (int result = visit(std::bit_cast<cuda::Handle>(words[0]), operands))
      return result;
    words = words.subspan(2 + operands.size());
  }
  return 0;
}

/// Points `addresses` at the parameters among a launch's operands.
void **addressesOf(std::span<const int64_t> operands,
                   std::vector<void *> &addresses) {
  addresses.clear();
  for (const int64_t &parameter : operands.subspan(2))
    addresses.push_back(const_cast<int64_t *>(&parameter));
  return addresses.data();
}

} // namespace

void Queue::launch(cuda::Handle function, int64_t blocks, int64_t threads,
                   std::span<const int64_t> parameters) {
  pending.insert(pending.end(), {std::bit_cast<int64_t>(function),
                                 2 + std::ssize(parameters), blocks, threads});
  pending.insert(pending.end(), parameters.begin(), parameters.end());
  ++steps;
}

void Queue::copy(cuda::Address destination, cuda::Address source,
                 size_t bytes) {
  pending.insert(pending.end(),
                 {0, 3, static_cast<int64_t>(destination),
                  static_cast<int64_t>(source), static_cast<int64_t>(bytes)});
  ++steps;
}

cuda::Result Queue::issue(const Words &words, cuda::Handle stream) {
  std::vector<void *> parameters;
  return forEachStep(words, [&](cuda::Handle function,
                                std::span<const int64_t> operands) {
    if (!function)
      return driver.cuMemcpyDtoDAsync_v2(operands[0], operands[1], operands[2],
                                         stream);
    auto start = [&] {
      return driver.cuLaunchKernel(function, operands[0], 1, 1, operands[1], 1,
                                   1, 0, stream,
                                   addressesOf(operands, parameters), nullptr);
    };
    // The first launch of a kernel may allocate its threads' stacks.
    cuda::Result result = start();
    if (result != cuda::kOutOfMemory)
      return result;
    makeRoom();
    hasFreedMemory = true;
    return start();
  });
}

/// Capturing a stream would be shorter, but would meanwhile make it an error
/// for any other library in the process to wait for the device.
cuda::Handle Queue::build(const Words &words, cuda::Handle context) {
  cuda::Handle graph = nullptr, last = nullptr, launchable = nullptr;
  if (driver.cuGraphCreate(&graph, 0))
    return nullptr;
  std::vector<void *> parameters;
  auto add = [&](cuda::Handle function, std::span<const int64_t> operands) {
    cuda::Handle before = last;
    if (function) {
      cuda::KernelNode node{.function = function,
                            .grid = {static_cast<unsigned>(operands[0]), 1, 1},
                            .block = {static_cast<unsigned>(operands[1]), 1, 1},
                            .parameters = addressesOf(operands, parameters)};
      return driver.cuGraphAddKernelNode(
          &last, graph, before ? &before : nullptr, before ? 1 : 0, &node);
    }
    auto bytes = static_cast<size_t>(operands[2]);
    auto at = [&](int64_t address) {
      return cuda::CopyNode::Place{
          .device = static_cast<cuda::Address>(address), .pitch = bytes};
    };
    cuda::CopyNode node{at(operands[1]), at(operands[0]), bytes};
    return driver.cuGraphAddMemcpyNode(&last, graph, before ? &before : nullptr,
                                       before ? 1 : 0, &node, context);
  };
  if (forEachStep(words, add) ||
      driver.cuGraphInstantiateWithFlags(&launchable, graph, 0))
    launchable = nullptr;
  driver.cuGraphDestroy(graph);
  return launchable;
}

Queue::Sequence &Queue::remember(Words words) {
  auto found = std::ranges::find(known, words, &Sequence::words);
  if (found != known.end()) {
    known.splice(known.begin(), known, found);
    ++found->repeats;
    return *found;
  }
  if (known.size() == kMaxSequences) {
    if (known.back().graph)
      driver.cuGraphExecDestroy(known.back().graph);
    known.pop_back();
  }
  return known.emplace_front(Sequence{std::move(words)});
}

cuda::Result Queue::flush(cuda::Handle context, cuda::Handle stream) {
  if (std::exchange(hasFreedMemory, false))
    forget(nullptr);
  Words words = std::exchange(pending, {});
  if (std::exchange(steps, 0) < kMinSteps)
    return issue(words, stream);
  Sequence &sequence = remember(std::move(words));
  if (sequence.repeats == 1)
    sequence.graph = build(sequence.words, context);
  if (sequence.graph) {
    // Its first launch needs memory, which single launches do not.
    cuda::Result result = driver.cuGraphLaunch(sequence.graph, stream);
    if (result != cuda::kOutOfMemory)
      return result;
    driver.cuGraphExecDestroy(std::exchange(sequence.graph, nullptr));
  }
  return issue(sequence.words, stream);
}

void Queue::forget(cuda::Handle function) {
  std::erase_if(known, [&](const Sequence &sequence) {
    bool isStale =
        !function || forEachStep(sequence.words, [&](cuda::Handle each, auto) {
          return each == function ? 1 : 0;
        });
    if (isStale && sequence.graph)
      driver.cuGraphExecDestroy(sequence.graph);
    return isStale;
  });
}

} // namespace kiln::runtime
