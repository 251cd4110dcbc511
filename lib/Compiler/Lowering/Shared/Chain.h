#pragma once

#include "dialects/prim/Dim.h"

namespace kiln::lowering {

/// The parts of a shape or an index, one after another.
inline Dims chain(std::initializer_list<llvm::ArrayRef<Dim>> parts) {
  Dims all;
  for (llvm::ArrayRef<Dim> part : parts)
    all.append(part.begin(), part.end());
  return all;
}

} // namespace kiln::lowering
