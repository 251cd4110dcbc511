#include "runtime/RunContext.h"

#include "kiln/Error.h"
#include "runtime/Names.h"

#include <charconv>

namespace kiln::runtime {

std::optional<Clock::time_point> deadlineAfter(Timeout timeout) {
  // Any longer, and the clock's count might overflow.
  constexpr std::chrono::years kForever(100);
  if (!timeout || !(*timeout < kForever))
    return std::nullopt;
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(
                            std::max(*timeout, timeout->zero()));
}

Variable *RunContext::argumentNamed(std::string_view name) const {
  if (variables.empty() || !name.starts_with(kArgumentContainer))
    return nullptr;
  size_t position = variables.size();
  std::from_chars(&name[kArgumentContainer.size()] + 1,
                  std::to_address(name.end()), position);
  return position < variables.size() ? variables[position] : nullptr;
}

void RunContext::poll() const {
  if (cancellation.stop_requested())
    throw Error(Code::Cancelled, "the run was cancelled");
  if (deadline && Clock::now() >= *deadline)
    throw Error(Code::DeadlineExceeded, "the run timed out");
}

void RunContext::wait(std::condition_variable_any &changed,
                      std::unique_lock<std::mutex> &lock,
                      const std::function<bool()> &ready) const {
  while (!(deadline ? changed.wait_until(lock, cancellation, *deadline, ready)
                    : changed.wait(lock, cancellation, ready)))
    poll();
}

} // namespace kiln::runtime
