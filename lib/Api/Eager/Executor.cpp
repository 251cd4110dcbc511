#include "lib/Api/Eager/Executor.h"

#include "lib/Api/Eager/Fragment.h"
#include "lib/Api/Eager/ThreadState.h"
#include "lib/Execution/Cancellation.h"
#include "lib/Execution/Devices.h"
#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/GraphModel.h"
#include "runtime/Borrowed.h"

namespace kiln::eager {
namespace {

/// An op has one for each rank, way to broadcast, and axis that it meets.
constexpr size_t kMaxVariantsOfPlan = 64;
constexpr size_t kMaxVariants = 2048;

template <typename T> T scalarOf(const Input &input, const char *name) {
  Tensor tensor = runtime::toHost(input.value());
  if (tensor.rank())
    throw Error(Code::InvalidArgument, std::string(name) +
                                           " must be a scalar, not of shape " +
                                           toString(tensor.shape()));
  return tensor.values<T>().front();
}

} // namespace

Executor::Executor(const EagerConfig &config,
                   std::shared_ptr<runtime::ResourceManager> resources,
                   Heap &heap, std::stop_token closing)
    : runner(runtime::Runner::startThreads(config.threads),
             execution::openGpu(config.device), std::move(resources),
             config.timeout),
      loader(runner, {config.allowRead, config.allowWrite}),
      plans(loader, kMaxVariants, kMaxVariantsOfPlan), heap(heap),
      closing(std::move(closing)) {}

Tensor Executor::moveTo(runtime::Device device, const Tensor &tensor) const {
  bool onGpu = device == runtime::Device::Gpu && !compiler::isShapeLike(tensor);
  return runtime::moveTo(onGpu ? runner.gpu.get() : nullptr, tensor);
}

void Executor::execute(Node &node, llvm::ArrayRef<Input> inputs) {
  if (node.kind->role == Role::Compiled || node.recipeSize)
    return Fragment::runAlone(*this, node, inputs);
  try {
    executeDirectly(node, inputs);
  } catch (const Error &error) {
    throw formats::locate(node.describe(), error);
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

execution::Task Executor::taskFor(proto::GraphDef graph, std::string name,
                                  model::Request request, ShapePolicy policy,
                                  runtime::Device device) {
  std::shared_ptr model = model::modelOf(std::move(graph), std::move(name));
  bool onGpu = device == runtime::Device::Gpu;
  return {.model = [model] { return model; },
          .request = std::move(request),
          .policy = policy,
          .usesGpu = onGpu,
          .isResident = onGpu};
}

void Executor::withRunContext(
    llvm::function_ref<void(runtime::RunContext &)> action) {
  execution::withCancellation(
      closing, thisThread().cancellation, [&](std::stop_token token) {
        runtime::RunContext context = runner.begin(std::move(token));
        context.allocator = &heap;
        context.runsAhead = true;
        action(context);
      });
}

std::vector<Tensor>
Executor::run(execution::Plan &plan, runtime::Arguments feeds,
              std::span<runtime::Variable *const> variables) {
  // Ops may touch the files that their caller names.
  Feeds paths;
  for (const Tensor *feed : feeds)
    if (feed->dtype() == DType::String)
      paths.emplace_back("", *feed);
  std::vector<Tensor> results;
  withRunContext([&](runtime::RunContext &context) {
    execution::Plan::Match match = plans.select(plan, feeds, context);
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
