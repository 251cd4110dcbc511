#include "lib/Api/C/Function.h"

#include "lib/Api/C/Buffer.h"

using namespace kiln;
using namespace kiln::c;

namespace {

std::vector<const TF_Operation *> allBut(const TF_Graph &graph,
                                         llvm::ArrayRef<TF_Output> inputs) {
  llvm::DenseSet<const TF_Operation *> sources;
  for (TF_Output input : inputs) {
    if (graph.own(input).operation().numOutputs() != 1)
      refuse("the input '" + graph.own(input).name() +
             "' is one of several outputs, so the body must be listed");
    sources.insert(input.oper);
  }
  std::vector<const TF_Operation *> ops;
  for (const TF_Operation &op : graph.ops)
    if (!sources.contains(&op))
      ops.push_back(&op);
  return ops;
}

} // namespace

void c::addFunctions(TF_Graph &graph, proto::FunctionDefLibrary functions) {
  for (const proto::FunctionDef &function : functions.function())
    if (tf::findOpDef(function.signature().name()))
      refuse("a function cannot be named '" + function.signature().name() +
             "', as an op is");
  proto::GraphDef added;
  *added.mutable_versions() = graph.state.versions();
  *added.mutable_library() = std::move(functions);
  graph.state.add(std::move(added), {{""}});
}

TF_Function *TF_GraphToFunction(const TF_Graph *graph, const char *name,
                                unsigned char appendsHash, int numOps,
                                const TF_Operation *const *ops, int numInputs,
                                const TF_Output *inputs, int numOutputs,
                                const TF_Output *outputs,
                                const char *const *outputNames,
                                const TF_FunctionOptions *options,
                                const char *description, TF_Status *status) {
  return TF_GraphToFunctionWithControlOutputs(
      graph, name, appendsHash, numOps, ops, numInputs, inputs, numOutputs,
      outputs, outputNames, 0, nullptr, nullptr, options, description, status);
}

TF_Function *TF_GraphToFunctionWithControlOutputs(
    const TF_Graph *graph, const char *name, unsigned char appendsHash,
    int numOps, const TF_Operation *const *ops, int numInputs,
    const TF_Output *inputs, int numOutputs, const TF_Output *outputs,
    const char *const *outputNames, int numEffects,
    const TF_Operation *const *effects, const char *const *effectNames,
    const TF_FunctionOptions *, const char *description, TF_Status *status) {
  return guard(status, [&] {
    graph->checkWhole();
    std::lock_guard lock(graph->mutex);
    FunctionParts parts{name,
                        appendsHash != 0,
                        arrayOf(ops, numOps),
                        arrayOf(inputs, numInputs),
                        arrayOf(outputs, numOutputs),
                        arrayOf(effects, numEffects),
                        outputNames,
                        effectNames};
    if (numOps < 0)
      parts.ops = allBut(*graph, parts.inputs);
    auto function =
        std::make_unique<TF_Function>(TF_Function{toFunction(*graph, parts)});
    if (description)
      function->definition.mutable_signature()->set_description(description);
    return function.release();
  });
}

TF_Function *TF_FunctionImportFunctionDef(const void *proto, size_t length,
                                          TF_Status *status) {
  return guard(status, [&] {
    return new TF_Function{parse<proto::FunctionDef>(proto, length)};
  });
}

void TF_DeleteFunction(TF_Function *function) { delete function; }

const char *TF_FunctionName(TF_Function *function) {
  return function->definition.signature().name().c_str();
}

void TF_FunctionToFunctionDef(TF_Function *function, TF_Buffer *proto,
                              TF_Status *status) {
  guard(status, [&] { fill(proto, function->definition); });
}

void TF_FunctionSetAttrValueProto(TF_Function *function, const char *name,
                                  const void *proto, size_t length,
                                  TF_Status *status) {
  guard(status, [&] {
    (*function->definition.mutable_attr())[name] =
        parse<proto::AttrValue>(proto, length);
  });
}

void TF_FunctionGetAttrValueProto(TF_Function *function, const char *name,
                                  TF_Buffer *proto, TF_Status *status) {
  guard(status, [&] {
    const auto &attrs = function->definition.attr();
    if (!attrs.count(name))
      refuse(std::string("function '") + TF_FunctionName(function) +
             "' has no attribute '" + name + "'");
    fill(proto, attrs.at(name));
  });
}

void TF_GraphCopyFunction(TF_Graph *graph, const TF_Function *function,
                          const TF_Function *gradient, TF_Status *status) {
  guard(status, [&] {
    if (!function)
      refuse("the function is null");
    proto::FunctionDefLibrary functions;
    *functions.add_function() = function->definition;
    if (gradient) {
      *functions.add_function() = gradient->definition;
      proto::GradientDef &pair = *functions.add_gradient();
      pair.set_function_name(function->definition.signature().name());
      pair.set_gradient_func(gradient->definition.signature().name());
    }
    std::lock_guard lock(graph->mutex);
    addFunctions(*graph, std::move(functions));
  });
}

int TF_GraphNumFunctions(TF_Graph *graph) {
  return guard(nullptr,
               [&] { return graph->state.functions().function_size(); });
}

int TF_GraphGetFunctions(TF_Graph *graph, TF_Function **functions, int room,
                         TF_Status *status) {
  return guard(status, [&] {
    proto::FunctionDefLibrary library = graph->state.functions();
    int count = std::clamp(room, 0, library.function_size());
    for (int i = 0; i < count; ++i)
      functions[i] = new TF_Function{std::move(*library.mutable_function(i))};
    return count;
  });
}
