#include "kiln/EagerSession.h"

#include "lib/Api/Eager/Context.h"
#include "lib/Api/Eager/Exit.h"
#include "lib/Execution/HostCalls/RandomStream.h"

namespace kiln {
namespace {

std::mutex defaultMutex;
/// It is never destroyed, so that it serves the destructors of other globals,
/// and its threads never hold up the exit.
std::atomic<EagerSession *> defaultSession = nullptr;

} // namespace

EagerSession::Options &EagerSession::Options::async(bool enabled) {
  isAsync = enabled;
  return *this;
}

EagerSession::Options &
EagerSession::Options::devicePlacementPolicy(DevicePlacementPolicy chosen) {
  policy = chosen;
  return *this;
}

EagerSession::Options &
EagerSession::Options::resourceCleanupStrategy(ResourceCleanupStrategy chosen) {
  strategy = chosen;
  return *this;
}

EagerSession::Options &EagerSession::Options::config(EagerConfig config) {
  settings = std::move(config);
  return *this;
}

EagerSession EagerSession::Options::build() const {
  return EagerSession(*this);
}

EagerSession::EagerSession(const Options &options)
    : context(std::make_shared<eager::Context>(options)) {
  if (context->queue()) {
    eager::awaitAtThreadExit(*context);
    eager::closeAtExit(*context);
  }
}

EagerSession::EagerSession(EagerSession &&other) noexcept
    : context(std::move(other.context)) {}

EagerSession &EagerSession::operator=(EagerSession &&other) noexcept {
  EagerSession taken(std::move(other));
  std::swap(context, taken.context);
  return *this;
}

EagerSession::~EagerSession() {
  if (context)
    context->closeAndLog(eager::Queue::Extent::All);
}

EagerSession &EagerSession::getDefault() {
  if (!defaultSession) {
    std::lock_guard lock(defaultMutex);
    if (!defaultSession)
      defaultSession = new EagerSession(options());
  }
  return *defaultSession;
}

EagerSession &EagerSession::initDefault(const Options &options) {
  std::lock_guard lock(defaultMutex);
  if (defaultSession)
    throw Error(Code::FailedPrecondition,
                "the default eager session exists; call initDefault once, "
                "before anything uses it");
  defaultSession = new EagerSession(options);
  return *defaultSession;
}

void EagerSession::close() {
  if (this == defaultSession)
    throw Error(Code::FailedPrecondition,
                "the default eager session cannot be closed");
  if (std::optional<Error> error = context->close(eager::Queue::Extent::All))
    throw Error(*error);
}

void EagerSession::wait() {
  eager::Gate::Pass pass(context->gate);
  context->synchronize();
}

void EagerSession::clearError() {
  eager::Gate::Pass pass(context->gate);
  if (eager::Queue *queue = context->queue())
    queue->clearError();
}

std::vector<std::string> EagerSession::devices() const {
  context->gate.check();
  std::vector<std::string> names;
  for (runtime::Device device : context->placement.devices)
    names.push_back(fullName(device));
  llvm::sort(names);
  return names;
}

void EagerSession::setLogDevicePlacement(bool enabled) {
  context->placement.logs = enabled;
}

void EagerSession::setAllowSoftPlacement(bool enabled) {
  context->placement.isSoft = enabled;
}

void EagerSession::resetRandomStreams() {
  eager::Gate::Pass pass(context->gate);
  context->synchronize();
  context->executor().runner.resources()->erase(host::kRandomStreams);
}

EagerStatistics EagerSession::statistics() const {
  return context->statistics();
}

void EagerSession::admit(const std::string &type) { context->admit(type); }

Operation EagerSession::build(const OperationSpec &spec) {
  return context->build(spec);
}

} // namespace kiln
