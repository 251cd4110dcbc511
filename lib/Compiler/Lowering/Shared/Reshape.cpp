#include "lib/Compiler/Lowering/Shared/Reshape.h"

namespace kiln::lowering {

Dims resolveShape(TensorBuilder &b, const Dims &from, const Dims &wanted) {
  Dims isMissing;
  Dim numMissing, known = 1;
  for (const Dim &size : wanted) {
    b.require(size + 1, "shape ", wanted, " has a size below -1");
    isMissing.push_back(b.isNegative(size));
    numMissing += isMissing.back();
    known = b.toSize(known * (size + 2 * isMissing.back()));
  }
  b.require(1 - numMissing, "shape ", wanted, " has more than one -1");

  // Where another size is zero, TensorFlow leaves zeros out of both products.
  Dim missing = floorDiv(product(from), known);
  if (numMissing != 0) {
    auto nonZero = [](const Dims &sizes) {
      return product(llvm::map_to_vector<4>(
          sizes, [](const Dim &x) { return max(x, 1); }));
    };
    Dim isUsual = b.symbols.specialize(isNonZero(known));
    if (isUsual == 0)
      missing = floorDiv(nonZero(from), nonZero(wanted));
    // A quotient in which the other sizes have cancelled holds for zeros too.
    else if (isUsual != 1 && (missing == 0 || missing * known != product(from)))
      missing = isUsual * missing +
                (1 - isUsual) * floorDiv(nonZero(from), nonZero(wanted));
  }
  Dims shape;
  for (auto [size, flag] : llvm::zip(wanted, isMissing))
    shape.push_back(b.toSize(size + flag * (missing + 1)));
  b.requireEqual(product(shape), product(from), "cannot reshape ", from,
                 ", which has ", product(from), " elements, to ", wanted);
  return shape;
}

} // namespace kiln::lowering
