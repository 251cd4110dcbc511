#pragma once

#include "kiln/EagerSession.h"

#include <memory>
#include <stop_token>
#include <vector>

namespace kiln::eager {

class Tape;
class Trace;

/// What watches the ops that a thread builds.
struct Recorders {
  /// If not null, the ops of its session go into it rather than run.
  Trace *trace = nullptr;
  /// Those that were started in that trace, or outside any. Oldest first.
  std::vector<std::shared_ptr<Tape>> tapes;
  /// What these have taken the place of, or null.
  const Recorders *enclosing = nullptr;
};

struct ThreadState : Recorders {
  std::stop_token cancellation;
  /// Takes the place of the session's.
  std::optional<DevicePlacementPolicy> placementPolicy;
};

ThreadState &thisThread();

/// While it lasts, this thread has that trace, or none, and at first no tapes.
class RecorderScope {
public:
  explicit RecorderScope(Trace *trace);
  RecorderScope(const RecorderScope &) = delete;
  RecorderScope &operator=(const RecorderScope &) = delete;
  ~RecorderScope();

private:
  Recorders outer;
};

} // namespace kiln::eager
