#include "lib/Api/Eager/Lifetime.h"

#include "kiln/Error.h"

namespace kiln::eager {

void Gate::refuse() {
  throw Error(Code::FailedPrecondition, "the eager session is closed");
}

void Gate::drain() {
  for (uint32_t seen = state.load(); seen != kClosed; seen = state.load())
    state.wait(seen);
}

void Roster::releaseAll() {
  std::lock_guard lock(mutex);
  for (Owned &object : objects)
    object.release();
}

} // namespace kiln::eager
