#pragma once

#include "kiln/Error.h"
#include "runtime/RunContext.h"
#include "runtime/StopScope.h"

namespace kiln::execution {

/// While it lasts, whatever would stop a run stops this thread's compilations.
class CompileScope final : runtime::StopScope {
public:
  /// A timeout that suits a short run would let none of them be compiled.
  static constexpr std::chrono::seconds kLeastTime{1};

  explicit CompileScope(const runtime::RunContext &run)
      : cancellation(run.cancellation), deadline(run.deadline) {
    if (deadline)
      deadline = std::max(*deadline, runtime::Clock::now() + kLeastTime);
  }

private:
  void check() override {
    if (cancellation.stop_requested())
      throw Error(Code::Cancelled, "the compilation was cancelled");
    if (deadline && runtime::Clock::now() >= *deadline)
      throw Error(Code::DeadlineExceeded, "the compilation timed out");
  }

  std::stop_token cancellation;
  std::optional<runtime::Clock::time_point> deadline;
};

} // namespace kiln::execution
