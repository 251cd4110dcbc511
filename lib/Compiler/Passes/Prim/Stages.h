// Questions about the loops and accesses of a map or a scatter.

#pragma once

#include "dialects/prim/Prim.h"
#include "kiln/DType.h"

namespace kiln::transforms {

/// The most memory to spend, ahead of time, on a tensor that may never be
/// needed.
constexpr int64_t kMaxSpeculativeBytes = 16 << 20;

/// An attribute of a map that lists short loops whose iterations share so much
/// work that one tile must take them all, as in Winograd's transforms. The
/// loops of such a map are never merged.
constexpr llvm::StringLiteral kUnrolledAttr = "prim.unrolled";

/// An attribute of a banded map: how many of its leading loops choose a band.
constexpr llvm::StringLiteral kBandedAttr = "prim.banded";
/// An attribute of a banded map that is not the root of its chain. Its readers
/// have the same bands, and each reads only the matching band of this map.
constexpr llvm::StringLiteral kInnerBandAttr = "prim.inner";

/// An attribute of an ordered scatter that has no `prim.current`: the steps
/// that store to one element follow each other.
constexpr llvm::StringLiteral kRunsAttr = "prim.runs";

/// An attribute of a map of three reductions over the same keys: the greatest
/// score, the total of the scores' powers, and the weighted sum of the values.
constexpr llvm::StringLiteral kAttentionAttr = "prim.attention";

/// An attribute of a term `select(c, x * w, 0)`: `x` is zero where `c` is
/// false, so the select matters only if `w` is not finite.
constexpr llvm::StringLiteral kMaskAttr = "prim.mask";

/// An attribute of a function or a kernel: a typical value for each of its
/// first symbols, or zero where none is known.
constexpr llvm::StringLiteral kTypicalAttr = "prim.typical";

/// The typical value of a symbol of the function or kernel that holds `op`.
std::optional<int64_t> typicalValueOf(const Atom &symbol, mlir::Operation *op);
/// The value of `dim` in a typical run of `op`, for cost models.
int64_t estimate(const Dim &dim, mlir::Operation *op);

/// The value of `kBandedAttr`, or zero.
size_t bandedLoopsOf(prim::LoopsOp stage);

/// Whether a tensor is of the kind that shape arithmetic deals in.
inline bool isShapeLike(DType dtype, int64_t elements) {
  constexpr int64_t kMaxElements = 64;
  return elements <= kMaxElements &&
         llvm::is_contained({DType::Bool, DType::Int32, DType::Int64}, dtype);
}

/// The loads inside `op`, at any depth.
llvm::SmallVector<prim::LoadOp> loadsOf(mlir::Operation *op);

/// The first reduction of a stage, or null.
prim::ReduceOp reductionOf(prim::LoopsOp stage);

/// The operand of a stage's `prim.only_if`, or null.
mlir::Value flagOf(prim::LoopsOp stage);

/// The indices of the loops that run more than once.
Dims realLoopsOf(prim::LoopsOp loops);

/// The index of the innermost loop that runs more than once, or zero.
Dim innermostIndex(prim::LoopsOp loops);

/// Whether the address or the conditions of a load change with a loop index.
bool variesWith(prim::LoadOp load, const Dim &index);

/// Whether successive values of a loop index read one element, or neighbours.
bool isContiguousIn(prim::LoadOp load, const Dim &index);

/// Whether an expression holds an element's value, as a gather's index does.
bool readsData(const Dim &expr);

/// How many divisions and remainders in `exprs` vary inside a kernel.
int64_t countDivisions(llvm::ArrayRef<Dim> exprs);

/// The load of a stage that does nothing but copy elements, without padding.
/// Null for any other.
prim::LoadOp copiedBy(prim::LoopsOp stage);

/// Whether a stage's reduction reads contiguously along its own innermost loop,
/// and not along the stage's, as a sum of each row does. The reduction is then
/// the loop to vectorise.
bool reducesAlongMemory(prim::LoopsOp stage);

/// Whether `op` holds a check, and so may fail the run.
bool canFail(mlir::Operation *op);

/// The symbols that `op`, or anything inside it, sets.
Dims symbolsSetWithin(mlir::Operation *op);

/// The number of ops inside `op`.
int64_t countOps(mlir::Operation *op);

/// Applies `rewrite` to each index expression inside `op`.
void rewriteExprs(mlir::Operation *op,
                  llvm::function_ref<Dim(const Dim &)> rewrite);

/// `expr`, with each index or symbol of `from` replaced by its entry in `to`.
Dim substitute(const Dim &expr, llvm::ArrayRef<Dim> from,
               llvm::ArrayRef<Dim> to);

/// Replaces a load by one from another tensor or index, under its conditions.
prim::LoadOp redirect(prim::LoadOp load, mlir::Value source,
                      llvm::ArrayRef<Dim> index);

/// Erases the pure ops in `region` that nothing needs.
void eraseDeadOps(mlir::Region &region);

} // namespace kiln::transforms
