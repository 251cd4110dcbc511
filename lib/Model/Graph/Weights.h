#pragma once

#include "lib/Model/Formats/Checkpoint.h"
#include "lib/Model/Formats/ModelFile.h"
#include "lib/Model/Graph/Restore.h"

namespace kiln::model {

/// A graph's saved variables, and the checkpoint that has their values.
class Weights {
public:
  /// `meta` is null for a plain GraphDef. If `path` is empty, the checkpoint is
  /// the file's own, which it may lack.
  Weights(const formats::ModelFile &file, const proto::MetaGraphDef *meta,
          const Graph &graph, const std::string &path);

  const std::vector<SavedVariable> &variables() const {
    return saved.variables;
  }
  /// Whether the checkpoint also holds state that only the saver's own ops can
  /// move, such as a mutable table.
  bool needsSaverOps() const { return saved.hasOtherUses || !tables.empty(); }
  /// The runs of those ops that restore it.
  std::vector<Initializer> saverSteps(bool prefixIsCallers) const;
  /// Empty if there is no checkpoint.
  const std::string &prefix() const { return checkpointPrefix; }
  const std::optional<formats::Checkpoint> &source() const {
    return checkpoint;
  }

  /// Throws unless the checkpoint has a value that suits the variable.
  Tensor read(const SavedVariable &variable,
              formats::Spool *spool = nullptr) const;

  /// As those of `Model`.
  void restore(runtime::ResourceManager &resources) const;
  std::vector<formats::CheckpointEntry>
  snapshot(runtime::ResourceManager &resources) const;

private:
  std::vector<SavedVariable> guessVariables(const Graph &graph) const;
  std::vector<TableRestore> guessTables(const Graph &graph) const;
  void expectEveryKey() const;

  std::string checkpointPrefix;
  std::optional<formats::Checkpoint> checkpoint;
  Restores saved;
  /// The saver that the graph names, or else the nodes that restore tables.
  proto::SaverDef saver;
  std::vector<TableRestore> tables;
  /// TensorFlow 2 needs it to load the values into objects.
  std::optional<Tensor> objectGraph;
};

} // namespace kiln::model
