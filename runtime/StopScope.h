// Lets long work that has no `RunContext`, above all a compilation, be stopped.

#pragma once

namespace kiln::runtime {

/// While it lasts, it may stop the long work of the thread that made it.
class StopScope {
public:
  /// Throws Cancelled or DeadlineExceeded if any scope of this thread says so.
  /// It is cheap enough to call for each op that is compiled.
  static void poll();

  StopScope(const StopScope &) = delete;
  StopScope &operator=(const StopScope &) = delete;

protected:
  StopScope();
  ~StopScope();

private:
  /// Throws `Error` if the work must stop.
  virtual void check() = 0;

  StopScope *const outer;
};

} // namespace kiln::runtime
