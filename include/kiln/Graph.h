#pragma once

#include "kiln/ExecutionEnvironment.h"
#include "kiln/GradientTape.h"

#include <string_view>

namespace kiln {

namespace graph {
class State;
} // namespace graph

enum class GraphFormat { Binary, Text };

struct ImportOptions {
  /// Goes before each name, with a slash. One that is in use gets a suffix, as
  /// in "import_1". If it is empty, each name that is in use gets a suffix.
  std::string prefix = "import";
  /// Tensors of the imported graph, as "node" or "node:1", and the tensors that
  /// their consumers are to use instead.
  std::map<std::string, Output> inputMap = {};
};

/// The nodes that an import added, by their names in the imported graph.
using ImportedNodes = std::map<std::string, Operation>;

/// What a MetaGraph keeps under one key, such as "trainable_variables".
struct Collection {
  std::vector<Variable> variables = {};
  /// Names of nodes, or of tensors. They are saved only if there is no
  /// variable.
  std::vector<std::string> nodes = {};
};

/// The environment in which ops become nodes, for a `Session` to run later. A
/// name that is in use gets a suffix, as in "w_1". Nodes are only ever added.
/// Methods throw `Error`, and any number of threads may call them at once.
class Graph final : public ExecutionEnvironment {
public:
  Graph();
  ~Graph() override;

  /// In the order in which they were added.
  std::vector<Operation> operations() const;
  /// Throws NotFound if there is none.
  Operation operation(const std::string &name) const;
  /// The tensor "node" or "node:1". Throws NotFound for an unknown node, and
  /// OutOfRange for an unknown index.
  Output output(const std::string &name) const;

  /// Adds the nodes and functions of a binary GraphDef: all of them or, on an
  /// error, none. Unknown ops give NotFound.
  ImportedNodes importGraphDef(std::string_view bytes,
                               const ImportOptions &options = {});
  /// The same, from a file that holds a GraphDef or a MetaGraph.
  ImportedNodes importFile(const std::string &path,
                           const ImportOptions &options = {});

  /// Adds the nodes that compute the gradient of the sum of `targets`, weighted
  /// as in `GradientTape`, for each source: a tensor, or a variable's handle.
  /// None passes through a tensor of `stops`.
  Gradients addGradients(const std::vector<Output> &targets,
                         const std::vector<Output> &sources,
                         const Gradients &weights = {},
                         const std::vector<Output> &stops = {});

  /// A new `Variable` joins "variables" and, if it is trainable,
  /// "trainable_variables". `importMetaGraph` adds those of its file.
  std::map<std::string, Collection> collections() const;
  void setCollection(const std::string &key, Collection items);

  /// While it lasts, the nodes that this thread adds to `graph` have `prefix`
  /// before their names, and run after `predecessors`. It replaces any outer
  /// one.
  class Scope {
  public:
    Scope(const Graph &graph, std::string prefix,
          std::vector<Operation> predecessors = {});
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope();

  private:
    friend class graph::State;
    const graph::State *graph;
    std::string prefix;
    std::vector<Operation> predecessors;
    const Scope *outer;
  };

  /// The graph as a GraphDef, which has no values for variables.
  std::string toGraphDef(GraphFormat format = GraphFormat::Binary) const;
  /// Writes the GraphDef. On failure, a previous file at `path` stays whole.
  void write(const std::string &path,
             GraphFormat format = GraphFormat::Binary) const;

private:
  friend class graph::State;
  friend class Saver;
  friend class Session;

  void admit(const std::string &type) override;
  Operation build(const OperationSpec &spec) override;

  std::shared_ptr<graph::State> state;
};

} // namespace kiln
