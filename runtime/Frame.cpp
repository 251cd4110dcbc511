#include "runtime/Frame.h"

#include "runtime/Draft.h"
#include "runtime/FlushDenormals.h"
#include "runtime/Message.h"
#include "runtime/Shapes.h"
#include "runtime/StopScope.h"

#include <utility>

namespace kiln::runtime {
namespace {

/// The least work, in cycles for each worker, that repays a fork and a join.
constexpr int64_t kCyclesPerWorker = 4000;
/// A launch of more cycles than this for each worker is made in several rounds,
/// so that the run can be stopped between them.
constexpr int64_t kCyclesPerRound = 1 << 28, kMaxRounds = 1 << 14;

/// A worker's share is cut into parts of at least this many cycles, which a
/// worker that is ahead may take over.
constexpr int64_t kCyclesPerPart = 1 << 16, kMaxParts = 8;

Buffer *unwrap(KilnBuffer *buffer) { return static_cast<Buffer *>(buffer); }

Shape shapeOf(const KilnTensorType &type) {
  return {type.sizes, type.sizes + type.rank};
}

std::string describe(DType dtype, const Shape &shape) {
  return std::string(nameOf(dtype)) + " " + toString(shape);
}

std::string describe(const KilnTensorType &type) {
  return describe(static_cast<DType>(type.dtype), shapeOf(type));
}

bool matches(const Tensor &tensor, const KilnTensorType &type) {
  return tensor.dtype() == static_cast<DType>(type.dtype) &&
         admits(std::span(type.sizes, type.rank), tensor.shape());
}

KilnKernel kernelOf(const LaunchSite &site, int64_t cycles,
                    const RunContext &run) {
  if (!site.draft)
    return site.kernel;
  if (site.draft->isDue(cycles)) {
    Clock::time_point start = Clock::now();
    site.draft->replace();
    if (run.deadline)
      *run.deadline += Clock::now() - start;
  }
  return site.draft->kernel();
}

} // namespace

/// Turns a method into a C entry, and what it throws into the frame's status.
template <typename Result, typename... Arguments,
          Result (Frame::*Method)(Arguments...)>
struct Frame::Entry<Method> {
  static Result call(KilnFrame *opaque, Arguments... arguments) {
    auto *frame = static_cast<Frame *>(opaque);
    try {
      return (frame->*Method)(arguments...);
    } catch (const Error &failure) {
      frame->record(failure);
    } catch (const std::bad_alloc &) {
      frame->record(Error(Code::ResourceExhausted, "out of memory"));
    } catch (const std::exception &failure) {
      frame->record(Error(Code::Internal, failure.what()));
    }
    return Result();
  }
};

const KilnApi Frame::api = {
    .allocate = Entry<&Frame::allocate>::call,
    .retain = Entry<&Frame::retain>::call,
    .release = Entry<&Frame::release>::call,
    .makeUnique = Entry<&Frame::makeUnique>::call,
    .launch = Entry<&Frame::launch>::call,
    .barrier = Entry<&Frame::barrier>::call,
    .fail = Entry<&Frame::fail>::call,
    .poll = Entry<&Frame::poll>::call,
    .readVariable = Entry<&Frame::readVariable>::call,
    .writeVariable = Entry<&Frame::writeVariable>::call,
    .output = Entry<&Frame::output>::call,
    .callHost = Entry<&Frame::callHost>::call,
    .hostResult = Entry<&Frame::hostResult>::call,
    .allocateOnGpu = Entry<&Frame::allocateOnGpu>::call,
    .transfer = Entry<&Frame::transfer>::call,
    .launchOnGpu = Entry<&Frame::launchOnGpu>::call,
    .reserve = Entry<&Frame::reserve>::call,
};

std::vector<Tensor>
Frame::call(KilnFunction function, std::span<const Tensor *const> feeds,
            std::span<KilnBuffer *const> prepared, KilnBuffer *const *constants,
            const int64_t *dims, const RunContext &runContext) {
  context = &runContext;
  pool.allocator = runContext.allocator;
  status = 0;
  isPreparing = function == program.prepare;
  fed.reserve(feeds.size());
  for (const Tensor *feed : feeds) {
    Buffer &buffer = feed->dtype() == DType::String
                         ? fed.emplace_back(strings.encode(*feed))
                         : fed.emplace_back(*feed);
    if (buffer.gpu && !program.gpu)
      buffer = Buffer(toHost(*feed));
    arguments.push_back(&buffer);
  }
  arguments.insert(arguments.end(), prepared.begin(), prepared.end());
  {
    FlushDenormals flush;
    function(&api, this, arguments.data(), constants, dims);
  }
  if (program.gpu)
    Entry<&Frame::finishOnGpu>::call(this);
  arguments.clear();
  fed.clear();
  locked.clear();
  temporaries.clear();
  hostResults.clear();
  strings.clear();
  pool.endRun();
  std::vector<Tensor> outputs = std::exchange(results, {});
  if (std::optional<Error> failure = std::exchange(error, std::nullopt))
    throw Error(*failure);
  if (runContext.unsharesResults && !isPreparing)
    for (Tensor &output : outputs)
      if (output.dtype() != DType::String && !pool.isLentOnlyTo(output))
        output.mutableData();
  return outputs;
}

Tensor Frame::toTensor(KilnBuffer *buffer, const KilnTensorType &type) const {
  auto dtype = static_cast<DType>(type.dtype);
  if (dtype == DType::String)
    return strings.decode(static_cast<const int64_t *>(buffer->data),
                          shapeOf(type));
  return Tensor::wrap(dtype, shapeOf(type), unwrap(buffer)->memory);
}

/// Wraps a tensor as a buffer, and writes its sizes to `type.sizes`.
KilnBuffer *Frame::toBuffer(const Tensor &tensor, const KilnTensorType &type) {
  std::ranges::copy(tensor.shape(), type.sizes);
  return tensor.dtype() == DType::String ? pool.share(strings.encode(tensor))
                                         : pool.share(tensor);
}

void Frame::record(const Error &failure) {
  std::lock_guard lock(errorMutex);
  if (error)
    return;
  error = failure;
  status = static_cast<int32_t>(failure.code());
}

KilnBuffer *Frame::allocate(int64_t bytes) { return pool.allocate(bytes); }

void Frame::retain(KilnBuffer *buffer) { BufferPool::retain(unwrap(buffer)); }

void Frame::release(KilnBuffer *opaque) {
  Buffer *buffer = unwrap(opaque);
  // Once @prepare has released weights, it has packed them and the originals
  // are not read again, so their mapped pages can leave the process.
  if (isPreparing && buffer->references == 1 &&
      !std::ranges::count(results, buffer->data, &Tensor::data))
    dropPages(buffer->memory, buffer->bytes);
  pool.release(buffer);
}

KilnBuffer *Frame::makeUnique(KilnBuffer *buffer) {
  if (!locked.empty())
    launcher.settle();
  // A locked variable's memory may be updated in place, though the variable
  // shares it: the lock keeps other runs from reading it during the update.
  for (const Locked &each : locked) {
    Variable &variable = *each.variable;
    if (variable.capacity() &&
        BufferPool::isAloneWith(*unwrap(buffer), variable.value())) {
      // Assign the variable to itself to change its version, which must happen
      // even if the run fails before its write.
      variable.assign(variable.value(), variable.capacity());
      return buffer;
    }
  }
  return pool.makeUnique(unwrap(buffer));
}

KilnBuffer *Frame::reserve(KilnBuffer *buffer, int64_t bytes) {
  return pool.reserve(unwrap(buffer), bytes);
}

void Frame::launch(int64_t site, void *const *buffers, const int64_t *dims,
                   int64_t cycles, int64_t scratchBytes) {
  int64_t workers = std::clamp<int64_t>(cycles / kCyclesPerWorker, 1,
                                        context->threads.size());
  int64_t scratchTotal = 0;
  if (__builtin_mul_overflow(scratchBytes, workers, &scratchTotal))
    scratchTotal = -1;
  Buffer *scratch = scratchTotal ? pool.allocate(scratchTotal) : nullptr;

  const LaunchSite &launched = program.sites[site];
  int64_t rounds = launched.isDivisible && locked.empty()
                       ? std::clamp<int64_t>(cycles / workers / kCyclesPerRound,
                                             1, kMaxRounds)
                       : 1;
  int64_t parts =
      launched.isDivisible && workers > 1
          ? std::clamp<int64_t>(cycles / workers / kCyclesPerPart, 1, kMaxParts)
          : 1;
  int64_t round = 0;
  auto share = [kernel = kernelOf(launched, cycles, *context), buffers, dims,
                scratchBytes, rounds, &round, workers, parts, this,
                base = static_cast<char *>(scratch ? scratch->data : nullptr)](
                   int64_t id, int64_t count) {
    KilnWorker worker{id, count, base + id * scratchBytes, this, &api};
    if (rounds * parts == 1)
      return kernel(buffers, dims, &worker);
    worker.count = workers * rounds * parts;
    while (std::optional<Shares::Part> part = shares.take(id)) {
      worker.id = (part->owner * rounds + round) * parts + part->number;
      kernel(buffers, dims, &worker);
    }
  };
  Clock::time_point start =
      context->launches ? Clock::now() : Clock::time_point();
  for (; round < rounds; ++round) {
    poll();
    if (rounds > 1)
      StopScope::poll();
    if (rounds * parts > 1)
      shares.deal(workers, parts);
    context->threads.run(
        workers,
        [](void *opaque, int64_t id, int64_t count) {
          (*static_cast<decltype(share) *>(opaque))(id, count);
        },
        &share);
  }
  if (context->launches)
    noteLaunch(site, dims, start);
  if (scratch)
    pool.release(scratch);
}

void Frame::noteLaunch(int64_t number, const int64_t *dims,
                       Clock::time_point start) {
  Clock::time_point end = Clock::now();
  const LaunchSite &site = program.sites[number];
  Work work = site.work ? site.work(dims) : Work();
  context->launches->push_back({&site, start, end, work.flops, work.bytes});
}

KilnBuffer *Frame::allocateOnGpu(int64_t bytes) {
  return pool.allocate(bytes, program.gpu.get());
}

KilnBuffer *Frame::transfer(KilnBuffer *buffer, int64_t toGpu) {
  Buffer *source = unwrap(buffer);
  if (!toGpu && source->gpu && source->gpu == program.gpu.get()) {
    Buffer *copy = pool.allocate(static_cast<int64_t>(source->bytes));
    launcher.download(copy->data, source->data, source->bytes);
    return copy;
  }
  if (!toGpu)
    launcher.settle();
  return pool.moveTo(toGpu ? program.gpu.get() : nullptr, source);
}

void Frame::launchOnGpu(int64_t site, void *const *buffers, const int64_t *dims,
                        int64_t blocks, int64_t scratchBytes) {
  poll();
  Buffer *scratch =
      scratchBytes ? pool.allocate(scratchBytes, program.gpu.get()) : nullptr;
  Clock::time_point start = Clock::now();
  launcher.launch(site, buffers, dims, blocks,
                  scratch ? scratch->data : nullptr);
  if (context->launches && blocks > 0) {
    // The simulator's profile shows the waits that the run has by itself.
    if (!program.gpu->isSimulated())
      program.gpu->synchronize();
    noteLaunch(site, dims, start);
  }
  if (scratch)
    pool.release(scratch);
}

/// A check that failed on the GPU came before any failure on the host, so its
/// error takes precedence.
void Frame::finishOnGpu() {
  std::optional<Error> later = std::exchange(error, std::nullopt);
  launcher.settle();
  error = std::move(later);
  if (context->runsAhead)
    program.gpu->flush();
  else
    program.gpu->synchronize();
}

void Frame::barrier(int64_t workers) { context->threads.barrier(workers); }

void Frame::fail(int64_t code, const char *message, const int64_t *values) {
  record(Error(static_cast<Code>(code), interpolate(message, values)));
}

/// Throws if the run has been stopped, except while variables are locked: an
/// update, once begun, must run to its end.
void Frame::poll() {
  if (locked.empty())
    context->poll();
}

Variable &Frame::variableAt(int64_t index) {
  Variable &shared = *program.variables[index];
  if (Variable *argument = context->argumentNamed(shared.name()))
    return *argument;
  if (!shared.name().starts_with(kTemporaryContainer))
    return shared;
  return temporaries.try_emplace(index, shared.name()).first->second;
}

KilnBuffer *Frame::readVariable(int64_t index, const KilnTensorType *type,
                                int64_t flags) {
  bool lock = flags & kKilnLock;
  Variable &variable = variableAt(index);
  std::unique_lock held = variable.lock();
  if (lock && !variable.hasValue())
    throw Error(Code::NotFound, "variable '" + variable.name() +
                                    "' has no value to update: no checkpoint "
                                    "restored it, and no initialiser has run");
  const Tensor &value = variable.value();
  if (!matches(value, *type))
    throw Error(Code::InvalidArgument,
                "variable '" + variable.name() + "' holds " +
                    describe(value.dtype(), value.shape()) +
                    ", but is read as " + describe(*type));
  if (Gpu *wanted = flags & kKilnOnGpu ? program.gpu.get() : nullptr;
      gpuOf(value.sharedData()) != wanted) {
    if (!wanted && !lock)
      return toBuffer(toHost(value), *type);
    variable.relocate(moveTo(wanted, value));
  }
  if (lock)
    locked.push_back({&variable, std::move(held)});
  return toBuffer(value, *type);
}

void Frame::writeVariable(int64_t index, KilnBuffer *buffer,
                          const KilnTensorType *type) {
  launcher.settle();
  Variable &variable = variableAt(index);
  Tensor value = toTensor(buffer, *type);
  auto held = std::ranges::find(locked, &variable, &Locked::variable);
  if (held == locked.end()) {
    std::unique_lock lock = variable.lock();
    return store(variable, unwrap(buffer), std::move(value));
  }
  store(variable, unwrap(buffer), std::move(value));
  locked.erase(held);
}

/// Assigns `value`. The variable takes over the buffer's memory and gives its
/// old memory to the pool, so that repeated writes allocate nothing.
void Frame::store(Variable &variable, Buffer *buffer, Tensor value) {
  size_t capacity = variable.capacity();
  if (!capacity || variable.value().data() != value.data()) {
    if (capacity)
      pool.adopt(variable.value(), capacity);
    // A string variable holds the strings, and not the buffer of handles.
    capacity = value.data() == buffer->data ? BufferPool::disown(buffer) : 0;
  }
  variable.assign(std::move(value), capacity);
}

void Frame::output(KilnBuffer *buffer, const KilnTensorType *type) {
  results.push_back(toTensor(buffer, *type));
}

void Frame::callHost(int64_t site, int64_t numInputs) {
  poll();
  launcher.settle();
  lastHostCall = &program.hostCalls[site];
  try {
    hostResults =
        lastHostCall->function(std::span(results).last(numInputs), *context);
  } catch (const Error &failure) {
    if (lastHostCall->node.empty())
      throw;
    throw Error(failure.code(), lastHostCall->node + ": " + failure.what());
  }
  results.resize(results.size() - numInputs);
}

KilnBuffer *Frame::hostResult(int64_t index, const KilnTensorType *type) {
  if (index >= std::ssize(hostResults))
    throw Error(Code::Internal, lastHostCall->node + ": a result is missing");
  Tensor result = std::move(hostResults[index]);
  if (!matches(result, *type))
    throw Error(Code::InvalidArgument,
                lastHostCall->node + ": the result is " +
                    describe(result.dtype(), result.shape()) +
                    ", but must be " + describe(*type));
  return toBuffer(result, *type);
}

} // namespace kiln::runtime
