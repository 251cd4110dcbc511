#include "dialects/tf/CoreOps.h"
#include "dialects/tf/FileOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/AnyRank.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// Each result is a string scalar.
SmallVector<Tensor> lowerToCall(TensorBuilder &b, Operation *op) {
  SmallVector<HostResult> results;
  for (Value result : op->getResults())
    results.push_back({{}, dtypeOf(result)});
  return b.callHost(op->getName().stripDialect(), b.get(op->getOperands()),
                    results);
}

SmallVector<Tensor> lowerToCallOnScalars(TensorBuilder &b, Operation *op) {
  for (Value operand : op->getOperands())
    b.get(operand, 0, "each input");
  return lowerToCall(b, op);
}

std::optional<int64_t> declaredRank(Operation *op, StringRef attribute) {
  auto shape = op ? op->getAttrOfType<TypeAttr>(attribute) : nullptr;
  auto type = shape ? dyn_cast<RankedTensorType>(shape.getValue()) : nullptr;
  return type ? std::optional(type.getRank()) : std::nullopt;
}

std::optional<int64_t> importedRank(Operation *table, bool isValues) {
  if (!table)
    return std::nullopt;
  if (tf::is(table, tf::Fact::DenseTable))
    return 2;
  return 1 + (isValues ? declaredRank(table, "value_shape").value_or(0) : 0);
}

/// The rank that the variable or table which receives `value` expects.
std::optional<int64_t> expectedRank(Value value) {
  for (OpOperand &use : value.getUses()) {
    Operation *user = use.getOwner();
    Operation *target = user->getOperand(0).getDefiningOp();
    std::optional<int64_t> rank;
    if (isa<tf::IdentityOp>(user))
      rank = expectedRank(user->getResult(0));
    else if (isa<tf::EnsureShapeOp>(user))
      rank = declaredRank(user, "shape");
    else if (tf::is(user, tf::Fact::WritesVariable) &&
             user->getNumOperands() == 2)
      rank = declaredRank(target, "shape");
    else if (tf::is(user, tf::Fact::ImportsTable))
      rank = importedRank(target, use.getOperandNumber() == 2);
    if (rank)
      return rank;
  }
  return std::nullopt;
}

/// A slice such as "200 2 100,50:-" has a colon between dimensions.
std::optional<int64_t> slicedRank(tf::RestoreV2Op op, size_t index) {
  auto constant = op.getShapeAndSlices().getDefiningOp<tf::ConstOp>();
  auto slices = constant
                    ? dyn_cast<DenseStringElementsAttr>(constant.getValue())
                    : nullptr;
  if (!slices || index >= slices.size())
    return std::nullopt;
  StringRef slice = slices.getValues<StringRef>()[index];
  return slice.empty() ? std::nullopt : std::optional(slice.count(':') + 1);
}

// A rank comes from the graph if that shows it, and the call then checks it. A
// tensor that nothing uses is not read.
std::vector<Lowered> lowerRestore(TensorBuilder &b, tf::RestoreV2Op op) {
  constexpr int64_t kUnused = -1, kAny = -2;
  SmallVector<UnrankedHostResult> results;
  SmallVector<int64_t> ranks;
  for (auto [index, result] : llvm::enumerate(op.getTensors())) {
    std::optional<int64_t> rank = slicedRank(op, index);
    if (!rank)
      rank = expectedRank(result);
    ranks.push_back(rank.value_or(result.use_empty() ? kUnused : kAny));
    results.push_back({Dims(rank.value_or(0), kUnknownSize), dtypeOf(result)});
    if (ranks.back() == kAny)
      results.back().shape.reset();
  }
  return callHostInAnyRank(b, "RestoreV2", b.get(op->getOperands()), results,
                           {{"ranks", b.builder.getDenseI64ArrayAttr(ranks)}});
}

} // namespace

void addFileLowerings(Lowerings &lowerings) {
  lowerings.add<tf::ReadFileOp, tf::WriteFileOp, tf::ShardedFilenameOp,
                tf::ShardedFilespecOp>(lowerToCallOnScalars);
  lowerings.add<tf::SaveV2Op, tf::MergeV2CheckpointsOp>(lowerToCall);
  lowerings.add<tf::RestoreV2Op>(lowerRestore);
}

} // namespace kiln::lowering
