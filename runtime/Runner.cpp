#include "runtime/Runner.h"

#include "runtime/Gpu/Gpu.h"

namespace kiln::runtime {

Runner::~Runner() {
  state.reset();
  try {
    if (gpu)
      gpu->trim();
  } catch (const Error &) {
    // A device that has failed told the run in which it did.
    return;
  }
}

std::shared_ptr<ThreadPool> Runner::startThreads(int requested) {
  return std::make_shared<ThreadPool>(threadCount(requested));
}

RunContext Runner::begin(std::stop_token cancellation, Timeout limit) const {
  RunContext context{.threads = *threads,
                     .cancellation = std::move(cancellation),
                     .timeout = limit ? limit : timeout};
  context.startClock();
  return context;
}

} // namespace kiln::runtime
