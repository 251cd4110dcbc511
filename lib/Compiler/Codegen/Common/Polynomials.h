#pragma once

#include "mlir/IR/PatternMatch.h"

namespace kiln::codegen {

/// Adds patterns that expand the commonest functions of float32 into
/// arithmetic. test/oracle/test_accuracy.py bounds their errors.
void populatePolynomials(mlir::RewritePatternSet &patterns);

} // namespace kiln::codegen
