#pragma once

#include "lib/Api/Graph/Grafting.h"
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
  /// Adds a node that has its inputs and all its attributes. Throws
  /// InvalidArgument if its name is taken, or if it could never run with its
  /// inputs' shapes.
  Operation insert(proto::NodeDef node, llvm::ArrayRef<proto::DataType> inputs);
  ImportedNodes add(proto::GraphDef imported, const GraftOptions &options);

  /// Throws InvalidArgument unless `op` is a node of this graph.
  void checkOwner(const Operation &op) const;

  std::vector<Operation> operations(size_t first = 0) const;
  /// Throws NotFound if there is none.
  Operation operation(const std::string &name) const;

  /// `wanted`, with a suffix if a node has that name or lies under it.
  std::string freeScope(llvm::StringRef wanted);

  /// It lasts as long as the graph.
  const proto::NodeDef &definitionOf(const Operation &op) const;
  /// Its data inputs.
  std::vector<Output> inputsOf(const Operation &op) const;
  proto::FunctionDefLibrary functions() const;
  /// Absent if there is no such function.
  std::optional<proto::OpDef> signatureOf(llvm::StringRef function) const;
  proto::VersionDef versions() const;

  std::map<std::string, Collection> collections() const;
  void setCollection(const std::string &key, Collection items);
  /// Adds a new variable to its collections.
  void collect(const Variable &variable);

  /// Its branches and loops.
  Calls &calls();

  /// Of a tensor of values.
  PartialShape shapeOf(const std::string &node, int index);
  /// Makes `shape` that of the tensor, for the shapes that are inferred later.
  void setShape(const std::string &node, int index, PartialShape shape);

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
