#include "lib/Api/Eager/Queue.h"

#include "lib/Api/Eager/Fragment.h"
#include "lib/Api/Eager/Tape.h"
#include "runtime/StopScope.h"

#include "llvm/ADT/StringSet.h"

namespace kiln::eager {
namespace {

/// A longer batch would fuse little better, and take longer to compile.
constexpr size_t kMaxBatch = 256;
/// Callers wait rather than get further ahead, which bounds the memory held.
constexpr uint64_t kMaxSubmitted = 4 * kMaxBatch;

/// Whether an op may fail on an element of an input, such as an index, a
/// divisor or a singular matrix. Fusion computes only the elements that are
/// used, and so could miss that.
bool mayFailOnValues(llvm::StringRef type, llvm::ArrayRef<Output> inputs) {
  if (tf::is(type, tf::Fact::RejectsMatrices))
    return true;
  return llvm::any_of(inputs,
                      [](const Output &input) {
                        proto::DataType given = dataTypeOf(input);
                        return given != proto::DT_BOOL &&
                               !isDifferentiable(given);
                      }) &&
         !tf::is(type, tf::Fact::AcceptsAnyInteger);
}

} // namespace

Queue::Queue(Executor &executor)
    : executor(executor),
      worker([this](const std::stop_token &stop) { work(stop); }) {}

std::unique_lock<std::mutex> Queue::enter() {
  if (birthplace.isInherited())
    throw Error(Code::FailedPrecondition,
                "this process was forked from the one that has the async "
                "session's thread; create a session here");
  return std::unique_lock(mutex);
}

void Queue::push(std::shared_ptr<Node> node, std::vector<Output> inputs) {
  std::unique_lock lock = enter();
  if (submitted - finished >= kMaxSubmitted)
    wait(lock, [&] { return submitted - finished < kMaxSubmitted; });
  if (isFinishing)
    Gate::refuse();
  const OpKind &kind = *node->kind;
  // A read takes nothing from the open batch, which cannot change the variable.
  if (open.size() == kMaxBatch ||
      (!open.empty() && open.back().node->place != node->place) ||
      (kind.effect != Effect::None && kind.role != Role::ReadVariable))
    closeBatch();
  node->isPending = true;
  Batch alone;
  (kind.effect == Effect::None ? open : alone)
      .push_back({std::move(node), std::move(inputs), pushed++});
  submit(std::move(alone));
  if (kind.effect == Effect::Other)
    throughEffects = submitted;
}

void Queue::submit(Batch batch) {
  if (batch.empty())
    return;
  submitted += batch.size();
  ready.push_back(std::move(batch));
  hasWork.notify_one();
}

/// What is needed is decided here rather than by the worker, so that it does
/// not depend on a race, and a loop gives the same program each time.
void Queue::closeBatch() {
  llvm::DenseMap<const Operation::Impl *, int64_t> uses;
  for (const Job &job : open)
    for (const Output &input : job.inputs)
      ++uses[&input.operation().impl()];
  // An op that nothing uses still runs, since it may fail.
  for (Job &job : open)
    if (int64_t count = uses.lookup(job.node.get()))
      job.isNeeded = job.node.use_count() > 1 + count ||
                     mayFailOnValues(job.node->type(), job.inputs);
  submit(std::exchange(open, {}));
}

void Queue::wait(std::unique_lock<std::mutex> &lock,
                 const std::function<bool()> &isOver) {
  constexpr std::chrono::milliseconds kPollPeriod(20);
  executor.withRunContext([&](runtime::RunContext &context) {
    // Each op has its own.
    context.deadline.reset();
    while (!isOver()) {
      context.poll();
      runtime::StopScope::poll();
      hasProgressed.wait_for(lock, context.cancellation, kPollPeriod, isOver);
    }
  });
}

void Queue::await(const Node &node) {
  std::unique_lock lock = enter();
  closeBatch();
  wait(lock, [&] { return !node.isPending; });
}

void Queue::drain() {
  std::unique_lock lock = enter();
  closeBatch();
  wait(lock, [&, last = submitted] { return finished >= last; });
}

void Queue::throwIfFailed() {
  std::unique_lock lock = enter();
  if (!failure)
    return;
  failure->isReported = true;
  throw Error(failure->error);
}

void Queue::noteReported(const Error &error) {
  std::unique_lock lock = enter();
  if (failure && llvm::StringRef(failure->error.what()) == error.what())
    failure->isReported = true;
}

Queue::Ending Queue::finish(Extent extent) {
  std::unique_lock lock = enter();
  isFinishing = true;
  if (extent == Extent::All)
    closeBatch();
  uint64_t last = extent == Extent::All       ? submitted
                  : extent == Extent::Effects ? throughEffects
                                              : 0;
  Ending ending;
  try {
    wait(lock, [&] { return finished >= last; });
  } catch (const Error &interruption) {
    ending.error = interruption;
  }
  if (failure && !failure->isReported)
    ending.error = failure->error;
  ending.hasEffectsLeft = finished < throughEffects;
  return ending;
}

void Queue::clearError() {
  drain();
  std::lock_guard lock(mutex);
  failure.reset();
}

void Queue::work(const std::stop_token &stop) {
  std::unique_lock lock(mutex);
  while (hasWork.wait(lock, stop, [&] { return !ready.empty(); }) &&
         !stop.stop_requested()) {
    Batch batch = std::move(ready.front());
    ready.pop_front();
    bool mayFuse = !failure && batch.size() > 1;
    lock.unlock();
    // Without effects, it is safe to run the ops again to see which one failed.
    if (!mayFuse || !runTogether(batch))
      for (Job &job : batch) {
        runAlone(job);
        job.inputs.clear();
        job.node->isPending = false;
        job.node.reset();
      }
    for (Job &job : batch)
      if (job.node)
        job.node->isPending = false;
    size_t count = std::exchange(batch, {}).size();
    lock.lock();
    finished += count;
    hasProgressed.notify_all();
  }
}

bool Queue::runTogether(const Batch &batch) {
  try {
    Fragment fragment;
    for (const Job &job : batch) {
      fragment.add(*job.node, llvm::to_vector_of<Input, 4>(job.inputs));
      if (job.isNeeded)
        fragment.fetch(*job.node);
    }
    fragment.run(executor);
    return true;
  } catch (const std::exception &) {
    for (const Job &job : batch)
      job.node->values.clear();
    return false;
  }
}

void Queue::runAlone(const Job &job) {
  std::unique_ptr<Error> &error = job.node->error;
  if (std::lock_guard lock(mutex); failure && failure->number < job.number) {
    error = std::make_unique<Error>(failure->error);
    return;
  }
  try {
    return executor.execute(*job.node,
                            llvm::to_vector_of<Input, 4>(job.inputs));
  } catch (const Error &thrown) {
    error = std::make_unique<Error>(thrown);
  } catch (const std::bad_alloc &) {
    error = std::make_unique<Error>(Code::ResourceExhausted, "out of memory");
  } catch (const std::exception &thrown) {
    error = std::make_unique<Error>(Code::Internal, thrown.what());
  }
  std::lock_guard lock(mutex);
  failure = {job.number, *error};
}

} // namespace kiln::eager
