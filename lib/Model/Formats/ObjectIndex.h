#pragma once

#include "kiln/ObjectGraph.h"

#include <optional>
#include <tuple>

namespace kiln::formats {

/// An object graph in which paths can be looked up.
class ObjectIndex {
public:
  /// `encoded` is the graph that a checkpoint has, if it has one. Any of its
  /// `keys` that is a path as TensorFlow spells them, and that the graph lacks,
  /// is added. Throws DataLoss if the graph is damaged.
  ObjectIndex(const std::optional<Tensor> &encoded,
              const std::vector<std::string> &keys);

  const ObjectGraph &objects() const { return graph; }

  /// The key of the variable at `path`. That is "model/layers/0/w", or the same
  /// as TensorFlow spells it in a key, or "OPTIMISER/PATH/SLOT".
  std::optional<std::string> keyAt(std::string_view path) const;

private:
  void decode(const Tensor &encoded);
  void addKey(const std::string &key);
  void translateOptimizer(int optimizer);

  void addChild(int parent, const std::string &name, int child);
  void addSlot(int optimizer, const SavedObject::Slot &slot);
  int addObject();

  /// Each gives kNone if there is none, or if it is given that.
  int childOf(int parent, const std::string &name) const;
  int slotOf(int optimizer, int variable, const std::string &name) const;
  int objectAt(std::string_view path) const;

  static constexpr int kNone = -1;

  ObjectGraph graph;
  std::map<std::pair<int, std::string>, int> children;
  std::map<std::tuple<int, int, std::string>, int> slots;
};

} // namespace kiln::formats
