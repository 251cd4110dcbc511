#include "lib/Api/C/Graph.h"

#include "lib/Api/C/Buffer.h"
#include "tensorflow/c/c_api_experimental.h"

using namespace kiln;
using namespace kiln::c;

const TF_Operation &TF_Graph::own(const TF_Operation *op) const {
  if (!op)
    refuse("an operation is null; did TF_GraphOperationByName find none?");
  if (&op->graph != this)
    refuse("'" + op->node.name() + "' is part of another graph");
  return *op;
}

Output TF_Graph::own(TF_Output output, Code noSuchOutput) const {
  const TF_Operation &op = own(output.oper);
  if (output.index < 0 || output.index >= op.op.numOutputs())
    throw Error(noSuchOutput, model::describe(op.node) + " has no output " +
                                  std::to_string(output.index));
  return op.op.output(output.index);
}

void TF_Graph::checkWhole() const {
  if (const char *function = refusedChange)
    throw Error(Code::Unimplemented,
                std::string(function) +
                    " was called on the graph, but a "
                    "node cannot change once it is finished");
}

const proto::OpDef *TF_Graph::findSchema(const std::string &type) {
  if (auto found = signatures.find(type); found != signatures.end())
    return &found->second;
  if (std::optional<proto::OpDef> signature = state.signatureOf(type))
    return &(signatures[type] = std::move(*signature));
  return c::findSchema(type);
}

void TF_Graph::catchUp() {
  size_t first = ops.size();
  for (const Operation &op : state.operations(first)) {
    TF_Operation &added = ops.emplace_back(TF_Operation{
        *this, ops.size(), op, state.definitionOf(op), findSchema(op.type())});
    added.consumers.resize(op.numOutputs());
    byName[op.name()] = &added;
  }
  // An imported node may come before its inputs.
  for (TF_Operation &op : llvm::drop_begin(ops, first))
    for (const std::string &input : op.node.input()) {
      auto [name, index] = graph::splitInput(input);
      TF_Operation *source = byName.at(name);
      if (index != model::Port::kControl) {
        source->consumers.at(index).push_back(
            {&op, static_cast<int>(op.inputs.size())});
        op.inputs.push_back({source, index});
      } else if (source->successors.empty() ||
                 source->successors.back() != &op) {
        source->successors.push_back(&op);
        op.predecessors.push_back(source);
      }
    }
}

std::vector<const TF_Operation *>
c::ancestorsOf(llvm::ArrayRef<TF_Output> roots, bool followsControl) {
  llvm::SetVector<const TF_Operation *> found;
  for (TF_Output root : roots)
    found.insert(root.oper);
  for (size_t next = 0; next < found.size(); ++next) {
    const TF_Operation &op = *found[next];
    for (TF_Output input : op.inputs)
      found.insert(input.oper);
    if (followsControl)
      found.insert_range(op.predecessors);
  }
  std::vector<const TF_Operation *> ordered(found.begin(), found.end());
  std::ranges::sort(ordered, {}, &TF_Operation::number);
  return ordered;
}

const char *TF_Version() { return "2.19.1-tfkiln"; }

TF_Graph *TF_NewGraph() {
  auto graph = std::make_shared<TF_Graph>();
  return (graph->callers = graph).get();
}

void TF_DeleteGraph(TF_Graph *graph) {
  if (graph)
    std::exchange(graph->callers, nullptr).reset();
}

TF_Operation *TF_GraphOperationByName(TF_Graph *graph, const char *name) {
  std::lock_guard lock(graph->mutex);
  return graph->byName.lookup(name);
}

TF_Operation *TF_GraphNextOperation(TF_Graph *graph, size_t *position) {
  std::lock_guard lock(graph->mutex);
  return *position < graph->ops.size() ? &graph->ops[(*position)++] : nullptr;
}

void TF_GraphToGraphDef(TF_Graph *graph, TF_Buffer *proto, TF_Status *status) {
  guard(status, [&] {
    graph->checkWhole();
    std::lock_guard lock(graph->mutex);
    proto::GraphDef whole = graph->state.snapshot();
    for (auto [node, op] : llvm::zip(*whole.mutable_node(), graph->ops))
      addDefaults(op.schema, node);
    fill(proto, whole);
  });
}

const char *TF_GraphDebugString(TF_Graph *graph, size_t *length) {
  *length = 0;
  return guard(nullptr, [&] {
    std::string text = graph->state.snapshot().DebugString();
    *length = text.size();
    return strdup(text.c_str());
  });
}

void TF_GraphVersions(TF_Graph *graph, TF_Buffer *proto, TF_Status *status) {
  guard(status, [&] { fill(proto, graph->state.versions()); });
}

void TF_GraphGetOpDef(TF_Graph *graph, const char *type, TF_Buffer *proto,
                      TF_Status *status) {
  guard(status, [&] {
    std::lock_guard lock(graph->mutex);
    const proto::OpDef *schema = graph->findSchema(type);
    if (!schema)
      throw unknownOp(type);
    fill(proto, *schema);
  });
}

void TF_SetRequireShapeInferenceFns(TF_Graph *, bool) {}
