#pragma once

#include "kiln/Graph.h"
#include "lib/Api/Graph/NodeShapes.h"
#include "lib/Model/Graph/NameTable.h"
#include "lib/Model/Graph/Writer.h"

#include <mutex>

namespace kiln::graph {

class Calls;

/// The contents of a `Graph`, which its sessions share. Thread-safe.
class State final : public ExecutionEnvironment,
                    public std::enable_shared_from_this<State> {
public:
  State();

  static State &of(const Graph &graph) { return *graph.state; }
  /// `tensor` must be part of a graph.
  static State &of(const Output &tensor) {
    return static_cast<State &>(tensor.operation().environment());
  }

  void admit(const std::string &type) override;
  Operation build(const OperationSpec &spec) override;
  ImportedNodes add(proto::GraphDef imported, const ImportOptions &options);

  /// Throws InvalidArgument unless `op` is a node of this graph.
  void checkOwner(const Operation &op) const;

  std::vector<Operation> operations() const;
  /// Throws NotFound if there is none.
  Operation operation(const std::string &name) const;

  proto::NodeDef definitionOf(const Operation &op) const;
  /// Its data inputs.
  std::vector<Output> inputsOf(const Operation &op) const;
  proto::FunctionDefLibrary functions() const;

  std::map<std::string, Collection> collections() const;
  void setCollection(const std::string &key, Collection items);
  /// Adds a new variable to its collections.
  void collect(const Variable &variable);

  /// Its branches and loops.
  Calls &calls();

  /// Of a tensor of values.
  PartialShape shapeOf(const std::string &node, int index);

  /// The number of nodes, which changes whenever the graph does.
  int size() const;
  proto::GraphDef snapshot() const;

private:
  Operation describe(const proto::NodeDef &node,
                     const model::Library &functions);
  void append(proto::NodeDef node, const Operation &op);

  mutable std::mutex mutex;
  proto::GraphDef definition;
  model::Library library;
  model::NameTable names;
  std::vector<Operation> nodes;
  llvm::StringMap<size_t> numbers;
  NodeShapes shapes{definition, library, numbers};
  std::map<std::string, Collection> collected;
  std::shared_ptr<Calls> madeCalls;
};

} // namespace kiln::graph
