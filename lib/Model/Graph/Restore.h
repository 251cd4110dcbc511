// Works out which checkpoint key fills which variable, by reading the saver's
// graph rather than running it.

#pragma once

#include "lib/Model/Graph/Graph.h"
#include "lib/Model/Model.h"

namespace kiln::model {

/// Whether `node` stands for a variable, of either the resource or ref kind.
bool isVariable(const proto::NodeDef &node);

/// Describes such a node, with the node's name as its key.
SavedVariable describeVariable(const proto::NodeDef &node);

/// What running some nodes would restore.
struct Restores {
  /// One for each assignment, so a variable may appear twice.
  std::vector<SavedVariable> variables;
  /// Whether a saved tensor goes anywhere but straight into a variable.
  bool hasOtherUses = false;
};

/// Follows the tensors of each `RestoreV2` that `restoreOp` needs, through
/// calls, to the variables that they are assigned to.
Restores traceRestore(const Graph &graph, llvm::StringRef restoreOp);

/// For a graph that names no restore op: follows those of all its savers.
Restores traceAllRestores(const Graph &graph);

/// A node by which a saver fills a table.
struct TableRestore {
  std::string node, table;
  /// The tensor that takes the checkpoint's prefix.
  std::string prefix;
  /// Where the checkpoint has the table's keys.
  std::string key;
};

/// For such a graph too: the tables that any of its savers restores.
std::vector<TableRestore> findTableRestores(const Graph &graph);

} // namespace kiln::model
