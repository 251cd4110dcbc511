#include "kiln/Session.h"

#include "kiln/Graph.h"
#include "lib/Api/Session/Engine.h"
#include "lib/Api/Session/SavedTables.h"
#include "lib/Execution/Cancellation.h"
#include "lib/Model/Formats/CheckpointPath.h"
#include "runtime/DeviceName.h"

namespace kiln {

Resources::Resources()
    : manager(std::make_shared<runtime::ResourceManager>()) {}

/// Lets `close` wait for the calls in progress, and turns later ones away.
class Session::Impl {
public:
  explicit Impl(std::unique_ptr<session::Engine> opened)
      : inputs(opened->model()->inputs()), outputs(opened->model()->outputs()),
        engine(std::move(opened)) {}

  template <typename Action> auto whileOpen(Action action) {
    // Asked before locking too, so that new calls cannot hold up `close`.
    refuseIfClosed();
    std::shared_lock lock(mutex);
    refuseIfClosed();
    return action(*engine);
  }

  void close() {
    closing.request_stop();
    std::lock_guard lock(mutex);
    engine.reset();
  }

  const std::vector<TensorSpec> inputs, outputs;
  std::stop_source closing;

private:
  void refuseIfClosed() const {
    if (closing.stop_requested())
      throw Error(Code::FailedPrecondition, "the session is closed");
  }

  std::shared_mutex mutex;
  std::unique_ptr<session::Engine> engine;
};

Session::Session(const std::string &path, const SessionOptions &options)
    : impl(std::make_unique<Impl>(std::make_unique<session::Engine>(
          path, options,
          session::Engine::Shared{
              options.resources.value_or(Resources()).manager}))) {}

Session::Session(const Graph &graph, const SessionOptions &options)
    : impl(std::make_unique<Impl>(std::make_unique<session::Engine>(
          graph.state, options,
          session::Engine::Shared{
              options.resources.value_or(Resources()).manager}))) {}

Session::Session(Session &&) noexcept = default;
Session &Session::operator=(Session &&) noexcept = default;
Session::~Session() = default;

const std::vector<TensorSpec> &Session::inputs() const { return impl->inputs; }

const std::vector<TensorSpec> &Session::outputs() const {
  return impl->outputs;
}

TensorSpec Session::describeInput(const std::string &name) const {
  return impl->whileOpen([&](session::Engine &engine) {
    return engine.model()->describeInput(name);
  });
}

std::vector<Tensor> Session::run(const Feeds &feeds,
                                 const std::vector<std::string> &fetches,
                                 const RunOptions &options) {
  return impl->whileOpen([&](session::Engine &engine) {
    return execution::withCancellation(
        impl->closing.get_token(), options.cancellation,
        [&](std::stop_token token) {
          return engine.run(feeds, fetches, options, std::move(token));
        });
  });
}

void Session::saveCheckpoint(const std::string &prefix) const {
  formats::writeCheckpoint(prefix, impl->whileOpen([](session::Engine &engine) {
    auto entries = engine.model()->snapshot(*engine.state());
    llvm::append_range(
        entries, session::snapshotTables(*engine.model(), engine.state()));
    return entries;
  }));
  formats::recordCheckpoint(prefix);
}

std::shared_ptr<runtime::ResourceManager> Session::resources() const {
  return impl->whileOpen(
      [](session::Engine &engine) { return engine.state(); });
}

std::vector<std::string> Session::devices() const {
  std::vector<std::string> names{fullName(runtime::Device::Cpu)};
  if (impl->whileOpen(std::mem_fn(&session::Engine::hasGpu)))
    names.push_back(fullName(runtime::Device::Gpu));
  return names;
}

SessionStatistics Session::statistics() const {
  return impl->whileOpen(
      [](session::Engine &engine) { return engine.statistics(); });
}

void Session::close() { impl->close(); }

} // namespace kiln
