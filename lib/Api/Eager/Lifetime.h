// What lets a session be closed while its objects are still held and used.

#pragma once

#include "llvm/ADT/simple_ilist.h"

#include <atomic>
#include <mutex>

namespace kiln::eager {

/// Counts the calls in progress, and turns new ones away once it is closed.
class Gate {
public:
  class Pass {
  public:
    /// Throws FailedPrecondition if the gate is closed.
    explicit Pass(Gate &gate) : gate(gate) {
      if (gate.state.fetch_add(1, std::memory_order_acquire) & kClosed) {
        gate.leave();
        refuse();
      }
    }
    Pass(const Pass &) = delete;
    Pass &operator=(const Pass &) = delete;
    ~Pass() { gate.leave(); }

  private:
    Gate &gate;
  };

  /// Throws FailedPrecondition if the gate is closed.
  void check() const {
    if (state.load(std::memory_order_relaxed) & kClosed)
      refuse();
  }
  void close() { state.fetch_or(kClosed); }
  /// Waits until a closed gate has no passes.
  void drain();
  /// Throws what a closed gate does.
  [[noreturn]] static void refuse();

private:
  static constexpr uint32_t kClosed = 1U << 31;

  void leave() {
    if (state.fetch_sub(1, std::memory_order_release) == kClosed + 1)
      state.notify_all();
  }

  std::atomic<uint32_t> state = 0;
};

/// An object that users may hold for longer than its session is open.
class Owned : public llvm::ilist_node<Owned> {
public:
  /// Gives up the memory. It must not create or destroy an `Owned`.
  virtual void release() = 0;

protected:
  ~Owned() = default;
};

/// The objects of a session. Each enters when it is whole, and leaves before it
/// is destroyed. Thread-safe.
class Roster {
public:
  void enter(Owned &object) {
    std::lock_guard lock(mutex);
    objects.push_back(object);
  }
  void leave(Owned &object) {
    std::lock_guard lock(mutex);
    objects.remove(object);
  }
  /// For an object whose memory must go before the session's does.
  void releaseAndLeave(Owned &object) {
    std::lock_guard lock(mutex);
    object.release();
    objects.remove(object);
  }
  void releaseAll();

private:
  std::mutex mutex;
  llvm::simple_ilist<Owned> objects;
};

} // namespace kiln::eager
