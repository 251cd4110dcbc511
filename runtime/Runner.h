#pragma once

#include "runtime/ResourceManager.h"
#include "runtime/RunContext.h"

namespace kiln::runtime {

class Gpu;

/// Owns what the runs of a session, an eager session or a compiled model have
/// in common. Programs should go before it does, so that it can give their
/// memory on the GPU back to the driver.
class Runner {
public:
  /// `gpu` is null for the CPU alone.
  Runner(std::shared_ptr<ThreadPool> threads, std::shared_ptr<Gpu> gpu,
         std::shared_ptr<ResourceManager> resources, Timeout timeout)
      : threads(std::move(threads)), gpu(std::move(gpu)),
        state(std::move(resources)), timeout(timeout) {}
  Runner(const Runner &) = delete;
  Runner &operator=(const Runner &) = delete;
  ~Runner();

  /// A pool of `threadCount(requested)` threads.
  static std::shared_ptr<ThreadPool> startThreads(int requested);

  /// What a run that starts now needs. `limit` overrides the usual timeout.
  RunContext begin(std::stop_token cancellation = {}, Timeout limit = {}) const;

  const std::shared_ptr<ResourceManager> &resources() const { return state; }

  const std::shared_ptr<ThreadPool> threads;
  const std::shared_ptr<Gpu> gpu;

private:
  std::shared_ptr<ResourceManager> state;
  const Timeout timeout;
};

} // namespace kiln::runtime
