#pragma once

#include "llvm/ADT/StringRef.h"

namespace kiln::model {

/// Why ops like `op` will never be supported, and what to do instead. Null for
/// any other op.
const char *whyOutOfScope(llvm::StringRef op);

} // namespace kiln::model
