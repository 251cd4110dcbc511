#pragma once

#include "lib/Api/Eager/Executor.h"

namespace kiln::eager {

/// Eager ops that run as one program. What they take from outside is fed, and
/// their variables are arguments, so the program depends only on the kinds of
/// the ops and on the edges between them.
class Fragment {
public:
  /// Runs one op, with the recipes of the lists that it takes.
  static void runAlone(Executor &executor, Node &node,
                       llvm::ArrayRef<Input> inputs);

  /// Each input is of an op that has been added, or is not pending.
  void add(const Node &node, llvm::ArrayRef<Input> inputs);
  /// Asks for the tensors of the op that was added last.
  void fetch(Node &node) {
    fetched.push_back({&node, static_cast<int>(ops.size()) - 1});
  }
  /// Gives the fetched nodes their values.
  void run(Executor &executor);

private:
  struct Source {
    enum From : char { Op, Feed, Handle } from;
    int number, index;
  };
  struct Fetch {
    Node *node;
    int op;
  };

  void addRecipes(llvm::ArrayRef<Input> inputs);
  Source sourceOf(const Input &input, size_t earlierFeeds);
  void bindVariables();
  Key key() const;
  std::string nameOfOp(size_t number) const;
  proto::NodeDef handleNode(size_t number) const;
  execution::Task describe() const;
  std::string describeOp() const;

  llvm::SmallVector<const Node *, 2> ops;
  /// Whether it has the ops that made a list, and so several that may fail.
  bool hasRecipes = false;
  /// Of every input of every op.
  llvm::SmallVector<Source, 8> sources;
  llvm::SmallVector<const Tensor *, 8> feeds;
  llvm::SmallVector<const Resource *, 4> handles;
  llvm::SmallVector<Fetch, 2> fetched;
  /// The variables among the handles, in the order in which they are locked.
  llvm::SmallVector<runtime::Variable *, 4> variables;
  /// For each handle.
  llvm::SmallVector<size_t, 4> ranks;
};

} // namespace kiln::eager
