#include "lib/Api/C/EagerContext.h"

#include "lib/Api/C/Buffer.h"
#include "lib/Api/C/Config.h"
#include "lib/Api/C/Function.h"

using namespace kiln;
using namespace kiln::c;

struct TFE_ContextOptions {
  proto::ConfigProto config;
  bool isAsync = false;
  TFE_ContextDevicePlacementPolicy policy = TFE_DEVICE_PLACEMENT_SILENT;
};

struct TFE_Executor {
  bool isAsync;
  /// The one whose queue it stands for.
  std::weak_ptr<TFE_Context> context;
};

namespace {

EagerSession openSession(const TFE_ContextOptions &given) {
  SessionOptions options = toOptions(given.config);
  return EagerSession::options()
      .async(given.isAsync)
      .devicePlacementPolicy(fromC(given.policy))
      .config({.threads = options.threads,
               .allowSoftPlacement = given.config.allow_soft_placement(),
               .logDevicePlacement = given.config.log_device_placement(),
               .timeout = options.timeout,
               .allowRead = options.allowRead,
               .allowWrite = options.allowWrite,
               .device = options.device})
      .build();
}

} // namespace

DevicePlacementPolicy c::fromC(TFE_ContextDevicePlacementPolicy policy) {
  using enum DevicePlacementPolicy;
  constexpr std::array kPolicies{Explicit, Warn, Silent, SilentForInt32};
  return kPolicies[checkIndex(policy, kPolicies.size(), "placement policy",
                              Code::InvalidArgument)];
}

TFE_Context::TFE_Context(const TFE_ContextOptions &options)
    : defaults{options.policy, options.isAsync}, session(openSession(options)),
      devices(session.devices(), options.config) {}

TFE_Context::Habits TFE_Context::ofThisThread() const {
  std::lock_guard lock(mutex);
  auto found = byThread.find(std::this_thread::get_id());
  return found == byThread.end() ? defaults : found->second;
}

TFE_ContextOptions *TFE_NewContextOptions() { return new TFE_ContextOptions; }
void TFE_DeleteContextOptions(TFE_ContextOptions *options) { delete options; }

void TFE_ContextOptionsSetConfig(TFE_ContextOptions *options, const void *proto,
                                 size_t length, TF_Status *status) {
  guard(status,
        [&] { options->config = parse<proto::ConfigProto>(proto, length); });
}

void TFE_ContextOptionsSetAsync(TFE_ContextOptions *options,
                                unsigned char enabled) {
  options->isAsync = enabled;
}

void TFE_ContextOptionsSetDevicePlacementPolicy(
    TFE_ContextOptions *options, TFE_ContextDevicePlacementPolicy policy) {
  options->policy = policy;
}

TFE_Context *TFE_NewContext(const TFE_ContextOptions *options,
                            TF_Status *status) {
  return guard(status, [&] {
    auto context = std::make_shared<TFE_Context>(
        options ? *options : TFE_ContextOptions());
    return (context->callers = context).get();
  });
}

void TFE_DeleteContext(TFE_Context *context) {
  if (!context)
    return;
  TFE_ContextAsyncWait(context, nullptr);
  std::exchange(context->callers, nullptr).reset();
}

TF_DeviceList *TFE_ContextListDevices(TFE_Context *context, TF_Status *status) {
  return guard(status, [&] { return new TF_DeviceList(context->devices); });
}

void TFE_ContextClearCaches(TFE_Context *context) {
  guard(nullptr, [&] {
    context->functions.dropCode();
    context->session.resetRandomStreams();
  });
}

void TFE_ContextSetThreadLocalDevicePlacementPolicy(
    TFE_Context *context, TFE_ContextDevicePlacementPolicy policy) {
  std::lock_guard lock(context->mutex);
  context->editThisThread().policy = policy;
}

TFE_ContextDevicePlacementPolicy
TFE_ContextGetDevicePlacementPolicy(TFE_Context *context) {
  return context->ofThisThread().policy;
}

void TFE_ContextSetSoftDevicePlacement(TFE_Context *context,
                                       unsigned char enabled,
                                       TF_Status *status) {
  guard(status, [&] { context->session.setAllowSoftPlacement(enabled); });
}

void TFE_ContextSetLogDevicePlacement(TFE_Context *context,
                                      unsigned char enabled,
                                      TF_Status *status) {
  guard(status, [&] { context->session.setLogDevicePlacement(enabled); });
}

void TFE_ContextStartStep(TFE_Context *) {}
void TFE_ContextEndStep(TFE_Context *) {}

void TFE_ContextAddFunction(TFE_Context *context, TF_Function *function,
                            TF_Status *status) {
  guard(status, [&] { context->functions.add(function->definition); });
}

void TFE_ContextAddFunctionDef(TFE_Context *context, const char *proto,
                               size_t length, TF_Status *status) {
  guard(status, [&] {
    context->functions.add(parse<proto::FunctionDef>(proto, length));
  });
}

void TFE_ContextRemoveFunction(TFE_Context *context, const char *name,
                               TF_Status *status) {
  guard(status, [&] { context->functions.remove(name); });
}

unsigned char TFE_ContextHasFunction(TFE_Context *context, const char *name) {
  return context->functions.find(name) != nullptr;
}

void TFE_ContextAsyncWait(TFE_Context *context, TF_Status *status) {
  guard(status, [&] { context->session.wait(); });
  guard(nullptr, [&] { context->session.clearError(); });
}

TFE_Executor *TFE_NewExecutor(bool isAsync, bool, int) {
  return new TFE_Executor{isAsync};
}

TFE_Executor *TFE_ContextGetExecutorForThread(TFE_Context *context) {
  return new TFE_Executor{context->ofThisThread().isAsync,
                          context->weak_from_this()};
}

void TFE_ContextSetExecutorForThread(TFE_Context *context,
                                     TFE_Executor *executor) {
  std::lock_guard lock(context->mutex);
  context->editThisThread().isAsync = executor->isAsync;
  executor->context = context->weak_from_this();
}

void TFE_DeleteExecutor(TFE_Executor *executor) { delete executor; }
bool TFE_ExecutorIsAsync(TFE_Executor *executor) { return executor->isAsync; }

void TFE_ExecutorWaitForAllPendingNodes(TFE_Executor *executor,
                                        TF_Status *status) {
  guard(status, [&] {
    if (std::shared_ptr<TFE_Context> context = executor->context.lock())
      context->session.wait();
  });
}

void TFE_ExecutorClearError(TFE_Executor *executor) {
  guard(nullptr, [&] {
    if (std::shared_ptr<TFE_Context> context = executor->context.lock())
      context->session.clearError();
  });
}

bool TFE_IsCustomDevice(TFE_Context *, const char *) { return false; }
