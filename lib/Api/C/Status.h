#pragma once

#include "kiln/Error.h"
#include "tensorflow/c/tf_status.h"

#include <map>

struct TF_Status {
  /// Throws the failure, if it is one.
  void check() const {
    if (code != TF_OK)
      throw kiln::Error(static_cast<kiln::Code>(code), message);
  }

  TF_Code code = TF_OK;
  std::string message;
  std::map<std::string, std::string> payloads;
};

namespace kiln::c {

[[noreturn]] inline void refuse(const std::string &cause) {
  throw Error(Code::InvalidArgument, cause);
}

/// Sets `status`, unless it is null, from the exception that is being handled.
void recordException(TF_Status *status) noexcept;

/// The border of the C API: calls `action`, and sets `status`. After an
/// exception it returns `fallback` or, with none, zero.
template <typename Action, typename... Fallback>
auto guard(TF_Status *status, Action action, Fallback... fallback) noexcept {
  try {
    if (status && status->code != TF_OK)
      *status = {};
    return action();
  } catch (...) {
    recordException(status);
    return decltype(action())(fallback...);
  }
}

/// For a function that has no status: a failure goes into `first`, unless that
/// has one.
template <typename Action>
void defer(TF_Status &first, Action action) noexcept {
  TF_Status later;
  guard(first.code == TF_OK ? &first : &later, action);
}

/// `index`, which must be below `count`.
inline size_t checkIndex(int64_t index, size_t count, const char *what,
                         Code code = Code::OutOfRange) {
  if (index < 0 || index >= count)
    throw Error(code, std::string("there is no ") + what + " " +
                          std::to_string(index) + "; there are " +
                          std::to_string(count));
  return index;
}

} // namespace kiln::c
