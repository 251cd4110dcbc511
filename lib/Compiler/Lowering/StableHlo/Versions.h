#pragma once

#include "llvm/ADT/StringMap.h"

#include <vector>

namespace kiln::lowering::hlo {

/// For each version of an op whose meaning is known, such as "vhlo.add_v1", its
/// attributes in the order of the bytecode.
const llvm::StringMap<std::vector<llvm::StringRef>> &knownOps();

} // namespace kiln::lowering::hlo
