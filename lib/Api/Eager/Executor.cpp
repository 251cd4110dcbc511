#include "lib/Api/Eager/Executor.h"

#include "lib/Api/Eager/Fragment.h"
#include "lib/Api/Eager/ThreadState.h"
#include "lib/Model/Formats/TensorProto.h"
#include "lib/Api/Graph/State.h"
#include "lib/Model/GraphModel.h"
#include "lib/Execution/Cancellation.h"
#include "lib/Api/Session/Engine.h"
#include "runtime/Borrowed.h"

namespace kiln::eager {
namespace {

/// An op has one for each rank, way to broadcast, and axis that it meets.
constexpr size_t kMaxVariants = 64;

template <typename T> T scalarOf(const Input &input, const char *name) {
  Tensor tensor = runtime::toHost(input.value());
  if (tensor.rank())
    throw Error(Code::InvalidArgument, std::string(name) +
                                           " must be a scalar, not of shape " +
                                           toString(tensor.shape()));
  return tensor.values<T>().front();
}

} // namespace

Program::Program(std::shared_ptr<const model::Model> model,
                 model::Request request, ShapePolicy policy,
                 session::Compiler &compiler)
    : source(std::move(model), {}),
      plan(source, std::move(request), policy, compiler, kMaxVariants) {}

Executor::Executor(const EagerConfig &config,
                   std::shared_ptr<runtime::ResourceManager> manager,
                   std::shared_ptr<runtime::Gpu> device, Heap &heap,
                   std::stop_token closing)
    : resources(std::move(manager)), heap(heap), closing(std::move(closing)),
      timeout(config.timeout), threads(runtime::threadCount(config.threads)),
      gpu(std::move(device)),
      environment{*resources, {config.allowRead, config.allowWrite}},
      cpuCompiler(environment, threads.size(), {}),
      gpuCompiler(environment, threads.size(),
                  {.gpu = gpu, .isResident = true}) {}

SessionStatistics Executor::statistics() const {
  SessionStatistics all = cpuCompiler.statistics(),
                    more = gpuCompiler.statistics();
  all.compilations += more.compilations;
  all.compileTime += more.compileTime;
  all.kernels += more.kernels;
  return all;
}

Tensor Executor::moveTo(runtime::Device device, const Tensor &tensor) const {
  bool onGpu = device == runtime::Device::Gpu && !session::isShapeLike(tensor);
  return runtime::moveTo(onGpu ? gpu.get() : nullptr, tensor);
}

void Executor::execute(Node &node, llvm::ArrayRef<Input> inputs) {
  if (node.kind->role == Role::Compiled || node.recipeSize)
    return Fragment::runAlone(*this, node, inputs);
  try {
    executeDirectly(node, inputs);
  } catch (const Error &error) {
    throw Error(error.code(), "node '" + node.label + "' (" + node.type() +
                                  "): " + error.what());
  }
}

void Executor::executeDirectly(Node &node, llvm::ArrayRef<Input> inputs) {
  const OpKind &kind = *node.kind;
  auto resultType = [&] { return formats::toDType(kind.results.types[0]); };
  const Resource *resource =
      inputs.empty() ? nullptr : inputs[0].node->resource.get();
  switch (kind.role) {
  case Role::Compiled:
  case Role::Const:
    llvm_unreachable("the caller's work");
  case Role::Identity:
    node.resource = inputs[0].node->resource;
    if (!resource) {
      Tensor &value =
          node.values.emplace_back(moveTo(node.place, inputs[0].value()));
      runtime::stopBorrowing(value);
      heap.adopt(value);
    }
    return;
  case Role::CreateResource:
    node.resource = std::make_shared<Resource>(kind, node.label, *this);
    return;
  case Role::ReadVariable:
    return node.values.push_back(resource->read(resultType()));
  case Role::AssignVariable: {
    const auto *validates =
        model::findAttr(kind.node, "validate_shape", proto::AttrValue::kB);
    return resource->assign(moveTo(node.place, inputs[1].value()),
                            validates && validates->b());
  }
  case Role::ApplyGradient:
    return resource->asAccumulator().apply(
        scalarOf<int64_t>(inputs[1], "local_step"),
        runtime::toHost(inputs[2].value()));
  case Role::TakeGradient:
    withRunContext([&](runtime::RunContext &run) {
      node.values.push_back(resource->asAccumulator().take(
          scalarOf<int32_t>(inputs[1], "num_required"), resultType(),
          std::nullopt, run));
    });
    return heap.adopt(node.values.front());
  }
}

std::shared_ptr<Program> Executor::load(proto::GraphDef graph,
                                        model::Request request,
                                        ShapePolicy policy,
                                        runtime::Device device) {
  graph.mutable_versions()->set_producer(graph::kProducer);
  return std::make_shared<Program>(
      model::loadGraphModel({"eager code", "", std::move(graph)}, {}),
      std::move(request), policy,
      device == runtime::Device::Gpu ? gpuCompiler : cpuCompiler);
}

void Executor::withRunContext(
    llvm::function_ref<void(runtime::RunContext &)> action) {
  session::withCancellation(
      closing, thisThread().cancellation, [&](std::stop_token token) {
        runtime::RunContext context{.threads = threads,
                                    .deadline = runtime::deadlineAfter(timeout),
                                    .cancellation = std::move(token),
                                    .allocator = &heap};
        action(context);
      });
}

std::vector<Tensor>
Executor::run(Program &program, session::Arguments feeds,
              std::span<runtime::Variable *const> variables) {
  session::Plan::Match match = program.plan.find(feeds);
  if (!match.variant)
    withRunContext([&](runtime::RunContext &context) {
      match = program.plan.compile(feeds, context);
    });
  // Ops may touch the files that their caller names.
  Feeds paths;
  for (const Tensor *feed : feeds)
    if (feed->dtype() == DType::String)
      paths.emplace_back("", *feed);
  std::vector<Tensor> results;
  withRunContext([&](runtime::RunContext &context) {
    context.feeds = paths;
    context.variables = variables;
    Heap::Scratch scratch;
    results = match.variant->run(feeds, match.symbols, context);
  });
  for (Tensor &result : results) {
    runtime::stopBorrowing(result);
    heap.adopt(result);
  }
  return results;
}

} // namespace kiln::eager
