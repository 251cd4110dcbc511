#pragma once

#include "dialects/prim/Dim.h"
#include "runtime/Formula.h"

namespace kiln::compiler {

/// `dim` must have no variables.
runtime::Formula toFormula(const Dim &dim);

} // namespace kiln::compiler
