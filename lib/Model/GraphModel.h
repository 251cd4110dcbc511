#pragma once

#include "kiln/ModelOptions.h"
#include "lib/Model/Graph/Pruning.h"
#include "lib/Model/Graph/SavedModel.h"
#include "lib/Model/Graph/Weights.h"

#include <mutex>

namespace kiln::model {

/// The model in a GraphDef, a MetaGraph or a SavedModel.
class GraphModel : public Model {
public:
  GraphModel(formats::ModelFile parsed, const ModelOptions &options);

  const std::vector<TensorSpec> &inputs() const override {
    return signature.inputs.specs;
  }
  const std::vector<TensorSpec> &outputs() const override {
    return signature.outputs.specs;
  }
  TensorSpec describeInput(const std::string &name) const override;
  Fingerprint fingerprint(const Request &request) const override;
  void restore(runtime::ResourceManager &resources) const override;
  std::vector<Initializer> initializers() const override;
  std::vector<SavedVariable> variables() const override {
    return weights().variables();
  }
  std::vector<formats::CheckpointEntry>
  snapshot(runtime::ResourceManager &resources) const override {
    return weights().snapshot(resources);
  }
  std::string folder() const override { return file->folder; }

  /// Calls `use` with the nodes that `request` needs, and the ports that it
  /// feeds. Any error names the model's file.
  void
  select(const Request &request,
         llvm::function_ref<void(const PrunedGraph &, llvm::ArrayRef<Port>)>
             use) const;

  const formats::ModelFile &source() const { return *file; }
  /// Keeps the nodes alive.
  std::shared_ptr<const void> owner() const { return file; }
  /// A copy of the file as it was read, without the signature's defaults.
  formats::ModelFile original() const;
  /// Null for a plain GraphDef.
  const proto::MetaGraphDef *metaGraph() const { return meta; }
  const proto::GraphDef &graphDef() const { return definition; }
  const Graph &nodes() const { return graph; }
  const Signature &chosenSignature() const { return signature; }
  /// The tensor that a key of the signature's outputs, or any other name,
  /// gives.
  Port findOutput(const std::string &name) const;
  /// Opens the checkpoint when it is first called.
  const Weights &weights() const;
  /// Feeds that give each asset its path.
  std::vector<std::pair<std::string, Tensor>> assetFeeds() const;

private:
  Signature evidentSignature() const;
  TensorSpec describe(Port port) const;
  TensorSpec describeFeed(const std::string &name) const;
  Port findPort(const std::string &name, const SignatureSide &side,
                llvm::StringRef what) const;
  llvm::SmallVector<Port> findFeeds(llvm::ArrayRef<TensorSpec> feeds) const;
  void refuseUnfedPlaceholders(const Body &main) const;

  std::shared_ptr<formats::ModelFile> file;
  std::vector<std::string> tags;
  ReplacedNodes defaulted;
  const proto::MetaGraphDef *meta;
  const proto::GraphDef &definition;
  Library library;
  Graph graph;
  Signature signature;
  std::string checkpoint;
  mutable std::mutex weightsMutex;
  mutable std::optional<Weights> openedWeights;
};

/// The model in `file`. Throws if that is MLIR.
std::unique_ptr<GraphModel> loadGraphModel(formats::ModelFile file,
                                           const ModelOptions &options);

/// The model of a graph in memory. Errors start with `name`, unless it is
/// empty.
inline std::unique_ptr<GraphModel> modelOf(proto::GraphDef graph,
                                           std::string name = "") {
  return loadGraphModel({std::move(name), "", std::move(graph)}, {});
}

} // namespace kiln::model
