#include "lib/Api/C/Graph.h"

#include "llvm/ADT/ScopeExit.h"

using namespace kiln;
using namespace kiln::c;

namespace {

std::vector<Output> own(const TF_Graph &graph,
                        llvm::ArrayRef<TF_Output> tensors) {
  std::vector<Output> outputs;
  for (TF_Output tensor : tensors)
    outputs.push_back(graph.own(tensor));
  return outputs;
}

void checkConnected(llvm::ArrayRef<TF_Output> targets,
                    llvm::ArrayRef<TF_Output> sources) {
  llvm::DenseSet<const TF_Operation *> reached(
      llvm::from_range, ancestorsOf(targets, /*followsControl=*/true));
  for (TF_Output source : sources)
    if (!reached.contains(source.oper))
      refuse("no target depends on '" + source.oper->node.name() +
             "', so it has no gradient");
}

} // namespace

void TF_AddGradients(TF_Graph *graph, TF_Output *y, int ny, TF_Output *x,
                     int nx, TF_Output *weights, TF_Status *status,
                     TF_Output *gradients) {
  TF_AddGradientsWithPrefix(graph, nullptr, y, ny, x, nx, weights, status,
                            gradients);
}

void TF_AddGradientsWithPrefix(TF_Graph *graph, const char *prefix,
                               TF_Output *y, int ny, TF_Output *x, int nx,
                               TF_Output *weights, TF_Status *status,
                               TF_Output *gradients) {
  guard(status, [&] {
    std::vector<Output> targets = own(*graph, arrayOf(y, ny)),
                        sources = own(*graph, arrayOf(x, nx));
    Gradients seeds;
    llvm::append_range(seeds, own(*graph, arrayOf(weights, weights ? ny : 0)));
    checkConnected(arrayOf(y, ny), arrayOf(x, nx));

    std::lock_guard lock(graph->mutex);
    std::string scope = graph->state.freeScope(prefix ? prefix : "gradients");
    if (prefix && scope != prefix)
      refuse(std::string("the prefix '") + prefix + "' is in use");
    Gradients found;
    try {
      // A failure leaves the nodes that came before it.
      llvm::scope_exit catchUp([&] { graph->catchUp(); });
      Graph::Scope naming(graph->graph, scope + "/");
      found = graph->graph.addGradients(targets, sources, seeds);
    } catch (const Error &error) {
      // TensorFlow's code for an op that has no gradient.
      throw Error(error.code() == Code::Unimplemented ? Code::NotFound
                                                      : error.code(),
                  error.what());
    }
    for (auto [i, gradient] : llvm::enumerate(found))
      gradients[i] = gradient ? graph->wrap(*gradient) : TF_Output{nullptr, -1};
  });
}
