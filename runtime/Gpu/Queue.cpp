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
    parameters.clear();
    for (const int64_t &parameter : operands.subspan(2))
      parameters.push_back(const_cast<int64_t *>(&parameter));
    auto start = [&] {
      return driver.cuLaunchKernel(function, operands[0], 1, 1, operands[1], 1,
                                   1, 0, stream, parameters.data(), nullptr);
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

cuda::Handle Queue::capture(const Words &words, cuda::Handle recorder) {
  cuda::Handle graph = nullptr, launchable = nullptr;
  if (driver.cuStreamBeginCapture_v2(recorder, cuda::kThreadLocalCapture))
    return nullptr;
  cuda::Result issued = issue(words, recorder);
  if (driver.cuStreamEndCapture(recorder, &graph))
    return nullptr;
  if (issued || driver.cuGraphInstantiateWithFlags(&launchable, graph, 0))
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

cuda::Result Queue::flush(cuda::Handle stream, cuda::Handle recorder) {
  if (std::exchange(hasFreedMemory, false))
    forget(nullptr);
  Words words = std::exchange(pending, {});
  if (std::exchange(steps, 0) < kMinSteps)
    return issue(words, stream);
  Sequence &sequence = remember(std::move(words));
  if (sequence.repeats == 1)
    sequence.graph = capture(sequence.words, recorder);
  return sequence.graph ? driver.cuGraphLaunch(sequence.graph, stream)
                        : issue(sequence.words, stream);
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
