#pragma once

#include "lib/Model/Graph/Node.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringSet.h"

#include <compare>
#include <optional>

namespace kiln::model {

/// The functions that a graph's nodes may call.
class Library {
public:
  explicit Library(const proto::FunctionDefLibrary &library);
  /// `function` must outlive its entry.
  void add(const proto::FunctionDef &function);
  void remove(llvm::StringRef name) { functions.erase(name); }

  /// The function of that name, or null.
  const proto::FunctionDef *find(llvm::StringRef name) const {
    return functions.lookup(name);
  }
  /// The same, but throws if there is none.
  const proto::FunctionDef &get(llvm::StringRef name) const;
  /// The function that the library it was made from gives as the gradient of
  /// `name`, or "".
  std::string gradientOf(llvm::StringRef name) const {
    return gradients.lookup(name);
  }

private:
  llvm::StringMap<const proto::FunctionDef *> functions;
  llvm::StringMap<std::string> gradients;
};

/// Adds to `library` the functions that `node` calls, directly or not, unless
/// `seen` has their names. `find` gives null for a name that is no function's.
void copyCallees(
    const proto::NodeDef &node,
    llvm::function_ref<const proto::FunctionDef *(const std::string &)> find,
    llvm::StringSet<> &seen, proto::FunctionDefLibrary &library);

/// Where an edge starts: an output of a node, or an argument of a function.
struct Port {
  /// In place of `node`: `index` numbers an argument.
  static constexpr int kArgument = -1;
  /// In place of `index`: the node's having run.
  static constexpr int kControl = -1;

  bool isArgument() const { return node == kArgument; }
  bool isControl() const { return index == kControl; }
  auto operator<=>(const Port &) const = default;

  int node;
  int index;
};

/// The nodes that some ports need, each after its data and control inputs other
/// than a `NextIteration`. A node that may block comes after all that can run
/// before it.
struct Schedule {
  struct Step {
    int node;
    /// The data inputs.
    llvm::SmallVector<Port> inputs;
    llvm::SmallVector<Port, 0> controls;
  };

  std::vector<Step> steps;
  /// A node that depends on itself. If there is one, the steps are complete but
  /// not in order.
  std::optional<int> cycle;
};

/// The nodes of a graph or of a function, by name. Edges are parsed only when
/// they are followed, so damage does no harm where nothing needs it.
class Graph {
public:
  Graph(const proto::GraphDef &graph, const Library &library);
  Graph(const proto::FunctionDef &function, const Library &library);

  const Library &library() const { return callees; }
  /// Null for a graph that is not a function.
  const proto::FunctionDef *function() const { return definition; }
  int size() const { return nodes.size(); }
  const proto::NodeDef &node(int number) const { return nodes[number]; }

  /// The port that an input such as "^a", "a:1" or, in a function, "a:output:1"
  /// names. The index may be beyond the node's outputs.
  std::optional<Port> find(llvm::StringRef input) const;
  /// The same, but throws if there is none.
  Port get(llvm::StringRef input) const;

  /// The dtypes of a node's outputs, or nothing if its op is unknown.
  std::optional<DataTypes> outputTypes(int number) const;

  /// Follows edges back from `roots`, but not from a port that `isGiven`.
  Schedule schedule(llvm::ArrayRef<Port> roots,
                    llvm::function_ref<bool(Port)> isGiven = {}) const;

private:
  void indexNodes();
  std::optional<Port> findInFunction(llvm::StringRef input) const;
  std::optional<int> firstIndexOf(llvm::StringRef output, int number) const;
  llvm::SmallVector<Port> inputsOf(int number) const;

  const google::protobuf::RepeatedPtrField<proto::NodeDef> &nodes;
  const Library &callees;
  const proto::FunctionDef *definition = nullptr;
  llvm::StringMap<int> nodeNumbers;
  llvm::StringMap<int> argumentNumbers;
};

} // namespace kiln::model
