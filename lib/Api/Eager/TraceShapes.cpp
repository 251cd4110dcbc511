// Infers the shapes of a trace as they are asked for. Each question goes
// through the compiler, with a graph of only the steps that are new to it.

#include "lib/Api/Eager/Trace.h"
#include "lib/Model/Formats/TensorProto.h"
#include "lib/Api/Graph/Shapes.h"
#include "lib/Api/Graph/State.h"
#include "lib/Compiler/Pipeline/Driver.h"
#include "lib/Execution/CompileScope.h"

namespace kiln::eager {
namespace {

bool isSmall(const PartialShape &shape) {
  constexpr int64_t kMaxElements = 64;
  return shape.isStatic() && elementCount(*shape.sizes()) <= kMaxElements;
}

/// Whether the shape of an output is all that later shapes can depend on.
bool isSettled(const Step &step, int index) {
  if (step.isOpaque)
    return true;
  if (step.shapes.empty() || !dtypeFromNumber(step.type(index)) ||
      !step.shapes[index].sizes())
    return false;
  return step.kind->effect != Effect::None || !isSmall(step.shapes[index]) ||
         !llvm::is_contained({proto::DT_INT32, proto::DT_INT64, proto::DT_BOOL},
                             step.type(index));
}

/// A node that stands for a settled output, if any can.
std::optional<proto::NodeDef> standIn(const Step &step, int index) {
  const PartialShape &shape = step.shapes[index];
  if (const Resource *resource =
          step.captured ? resourceOf(*step.captured) : nullptr)
    return resource->creator;
  if (!dtypeFromNumber(step.type(index)))
    return std::nullopt;
  std::string name = "_" + step.name + "/" + std::to_string(index);
  if (step.captured && isSmall(shape))
    return formats::constantNode(name,
                                 formats::toProto(step.captured->tensor()));
  proto::NodeDef node;
  node.set_name(name);
  node.set_op("Placeholder");
  (*node.mutable_attr())["dtype"].set_type(step.type(index));
  *(*node.mutable_attr())["shape"].mutable_shape() =
      formats::toProto(shape.sizes());
  return node;
}

} // namespace

PartialShape merge(const PartialShape &a, const PartialShape &b) {
  if (!a.sizes() || !b.sizes())
    return a.sizes() ? a : b;
  Shape sizes = *a.sizes();
  for (auto [size, other] : llvm::zip(sizes, *b.sizes()))
    size = std::max(size, other);
  return sizes;
}

PartialShape join(const PartialShape &a, const PartialShape &b) {
  if (!a.sizes() || !b.sizes() || a.sizes()->size() != b.sizes()->size())
    return PartialShape::unknownRank();
  Shape sizes = *a.sizes();
  for (auto [size, other] : llvm::zip(sizes, *b.sizes()))
    size = size == other ? size : -1;
  return sizes;
}

PartialShape Trace::shapeOf(Port port) {
  Gate::Pass pass(context->gate);
  if (!dtypeFromNumber(steps[port.step].type(port.index)))
    return Shape();
  std::lock_guard lock(shapesMutex);
  if (steps[port.step].shapes.empty())
    context->executor().withRunContext([&](runtime::RunContext &run) {
      session::CompileScope scope(run);
      inferShapes(port.step);
    });
  return steps[port.step].shapes[port.index];
}

void Trace::inferShapes(int last) {
  proto::GraphDef graph;
  graph.mutable_versions()->set_producer(graph::kProducer);
  std::vector<int> included{last};
  llvm::DenseSet<int> seen;
  llvm::StringSet<> standIns;
  std::vector<std::string> fetches;
  std::vector<Port> fetched;
  auto giveUp = [&] {
    steps[last].shapes.assign(steps[last].kind->results.types.size(),
                              PartialShape::unknownRank());
  };

  for (size_t next = 0; next < included.size(); ++next) {
    const Step &step = steps[included[next]];
    proto::NodeDef &node = *graph.add_node() = step.kind->node;
    node.set_name(step.name);
    for (auto [number, index] : step.inputs) {
      if (!isSettled(steps[number], index)) {
        node.add_input(steps[number].name + ":" + std::to_string(index));
        if (seen.insert(number).second)
          included.push_back(number);
        continue;
      }
      std::optional<proto::NodeDef> source = standIn(steps[number], index);
      if (!source)
        return giveUp();
      node.add_input(source->name());
      if (standIns.insert(source->name()).second)
        *graph.add_node() = std::move(*source);
    }
    for (auto [index, type] : llvm::enumerate(step.kind->results.types))
      if (step.shapes.empty() && dtypeFromNumber(type)) {
        fetches.push_back(step.name + ":" + std::to_string(index));
        fetched.push_back({included[next], static_cast<int>(index)});
      }
  }

  std::shared_ptr<mlir::MLIRContext> spare;
  std::shared_ptr<mlir::MLIRContext> &inference =
      recording ? recording->inference : spare;
  if (!inference)
    inference = createContext();
  std::vector<PartialShape> shapes =
      graph::inferShapes(std::move(graph), std::move(fetches), *inference);
  giveUp();
  // Where inference has failed, an earlier step may fare better on its own.
  for (auto [port, shape] : llvm::zip(fetched, shapes))
    if (Step &step = steps[port.step]; shape.sizes()) {
      step.shapes.resize(step.kind->results.types.size(),
                         PartialShape::unknownRank());
      step.shapes[port.index] = std::move(shape);
    }
}

} // namespace kiln::eager
