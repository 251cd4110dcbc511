#pragma once

#include <stop_token>

namespace kiln::execution {

/// Calls `action` with a token that is stopped when the session closes, or when
/// the caller's own token, if it has one, is.
template <typename Action>
auto withCancellation(const std::stop_token &closing,
                      const std::stop_token &callers, Action action) {
  if (!callers.stop_possible())
    return action(closing);
  std::stop_source either;
  auto stop = [&] { either.request_stop(); };
  std::stop_callback onCancel(callers, stop);
  std::stop_callback onClose(closing, stop);
  return action(either.get_token());
}

} // namespace kiln::execution
