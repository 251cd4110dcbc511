// Follows variables from their nodes to their uses, also through calls and
// loops, and makes each use take a plain tensor.

#pragma once

#include "lib/Model/Freeze/NodeEdits.h"
#include "lib/Model/Graph/Graph.h"

#include <map>
#include <set>

namespace kiln::freeze {

/// The variable that a tensor stands for.
struct Alias {
  auto operator<=>(const Alias &) const = default;

  std::string variable;
  proto::DataType type;
  bool isResource;
  /// Whether it has entered a TensorFlow 1 loop.
  bool isInLoop = false;
};

/// What a graph or a function did with variables before it was folded.
struct Uses {
  /// Those whose values go anywhere but into an update.
  std::set<std::string> read;
  /// Those whose updates were dropped, each with a description of one's node.
  std::map<std::string, std::string> written;
};

class VariableFolder {
public:
  explicit VariableFolder(const model::Library &library) : library(library) {}

  /// A copy of the nodes of `graph`, where those that `roots` need are edited.
  /// The variables' own nodes are left for the caller to replace. The writes in
  /// `harmless` only store what the constants will hold.
  Nodes foldGraph(const model::Graph &graph, llvm::ArrayRef<model::Port> roots,
                  const std::set<int> &harmless);

  /// Of the graph that `foldGraph` was given.
  const Uses &uses() const { return graphUses; }

  /// A function that was made for the edited nodes to call, or null.
  const proto::FunctionDef *findFolded(const std::string &name) const;

private:
  class Body;
  /// By the number of an argument or a result.
  using Aliases = std::map<int, Alias>;
  struct Folded {
    proto::FunctionDef function;
    Aliases results;
    Uses uses;
  };

  const Folded &foldFunction(const std::string &name, const Aliases &arguments);

  const model::Library &library;
  std::map<std::pair<std::string, Aliases>, Folded> folded;
  std::map<std::string, const proto::FunctionDef *> foldedByName;
  Uses graphUses;
  int depth = 0;
};

} // namespace kiln::freeze
