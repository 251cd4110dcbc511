#include "lib/Compiler/Lowering/Shared/AnyRank.h"

using namespace mlir;

namespace kiln::lowering {

std::vector<Lowered> callHostInAnyRank(TensorBuilder &b, StringRef callee,
                                       ArrayRef<Tensor> inputs,
                                       ArrayRef<UnrankedHostResult> results,
                                       SmallVector<NamedAttribute> settings) {
  constexpr int64_t kMaxRank = 8;
  SmallVector<HostResult> wanted;
  SmallVector<int64_t> unranked;
  for (auto [i, result] : llvm::enumerate(results)) {
    if (result.shape) {
      wanted.push_back({*result.shape, result.dtype});
      continue;
    }
    unranked.push_back(i);
    for (int64_t rank = 0; rank <= kMaxRank; ++rank)
      wanted.push_back({Dims(rank, kUnknownSize), result.dtype});
    wanted.push_back({{}, b.builder.getI64Type()});
  }
  if (!unranked.empty())
    settings.append({{"any_rank", b.builder.getDenseI64ArrayAttr(unranked)},
                     {"max_rank", b.builder.getI64IntegerAttr(kMaxRank)}});
  SmallVector<Tensor> given = b.callHost(callee, inputs, wanted, settings);

  std::vector<Lowered> lowered;
  const Tensor *next = given.begin();
  for (const UnrankedHostResult &result : results) {
    if (result.shape) {
      lowered.emplace_back(*next++);
      continue;
    }
    const Tensor *rank = next + kMaxRank + 1;
    lowered.emplace_back(Compound{
        Compound::AnyRank, {next, rank}, b.toSize(b.dim(*rank, "the rank"))});
    next = rank + 1;
  }
  return lowered;
}

} // namespace kiln::lowering
