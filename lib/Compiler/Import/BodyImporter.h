#pragma once

#include "lib/Compiler/Import/GuardedBlock.h"
#include "lib/Compiler/Import/NodeImporter.h"
#include "lib/Model/Graph/Frames.h"
#include "lib/Model/Graph/Pruning.h"

namespace kiln::import {

/// Imports the nodes of a graph or function in order, and rebuilds TensorFlow
/// 1's loops and branches on the way.
class BodyImporter {
public:
  /// `given` has the values of the feeds, or of the function's arguments.
  BodyImporter(const model::Body &body, mlir::OpBuilder &builder,
               NodeImporter &importer,
               const std::map<model::Port, mlir::Value> &given)
      : body(body), builder(builder), importer(importer), given(given),
        frames(body.graph, body.schedule), imported(body.graph.size()) {}

  /// Fills the builder's block, and ends it with a `func.return`.
  void run();

private:
  using Step = model::Schedule::Step;
  using Values = llvm::SmallVector<mlir::Value>;

  struct Imported {
    llvm::SmallVector<Guarded, 1> outputs;
    /// When the node itself runs.
    Guard guard;
  };

  /// The nodes that carry one value round a loop.
  struct Carried {
    int merge;
    model::Port initial, next;
  };

  const proto::NodeDef &nodeOf(const Step &step) const {
    return body.graph.node(step.node);
  }
  model::Role roleAt(model::Port port) const;
  mlir::Location locationOf(const Step &step) const;
  Guarded at(model::Port port) const;
  Guard guardOf(const Step &step) const;
  void define(const Step &step, mlir::ValueRange values, const Guard &guard);

  /// The value of a port, after failing the run if it is dead.
  mlir::Value requireLive(model::Port port, GuardedBlock &block);

  void importStep(const Step &step, GuardedBlock &block);
  void importOp(const Step &step, GuardedBlock &block);
  void importSwitch(const Step &step, GuardedBlock &block);
  void importMerge(const Step &step, GuardedBlock &block);

  // In LoopImporter.cpp.
  void importLoop(const model::Frame &loop, GuardedBlock &outer);
  llvm::SmallVector<Carried> carriedBy(const model::Frame &loop) const;
  size_t positionOf(const Step &exit, llvm::ArrayRef<Carried> carried) const;
  bool isLoopSwitch(const Step &step) const;
  void importRegion(const model::Frame &loop, llvm::ArrayRef<Carried> carried,
                    mlir::Region &region, bool isBody,
                    llvm::ArrayRef<model::Port> results);

  const model::Body &body;
  mlir::OpBuilder &builder;
  NodeImporter &importer;
  const std::map<model::Port, mlir::Value> &given;
  model::Frames frames;
  /// By the number of their node.
  std::vector<std::optional<Imported>> imported;
};

} // namespace kiln::import
