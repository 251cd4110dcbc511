// Python's handler of SIGINT only sets a flag, which native code cannot wait
// for. During a run, ours goes in front of it and wakes a thread, since a
// signal handler may not request the stop itself.

#include "python/native/Bindings.h"

#include <mutex>
#include <semaphore.h>
#include <thread>
#include <unistd.h>
#include <utility>

namespace kiln::python {
namespace {

/// Never destroyed: its thread lasts as long as the process.
struct Watcher {
  Watcher() {
    sem_init(&wake, 0, 0);
    std::thread([this] { watch(); }).detach();
  }

  [[noreturn]] void watch() {
    while (true) {
      sem_wait(&wake);
      std::scoped_lock lock(mutex);
      if (isSignalled)
        source.request_stop();
    }
  }

  /// Keeps a signal that came too late for one run from stopping the next.
  void reset() {
    if (!isSignalled)
      return;
    std::scoped_lock lock(mutex);
    isSignalled = false;
    source = {};
  }

  sem_t wake;
  std::atomic<bool> isSignalled = false;
  std::mutex mutex;
  std::stop_source source;
};

Watcher *watcher;
unsigned long mainThread;
/// Python code that is being traced makes calls of its own, and only the last
/// listens.
Interruption *innermost;
nb::handle getSignal, defaultHandler;

void onSignal(int number) {
  int saved = errno;
  PyErr_SetInterruptEx(number);
  watcher->isSignalled = true;
  sem_post(&watcher->wake);
  errno = saved;
}

void adoptThisThread() {
  watcher = nullptr;
  mainThread = PyThread_get_thread_ident();
}

} // namespace

Unlocked::~Unlocked() {
  try {
    PyEval_RestoreThread(thread);
  } catch (...) {
    // Python is exiting, and ends its daemon threads by unwinding them. That
    // would abort the process here, so this one waits for the exit instead.
    while (true)
      pause();
  }
}

Interruption::Interruption()
    : isEnabled(PyThread_get_thread_ident() == mainThread &&
                getSignal(SIGINT).is(defaultHandler)) {
  if (isEnabled)
    enclosing = std::exchange(innermost, this);
}

Interruption::~Interruption() {
  if (isEnabled)
    innermost = enclosing;
  if (token.stop_possible())
    sigaction(SIGINT, &displaced, nullptr);
}

const std::stop_token &Interruption::listen() {
  if (!isEnabled || token.stop_possible())
    return token;
  if (!watcher)
    watcher = new Watcher;
  watcher->reset();
  token = watcher->source.get_token();
  struct sigaction action{};
  action.sa_handler = onSignal;
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGINT, &action, &displaced);
  return token;
}

void Interruption::check() {
  if (isEnabled && this == innermost && listen().stop_requested())
    throw Error(Code::Cancelled, "interrupted");
}

void bindInterrupts(nb::module_ &) {
  // Unlike `signal`, it does not spend a microsecond on enumerations.
  nb::module_ signals = nb::module_::import_("_signal");
  getSignal = nb::object(signals.attr("getsignal")).release();
  defaultHandler = nb::object(signals.attr("default_int_handler")).release();
  mainThread = nb::cast<unsigned long>(
      nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  pthread_atfork(nullptr, nullptr, adoptThisThread);
}

} // namespace kiln::python
