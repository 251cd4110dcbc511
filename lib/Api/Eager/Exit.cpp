#include "lib/Api/Eager/Exit.h"

#include "lib/Api/Eager/Context.h"
#include "lib/Api/Eager/ThreadState.h"

namespace kiln::eager {
namespace {

using Sessions = std::vector<std::weak_ptr<Context>>;

void add(Sessions &sessions, Context &context) {
  std::weak_ptr added = context.weak_from_this();
  if (llvm::any_of(sessions, [&](const std::weak_ptr<Context> &each) {
        return !each.owner_before(added) && !added.owner_before(each);
      }))
    return;
  std::erase_if(sessions, std::mem_fn(&std::weak_ptr<Context>::expired));
  sessions.push_back(std::move(added));
}

/// An op's failure is left for whoever next uses or closes the session.
void drain(Context &context) {
  try {
    Gate::Pass pass(context.gate);
    context.queue()->drain();
  } catch (const Error &) {
    // It is closed, or is a forked parent's.
    return;
  }
}

thread_local bool hasWaited = false;

struct FinalWait {
  /// What is made first is destroyed last.
  FinalWait() { thisThread(); }
  FinalWait(const FinalWait &) = delete;
  FinalWait &operator=(const FinalWait &) = delete;
  ~FinalWait() {
    hasWaited = true;
    for (const std::weak_ptr<Context> &session : sessions)
      if (std::shared_ptr<Context> context = session.lock())
        drain(*context);
  }

  Sessions sessions;
};

} // namespace

void awaitAtThreadExit(Context &context) {
  // The destructor of a global has queued an op.
  if (hasWaited)
    return drain(context);
  thread_local FinalWait finalWait;
  add(finalWait.sessions, context);
}

void closeAtExit(Context &context) {
  static std::mutex mutex;
  static Sessions &all = *new Sessions;
  // No thread may still be compiling when LLVM's globals are destroyed.
  [[maybe_unused]] static int registered = std::atexit([] {
    std::lock_guard lock(mutex);
    for (const std::weak_ptr<Context> &session : all)
      if (std::shared_ptr<Context> open = session.lock())
        open->closeAndLog(Queue::Extent::None);
  });
  std::lock_guard lock(mutex);
  add(all, context);
}

} // namespace kiln::eager
