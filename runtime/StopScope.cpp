#include "runtime/StopScope.h"

#include <utility>

namespace kiln::runtime {
namespace {

thread_local StopScope *innermost = nullptr;

} // namespace

StopScope::StopScope() : outer(std::exchange(innermost, this)) {}
StopScope::~StopScope() { innermost = outer; }

void StopScope::poll() {
  for (StopScope *scope = innermost; scope; scope = scope->outer)
    scope->check();
}

} // namespace kiln::runtime
