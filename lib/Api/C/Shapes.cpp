// What can be known of a graph's tensors before it runs.

#include "kiln/Session.h"
#include "lib/Api/C/Graph.h"
#include "lib/Api/C/Tensor.h"
#include "lib/Api/Eager/Trace.h"
#include "lib/Model/Formats/TensorProto.h"

using namespace kiln;
using namespace kiln::c;

namespace {

PartialShape shapeOf(TF_Graph &graph, TF_Output output) {
  Output tensor = graph.own(output);
  if (!tensor.dtype())
    return dataTypeOf(tensor) == proto::DT_INVALID ? PartialShape::unknownRank()
                                                   : Shape();
  try {
    return graph.state.shapeOf(tensor.operation().name(), tensor.index());
  } catch (const Error &) {
    // Whatever is wrong with the graph is for a run to report.
    return PartialShape::unknownRank();
  }
}

/// The result of an op that reads only its input's shape, if that is known.
std::optional<Tensor> evaluateFromShape(const TF_Operation &op) {
  const std::string &type = op.node.op();
  if (!llvm::is_contained({"Rank", "Shape", "Size"}, type))
    return std::nullopt;
  PartialShape shape = shapeOf(op.graph, op.inputs.at(0));
  if (type == "Rank" ? !shape.sizes() : !shape.isStatic())
    return std::nullopt;
  const Shape &sizes = *shape.sizes();
  Shape values = type == "Shape" ? sizes
                                 : Shape{type == "Rank" ? std::ssize(sizes)
                                                        : elementCount(sizes)};
  Shape layout = type == "Shape" ? Shape{std::ssize(sizes)} : Shape();
  if (op.op.output(0).dtype() == DType::Int64)
    return Tensor::of(layout, values);
  if (!llvm::all_of(values, llvm::isInt<32>))
    return std::nullopt;
  return Tensor::of(layout, std::vector<int32_t>(values.begin(), values.end()));
}

/// What stands for the shapes that `output` reads. Absent unless it is a
/// constant.
std::optional<Feeds> feedsForConstant(TF_Output output) {
  Feeds feeds;
  llvm::SetVector<const TF_Operation *> needed;
  needed.insert(output.oper);
  for (size_t next = 0; next < needed.size(); ++next) {
    const TF_Operation &op = *needed[next];
    const tf::OpDef *def = tf::findOpDef(op.node.op());
    if (!def || op.schema->is_stateful() || !op.predecessors.empty() ||
        op.node.op().starts_with("Placeholder") ||
        tf::is(def->name, tf::Fact::Dataflow))
      return std::nullopt;
    if (std::optional<Tensor> value = evaluateFromShape(op))
      feeds.emplace_back(op.node.name(), *value);
    else
      for (TF_Output input : op.inputs)
        needed.insert(input.oper);
  }
  return feeds;
}

} // namespace

int TF_GraphGetTensorNumDims(TF_Graph *graph, TF_Output output,
                             TF_Status *status) {
  return guard(
      status,
      [&] {
        PartialShape shape = shapeOf(*graph, output);
        return shape.sizes() ? static_cast<int>(shape.sizes()->size()) : -1;
      },
      -1);
}

void TF_GraphGetTensorShape(TF_Graph *graph, TF_Output output, int64_t *sizes,
                            int rank, TF_Status *status) {
  guard(status, [&] {
    PartialShape shape = shapeOf(*graph, output);
    if (rank != (shape.sizes() ? std::ssize(*shape.sizes()) : -1))
      refuse("the shape is " + toString(shape) + ", whose rank is not " +
             std::to_string(rank));
    std::ranges::copy(shape.sizes().value_or(Shape()), sizes);
  });
}

void TF_GraphSetTensorShape(TF_Graph *graph, TF_Output output,
                            const int64_t *sizes, int rank, TF_Status *status) {
  guard(status, [&] {
    PartialShape given =
        rank < 0 ? PartialShape::unknownRank() : c::shapeOf(sizes, rank);
    std::lock_guard lock(graph->mutex);
    PartialShape known = shapeOf(*graph, output);
    if (!known.isCompatibleWith(given))
      refuse("'" + graph->own(output).name() + "' has the shape " +
             toString(known) + ", not " + toString(given));
    graph->state.setShape(output.oper->node.name(), output.index,
                          eager::merge(known, given));
  });
}

unsigned char TF_TryEvaluateConstant(TF_Graph *graph, TF_Output output,
                                     TF_Tensor **value, TF_Status *status) {
  *value = nullptr;
  return guard(status, [&] {
    Output tensor = graph->own(output);
    std::optional<Feeds> feeds = feedsForConstant(output);
    if (!feeds || !tensor.dtype())
      return false;
    Session session(graph->graph, {.threads = 1,
                                   .device = DeviceChoice::Cpu,
                                   .allowSoftPlacement = true});
    *value = new TF_Tensor(
        toC(session.run(*feeds, {tensor.name()}, {.unsharesResults = true})[0],
            dataTypeOf(tensor)));
    return true;
  });
}
