// Infers the shapes of a trace as they are asked for. Each question goes
// through the compiler, with a graph of only the steps that are new to it.

#include "lib/Api/Eager/Trace.h"
#include "lib/Compiler/Inspector.h"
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

/// Adds a node that stands for a settled output, and names it. Absent if none
/// can.
std::optional<std::string> addStandIn(const Step &step, int index,
                                      model::GraphWriter &writer) {
  const PartialShape &shape = step.shapes[index];
  std::string name = "_" + step.name + "/" + std::to_string(index);
  if (const Resource *resource =
          step.captured ? resourceOf(*step.captured) : nullptr)
    return writer.body().add(resource->creator, name).front();
  if (!dtypeFromNumber(step.type(index)))
    return std::nullopt;
  return step.captured && isSmall(shape)
             ? writer.addConstant(name, step.captured->tensor())
             : writer.addPlaceholder(name, step.type(index), shape.sizes());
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
      execution::CompileScope scope(run);
      inferShapes(port.step);
    });
  return steps[port.step].shapes[port.index];
}

void Trace::inferShapes(int last) {
  model::GraphWriter writer;
  std::vector<int> included{last};
  llvm::DenseSet<int> seen;
  llvm::DenseMap<std::pair<int, int>, std::optional<std::string>> standIns;
  std::vector<std::string> fetches;
  std::vector<Port> fetched;
  auto giveUp = [&] {
    steps[last].shapes.assign(steps[last].kind->results.types.size(),
                              PartialShape::unknownRank());
  };

  for (size_t next = 0; next < included.size(); ++next) {
    const Step &step = steps[included[next]];
    model::GraphWriter::Tensors inputs;
    for (auto [number, index] : step.inputs) {
      if (!isSettled(steps[number], index)) {
        inputs.push_back(steps[number].name + ":" + std::to_string(index));
        if (seen.insert(number).second)
          included.push_back(number);
        continue;
      }
      auto [standIn, isNew] = standIns.try_emplace({number, index});
      if (isNew)
        standIn->second = addStandIn(steps[number], index, writer);
      if (!standIn->second)
        return giveUp();
      inputs.push_back(*standIn->second);
    }
    writer.body().add(step.kind->node, step.name, inputs);
    for (auto [index, type] : llvm::enumerate(step.kind->results.types))
      if (step.shapes.empty() && dtypeFromNumber(type)) {
        fetches.push_back(step.name + ":" + std::to_string(index));
        fetched.push_back({included[next], static_cast<int>(index)});
      }
  }

  auto shapes =
      compiler::inferShapes(std::move(writer.graph), std::move(fetches));
  giveUp();
  // Where inference has failed, an earlier step may fare better on its own.
  for (auto [port, shape] : llvm::zip(fetched, shapes))
    if (Step &step = steps[port.step]; shape) {
      step.shapes.resize(step.kind->results.types.size(),
                         PartialShape::unknownRank());
      step.shapes[port.index] = std::move(*shape);
    }
}

} // namespace kiln::eager
