// A loop's two graphs become functions, and it becomes one `While` node.

#include "lib/Api/C/Function.h"
#include "lib/Api/Graph/OperationImpl.h"

#include "llvm/ADT/ScopeExit.h"

using namespace kiln;
using namespace kiln::c;

struct TF_Graph::Loop {
  std::shared_ptr<TF_Graph> outer;
  std::vector<TF_Output> initial, conditionInputs, bodyInputs, bodyOutputs;
};

namespace {

using OwnedGraph = std::unique_ptr<TF_Graph, decltype(&TF_DeleteGraph)>;

std::vector<TF_Output> addInputs(TF_Graph &part, const std::string &stem,
                                 const TF_Graph::Loop &loop) {
  std::vector<TF_Output> inputs;
  for (TF_Output initial : loop.initial) {
    TF_OperationDescription input{part};
    input.node.set_op("Placeholder");
    input.node.set_name(stem + std::to_string(inputs.size()));
    (*input.node.mutable_attr())["dtype"].set_type(
        dataTypeOf(loop.outer->own(initial)));
    inputs.push_back({finish(std::move(input)), 0});
  }
  return inputs;
}

/// Adds the function for one of the two graphs to `functions`, and names it.
std::string outline(const TF_Graph &part, const std::string &name,
                    llvm::ArrayRef<TF_Output> inputs,
                    llvm::ArrayRef<TF_Output> outputs,
                    proto::FunctionDefLibrary &functions) {
  part.checkWhole();
  FunctionParts parts{name, /*appendsHash=*/true,
                      ancestorsOf(outputs, /*followsControl=*/true), inputs,
                      outputs};
  // The inputs were the first nodes of their graph.
  std::erase_if(parts.ops, [&](const TF_Operation *op) {
    return op->number < inputs.size();
  });
  functions.MergeFrom(part.state.functions());
  return (*functions.add_function() = toFunction(part, parts))
      .signature()
      .name();
}

void check(const TF_WhileParams &parts, const TF_Graph::Loop &loop) {
  if (!parts.name || !parts.cond_output.oper ||
      !llvm::all_of(loop.bodyOutputs, std::mem_fn(&TF_Output::oper)))
    refuse("a loop needs its name, cond_output and body_outputs");
  if (Output test =
          parts.cond_graph->own(parts.cond_output, Code::InvalidArgument);
      test.dtype() != DType::Bool || !test.shape().isCompatibleWith(Shape()))
    refuse("a loop's condition must be one bool");
  for (auto [initial, next] : llvm::zip(loop.initial, loop.bodyOutputs))
    if (dataTypeOf(loop.outer->own(initial)) !=
        dataTypeOf(parts.body_graph->own(next, Code::InvalidArgument)))
      refuse("the body of a loop changes the dtype of '" +
             loop.outer->own(initial).name() + "'");
}

} // namespace

TF_WhileParams TF_NewWhile(TF_Graph *graph, TF_Output *inputs, int count,
                           TF_Status *status) {
  std::optional<TF_WhileParams> parts;
  guard(status, [&] {
    if (count <= 0)
      refuse("a loop needs at least one input");
    auto loop = std::make_shared<TF_Graph::Loop>(
        TF_Graph::Loop{graph->shared_from_this(), arrayOf(inputs, count)});
    OwnedGraph condition(TF_NewGraph(), TF_DeleteGraph),
        body(TF_NewGraph(), TF_DeleteGraph);
    loop->conditionInputs = addInputs(*condition, "cond_input", *loop);
    loop->bodyInputs = addInputs(*body, "body_input", *loop);
    loop->bodyOutputs.assign(count, {nullptr, -1});
    condition->loop = loop;
    parts.emplace(TF_WhileParams{count,
                                 condition.release(),
                                 loop->conditionInputs.data(),
                                 {nullptr, -1},
                                 body.release(),
                                 loop->bodyInputs.data(),
                                 loop->bodyOutputs.data(),
                                 nullptr});
  });
  return parts.value_or(TF_WhileParams{});
}

void TF_FinishWhile(const TF_WhileParams *parts, TF_Status *status,
                    TF_Output *outputs) {
  guard(status, [&] {
    llvm::scope_exit release([&] { TF_AbortWhile(parts); });
    if (!parts->cond_graph || !parts->cond_graph->loop)
      refuse("these parts are not from a call of TF_NewWhile that succeeded");
    const TF_Graph::Loop &loop = *parts->cond_graph->loop;
    check(*parts, loop);
    TF_OperationDescription node{*loop.outer};
    node.node.set_op("While");
    node.inputs.push_back({loop.initial, /*isList=*/true});
    proto::FunctionDefLibrary functions;
    auto &attrs = *node.node.mutable_attr();
    attrs["cond"].mutable_func()->set_name(
        outline(*parts->cond_graph, "cond", loop.conditionInputs,
                parts->cond_output, functions));
    attrs["body"].mutable_func()->set_name(
        outline(*parts->body_graph, "body", loop.bodyInputs, loop.bodyOutputs,
                functions));

    std::lock_guard lock(loop.outer->mutex);
    addFunctions(*loop.outer, std::move(functions));
    node.node.set_name(loop.outer->state.freeScope(parts->name) + "/While");
    TF_Operation *op = finish(std::move(node));
    for (int i = 0; i < parts->ninputs; ++i)
      outputs[i] = {op, i};
  });
}

void TF_AbortWhile(const TF_WhileParams *parts) {
  TF_DeleteGraph(parts->body_graph);
  TF_DeleteGraph(parts->cond_graph);
}
