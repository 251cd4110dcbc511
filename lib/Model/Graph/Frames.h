// Finds the loops of a TensorFlow 1 graph.

#pragma once

#include "lib/Model/Graph/Graph.h"

#include <deque>
#include <map>

namespace kiln::model {

/// What a node does in TensorFlow 1's control flow.
enum class Role {
  None,
  Switch,
  Merge,
  Enter,
  Exit,
  NextIteration,
  LoopCond,
  Trigger
};

Role roleOf(const proto::NodeDef &node);

/// The nodes of one loop, or those outside all loops.
struct Frame {
  using Step = const Schedule::Step *;

  /// In order. An inner loop stands here as its `Exit`s, the first of which
  /// follows all that the loop needs.
  std::vector<Step> steps;
  std::vector<Step> enters, exits;
  Frame *parent = nullptr;
  size_t depth = 0;
};

class Frames {
public:
  /// Throws if an edge joins two frames other than by `Enter` or `Exit`.
  Frames(const Graph &graph, const Schedule &schedule);

  const Frame &root() const { return frames.front(); }
  /// The frame in which a port has a value.
  const Frame &frameOf(Port port) const;
  /// The loop that an `Exit` leaves.
  const Frame &loopOf(const Schedule::Step &exit) const {
    return frameOf(exit.inputs.front());
  }
  /// Null for a node that is not scheduled.
  Frame::Step stepOf(int node) const {
    return node < 0 ? nullptr : steps[node];
  }

private:
  Frame *frameOfInputs(const Schedule::Step &step);
  void place(const Schedule::Step &step);
  void order(const Schedule &schedule);

  const Graph &graph;
  std::deque<Frame> frames{1};
  std::map<std::pair<Frame *, std::string>, Frame *> children;
  /// By the number of their node.
  std::vector<Frame::Step> steps;
  std::vector<Frame *> homes;
};

/// Whether an input of a `Merge` comes from the iteration before.
bool isBackEdge(const Graph &graph, Port input);

} // namespace kiln::model
