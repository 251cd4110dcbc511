#pragma once

#include "kiln/Graph.h"
#include "lib/Api/Graph/NodeShapes.h"
#include "lib/Model/Graph/NameTable.h"
#include "lib/Model/Graph/Writer.h"

#include <mutex>

namespace kiln::graph {

/// The contents of a `Graph`, which its sessions share. Thread-safe.
class State final : public ExecutionEnvironment,
                    public std::enable_shared_from_this<State> {
public:
  State();

  void admit(const std::string &type) override;
  Operation build(const OperationSpec &spec) override;
  ImportedNodes add(proto::GraphDef imported, const ImportOptions &options);

  /// Throws InvalidArgument unless `op` is a node of this graph.
  void checkOwner(const Operation &op) const;

  std::vector<Operation> operations() const;
  /// Throws NotFound if there is none.
  Operation operation(const std::string &name) const;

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
};

} // namespace kiln::graph
