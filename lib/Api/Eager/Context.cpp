#include "lib/Api/Eager/Context.h"

#include "lib/Api/Eager/Exit.h"
#include "lib/Api/Eager/Tape.h"
#include "lib/Api/Eager/ThreadState.h"
#include "lib/Api/Eager/Trace.h"
#include "runtime/Borrowed.h"

namespace kiln::eager {
namespace {

/// Each use of a list compiles all the ops that made it.
constexpr int kMaxRecipeSize = 1000;

EagerConfig withoutResources(EagerConfig config) {
  config.resources.reset();
  return config;
}

/// Constants and handles are the same in every call of a function, so they are
/// made at once, and captured where they are used. The exception is an
/// anonymous table, which is new in each call.
bool isTraced(const OpKind &kind, const OperationSpec &spec) {
  if (kind.role == Role::Identity && resourceOf(spec.inputs[0][0]))
    return false;
  if (kind.role == Role::CreateResource)
    return kind.is(tf::Fact::Anonymous);
  return kind.role != Role::Const;
}

void keepRecipe(Node &node, const OperationSpec &spec) {
  node.recipe = inputsOf(spec);
  node.recipeSize = 1;
  for (const Output &input : node.recipe)
    node.recipeSize +=
        dataTypeOf(input) == proto::DT_VARIANT ? nodeOf(input)->recipeSize : 0;
  if (node.recipeSize > kMaxRecipeSize)
    throw Error(Code::ResourceExhausted,
                "an eager list can be the result of at most " +
                    std::to_string(kMaxRecipeSize) +
                    " ops; build it with whileLoop in a function");
}

} // namespace

std::vector<Output> inputsOf(const OperationSpec &spec) {
  std::vector<Output> inputs;
  for (const std::vector<Output> &list : spec.inputs)
    llvm::append_range(inputs, list);
  return inputs;
}

Context::Context(const EagerSession::Options &options)
    : config(withoutResources(options.settings)),
      placement(config, options.policy),
      heap(std::make_shared<Heap>(options.strategy)),
      open(std::make_unique<Open>()),
      hasThreads(options.isAsync ||
                 options.strategy == ResourceCleanupStrategy::InBackground) {
  open->executor = std::make_unique<Executor>(
      config, managerOf(options.settings.resources.value_or(Resources())),
      *heap, closing.get_token());
  gpu = executor().runner.gpu;
  if (executor().runner.gpu)
    placement.devices = {Device::Gpu, Device::Cpu};
  if (options.isAsync)
    open->queue = std::make_unique<Queue>(*open->executor);
}

void Context::admit(const std::string &type) {
  gate.check();
  heap->reachSafePoint();
  ExecutionEnvironment::admit(type);
  refuseGraphOp(type);
}

Operation Context::build(const OperationSpec &spec) {
  Gate::Pass pass(gate);
  std::shared_ptr<const OpKind> kind = open->kinds.of(spec);
  ThreadState &thread = thisThread();
  bool traces = thread.trace && isTraced(*kind, spec);
  if (traces)
    thread.trace->checkSession(*this, spec.type);
  if (!traces && thread.tapes.empty())
    return dispatch(std::move(kind), spec);
  Operation op =
      traces ? thread.trace->record(kind, spec) : dispatch(kind, spec);
  if (!thread.tapes.empty())
    recordOnTapes(op, kind, inputsOf(spec));
  return op;
}

const Node &Context::own(const Output &tensor) const {
  const Node *node = nodeOf(tensor);
  if (node && node->context.get() == this)
    return *node;
  throw Error(Code::InvalidArgument,
              "'" + tensor.name() + "' belongs to " +
                  (node ? "another eager session; make a constant of its value"
                   : Trace::of(tensor)
                       ? "the trace of a function, and has no value outside "
                         "it; return it, or pass it as an argument"
                       : "a graph, so eager ops cannot take it"));
}

Operation Context::dispatch(std::shared_ptr<const OpKind> shared,
                            const OperationSpec &spec) {
  const OpKind &kind = *shared;
  if (kind.yields(proto::DT_RESOURCE) && kind.role != Role::CreateResource &&
      kind.role != Role::Identity)
    throw Error(Code::Unimplemented,
                spec.type + " gives a handle that lasts for one run, so it can "
                            "only be used in a function");
  if (open->queue)
    open->queue->throwIfFailed();
  Device device = deviceFor(kind, spec);
  llvm::SmallVector<Input, 8> inputs;
  for (const std::vector<Output> &list : spec.inputs)
    for (const Output &input : list) {
      const Node &source = own(input);
      if (!source.isPending && source.error)
        report(*source.error);
      if (std::optional<DType> dtype =
              source.place == device ? std::nullopt : input.dtype())
        placement.admitCopy(spec.type, inputs.size(), *dtype, source.place,
                            device);
      inputs.emplace_back(input);
    }

  auto node = std::make_shared<Node>(shared_from_this(), std::move(shared),
                                     spec.name, device);
  if (kind.role == Role::Const) {
    const auto &value = std::get<Tensor>(spec.attrs.at("value"));
    // A trace would only fetch it back.
    Tensor &held = node->values.emplace_back(
        thisThread().trace ? value : executor().moveTo(device, value));
    // Ops that run later must not see what is written in the meantime.
    if (open->queue || thisThread().trace)
      runtime::stopBorrowing(held);
    heap->adopt(held);
    return Operation(std::move(node));
  }
  if (kind.yields(proto::DT_VARIANT))
    keepRecipe(*node, spec);
  placement.logExecution(spec.type, device);
  if (canQueue(*node, inputs)) {
    open->queue->push(node, inputsOf(spec));
    awaitAtThreadExit(*this);
    return Operation(std::move(node));
  }
  if (open->queue && !kind.yields(proto::DT_RESOURCE))
    synchronize();
  executor().execute(*node, inputs);
  return Operation(std::move(node));
}

/// An op on a variable runs where that is, whatever it asks for.
Device Context::deviceFor(const OpKind &kind, const OperationSpec &spec) const {
  if (!spec.inputs.empty() && !spec.inputs[0].empty() &&
      dataTypeOf(spec.inputs[0][0]) == proto::DT_RESOURCE)
    return own(spec.inputs[0][0]).place;
  return placement.choose(spec.type, spec.device, kind.canUseGpu);
}

/// A take might hold up the ops that it waits for.
bool Context::canQueue(const Node &node, llvm::ArrayRef<Input> inputs) const {
  return open->queue && node.kind->role != Role::TakeGradient &&
         !node.kind->yields(proto::DT_RESOURCE) && !node.recipeSize &&
         llvm::none_of(inputs, [](const Input &input) {
           return input.type() == proto::DT_VARIANT;
         });
}

void Context::await(const Node &node) {
  if (node.isPending)
    open->queue->await(node);
  if (node.error)
    report(*node.error);
}

void Context::report(const Error &error) {
  open->queue->noteReported(error);
  throw Error(error);
}

void Context::synchronize() {
  if (!open->queue)
    return;
  open->queue->drain();
  open->queue->throwIfFailed();
}

Output Context::wrap(Tensor value, std::string name, Device device) {
  if (value.dtype() == DType::String)
    device = Device::Cpu;
  auto node = std::make_shared<Node>(shared_from_this(),
                                     open->kinds.ofConstant(value.dtype()),
                                     std::move(name), device);
  heap->adopt(node->values.emplace_back(std::move(value)));
  return Operation(std::move(node)).output(0);
}

std::optional<Error> Context::close(Queue::Extent extent) {
  gate.close();
  if (hasThreads && birthplace.isInherited()) {
    // The threads are the parent's, so they can be neither joined nor dropped.
    new std::shared_ptr(shared_from_this());
    return std::nullopt;
  }
  // Another thread may be waiting for more.
  if (extent == Queue::Extent::None)
    closing.request_stop();
  std::lock_guard finishing(finishMutex);
  if (!open)
    return std::nullopt;
  Queue::Ending ending = queue() ? queue()->finish(extent) : Queue::Ending();
  closing.request_stop();
  gate.drain();
  if (ending.hasEffectsLeft)
    placement.write("warning: the eager session was closed without waiting "
                    "for its queued ops, whose effects may be lost");
  std::lock_guard lock(closeMutex);
  open->queue.reset();
  lastStatistics = executor().statistics();
  roster.releaseAll();
  open.reset();
  heap->close();
  return ending.error;
}

void Context::closeAndLog(Queue::Extent extent) {
  if (std::optional<Error> error = close(extent))
    placement.write(std::string("error: ") + error->what());
}

EagerStatistics Context::statistics() const {
  std::lock_guard lock(closeMutex);
  SessionStatistics compiled =
      open ? open->executor->statistics() : lastStatistics;
  EagerStatistics all{.compilations = compiled.compilations,
                      .compileTime = compiled.compileTime,
                      .kernels = compiled.kernels};
  heap->describe(all);
  if (std::shared_ptr<runtime::Gpu> device = gpu.lock())
    all.gpuBytes = static_cast<int64_t>(device->heldBytes());
  return all;
}

} // namespace kiln::eager
