// What a graph's own nodes say about its inputs and outputs.

#pragma once

#include "kiln/TensorSpec.h"
#include "lib/Model/Formats/proto/meta_graph.pb.h"
#include "lib/Model/Graph/Graph.h"

namespace kiln::model {

/// What the graph declares about tensors, each of which is named as `node` or
/// `node:1`. `producer` is the GraphDef's version.
std::vector<TensorSpec>
describeTensors(const Graph &graph, llvm::ArrayRef<Port> ports, int producer);
inline TensorSpec describeTensor(const Graph &graph, Port port, int producer) {
  return describeTensors(graph, port, producer).front();
}

/// The dtype that a consumer of `port` expects. It lets the output of an
/// unsupported op, such as an input pipeline, be fed.
std::optional<DType> consumedDType(const Graph &graph, Port port);

/// The type that the graph gives a tensor, if that is known. Unlike a `DType`,
/// it may be quantised.
std::optional<proto::DataType> dataTypeOf(const Graph &graph, Port port);

struct Interface {
  std::vector<Port> inputs, outputs;
};

/// The placeholders without defaults, and the tensors that nothing uses, apart
/// from the leftovers of variables, savers and summaries. For a graph that
/// trains, both are those of its forward part. `meta` may be null; its
/// collections "inputs" and "outputs" come first.
Interface guessInterface(const Graph &graph, const proto::MetaGraphDef *meta);

} // namespace kiln::model
