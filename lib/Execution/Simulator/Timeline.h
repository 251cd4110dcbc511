#pragma once

#include "lib/Execution/Simulator/Counts.h"
#include "runtime/Gpu/Simulated.h"

#include <vector>

namespace kiln::sim {

/// Estimates when an H100 and its host would do what the driver is asked for.
/// The host's own work between those calls counts for nothing.
class Timeline {
public:
  void launch(const Needs &needs, int64_t blocks, int64_t threads,
              const BlockCounts &counts);
  void copy(Event::Kind kind, size_t bytes);
  /// What comes between these is one launch.
  void beginGraph();
  void endGraph() { isInGraph = false; }
  void wait();

  std::vector<Event> events;

private:
  /// Puts work that takes the device so many microseconds into its stream.
  void enqueue(Event event, double time);
  void record(Event event);

  /// In microseconds: when each is next free, and the later of those as of the
  /// last event.
  double host = 0, device = 0, end = 0;
  /// What the host must still copy out of pinned memory after its next wait.
  double arriving = 0;
  bool isInGraph = false;
};

} // namespace kiln::sim
