// Moves the entries of a graph's mutable tables to and from checkpoints.

#pragma once

#include "lib/Model/Formats/Checkpoint.h"
#include "lib/Model/GraphModel.h"

namespace kiln::session {

/// The name of each table's node, by the stem of its two keys in a checkpoint.
using TableNodes = std::map<std::string, std::string>;

/// Some tables of a graph, as one session has them.
class SavedTables {
public:
  SavedTables(const model::Graph &graph, TableNodes tables,
              std::shared_ptr<runtime::ResourceManager> resources);

  /// The keys and then the values of each.
  std::vector<formats::CheckpointEntry> snapshot() const;

  /// The same from `checkpoint`. Throws unless they suit the tables. One that
  /// it lacks is passed over if it `mayBeAbsent`.
  std::vector<formats::CheckpointEntry>
  read(const formats::Checkpoint &checkpoint, bool mayBeAbsent) const;

  /// Gives the tables what `read` returned, in place of their entries.
  void restore(std::span<const formats::CheckpointEntry> entries) const;

private:
  const proto::NodeDef &node(const std::string &name) const;

  const model::Graph &graph;
  const TableNodes tables;
  const std::shared_ptr<runtime::ResourceManager> resources;
};

/// These two are for a graph that names no saver, and do nothing for any other
/// model. The stems of the keys are the names of the tables' nodes.
std::vector<formats::CheckpointEntry>
snapshotTables(const model::Model &model,
               std::shared_ptr<runtime::ResourceManager> resources);
/// Fills the tables that the model's checkpoint has.
void restoreTables(const model::Model &model,
                   std::shared_ptr<runtime::ResourceManager> resources);

/// The tables that the saver of `model` restores, or nothing if it restores
/// anything else but variables.
std::optional<TableNodes> tablesOfSaver(const model::GraphModel &model);

} // namespace kiln::session
