#pragma once

#include "lib/Model/Graph/Graph.h"

#include <map>
#include <set>

namespace kiln::freeze {

/// What a node does to state, itself or in the functions that it calls.
struct Effects {
  bool changesTable() const { return fillsTable || editsTable; }

  /// Those that it names itself, rather than takes as inputs.
  std::set<std::string> tables, variables;
  bool namesMutableTable = false;
  /// Gives a table all of its entries, or inserts or removes some.
  bool fillsTable = false, editsTable = false;
  bool writesVariable = false;
  bool readsCheckpoint = false;
};

class EffectFinder {
public:
  explicit EffectFinder(const model::Library &library) : library(library) {}

  Effects of(const proto::NodeDef &node);

private:
  void addNode(const proto::NodeDef &node, Effects &effects);
  void addFunction(const std::string &name, Effects &effects);

  const model::Library &library;
  std::map<std::string, Effects> ofFunctions;
  int depth = 0;
};

} // namespace kiln::freeze
