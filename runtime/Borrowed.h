// Memory that belongs to another library, which may write to it at any time.
// The tensor that was made on it may see that, but nothing that outlasts an op
// may: not its results, nor a variable, nor a guard.

#pragma once

#include "kiln/Tensor.h"

namespace kiln::runtime {

/// The deleter of such memory.
struct Borrowed {
  void operator()(const void *) { lender.reset(); }
  std::shared_ptr<const void> lender;
};

inline bool isBorrowed(const Tensor &tensor) {
  return std::get_deleter<Borrowed>(tensor.sharedData());
}

/// Gives `tensor` a copy of its elements, if they are borrowed.
inline void stopBorrowing(Tensor &tensor) {
  if (isBorrowed(tensor))
    tensor.mutableData();
}

} // namespace kiln::runtime
