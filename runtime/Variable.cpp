#include "runtime/Variable.h"

#include "kiln/Error.h"
#include "runtime/Borrowed.h"

namespace kiln::runtime {

const Tensor &Variable::value() const {
  if (!current)
    throw Error(Code::FailedPrecondition,
                "variable '" + variableName +
                    "' has no value: no checkpoint restored it, and no "
                    "initialiser has run");
  return *current;
}

void Variable::assign(Tensor value, size_t capacity) {
  stopBorrowing(value);
  if (!current || current->shape() != value.shape())
    reshapes.fetch_add(1, std::memory_order_release);
  current = std::move(value);
  ownedBytes = capacity;
  writes.fetch_add(1, std::memory_order_release);
}

void Variable::relocate(Tensor value) {
  current = std::move(value);
  ownedBytes = 0;
}

void Variable::clear() {
  current.reset();
  ownedBytes = 0;
  writes.fetch_add(1, std::memory_order_release);
}

} // namespace kiln::runtime
