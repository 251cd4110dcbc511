// The objects whose variables a checkpoint holds. A key is only one of the
// paths to a variable, so it is by this graph that values find their variables.

#pragma once

#include "kiln/Tensor.h"

#include <map>

namespace kiln {

/// A variable, or something that holds variables, such as a list. Objects refer
/// to one another by their places in an `ObjectGraph`.
struct SavedObject {
  /// What an optimiser keeps for one variable.
  struct Slot {
    int variable;
    std::string name;
    int value;
  };

  /// By attribute, index or dictionary key.
  std::vector<std::pair<std::string, int>> children = {};
  /// The key of its value, if it is a variable, and otherwise empty.
  std::string key = {};
  /// If it is an optimiser. In whichever way they were stored, its children
  /// then include "iterations" and "learning_rate", and its slots have the
  /// names that `Optimizer` gives them.
  std::vector<Slot> slots = {};
};

/// The first is the root.
using ObjectGraph = std::vector<SavedObject>;

/// Where a checkpoint keeps its graph.
inline constexpr const char *kObjectGraphKey = "_CHECKPOINTABLE_OBJECT_GRAPH";

/// The value for `kObjectGraphKey`. It has no `slots`, which make the
/// optimisers of Keras 3 fail; those keep their state in children.
Tensor encodeObjectGraph(const ObjectGraph &objects);

} // namespace kiln
