#include "lib/Api/Eager/ThreadState.h"

#include "kiln/Function.h"

namespace kiln {
namespace eager {

ThreadState &thisThread() {
  thread_local ThreadState state;
  return state;
}

RecorderScope::RecorderScope(Trace *trace) : outer{trace, {}, &outer} {
  std::swap<Recorders>(outer, thisThread());
}

RecorderScope::~RecorderScope() { std::swap<Recorders>(outer, thisThread()); }

} // namespace eager

CancellationScope::CancellationScope(std::stop_token token)
    : outer(std::exchange(eager::thisThread().cancellation, std::move(token))) {
}

CancellationScope::~CancellationScope() {
  eager::thisThread().cancellation = std::move(outer);
}

bool isTracing() { return eager::thisThread().trace; }

void runEagerly(const std::function<void()> &action) {
  eager::RecorderScope scope(nullptr);
  action();
}

} // namespace kiln
