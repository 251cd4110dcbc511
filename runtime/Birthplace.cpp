#include "runtime/Birthplace.h"

#include <pthread.h>

namespace kiln::runtime {
namespace {

/// The number of forks between the first caller's process and this one.
int currentGeneration() {
  static int forks = (pthread_atfork(nullptr, nullptr, [] { ++forks; }), 0);
  return forks;
}

} // namespace

Birthplace::Birthplace() : generation(currentGeneration()) {}

bool Birthplace::isInherited() const {
  return generation != currentGeneration();
}

} // namespace kiln::runtime
