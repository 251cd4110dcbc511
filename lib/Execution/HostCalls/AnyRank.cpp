#include "lib/Execution/HostCalls/AnyRank.h"

#include "lib/Execution/HostCalls/Arguments.h"

namespace kiln::host {

AnyRank::AnyRank(const Attributes &attributes) {
  if (attributes.has("any_rank")) {
    unranked = attributes.get<std::vector<int64_t>>("any_rank");
    maxRank = attributes.integer("max_rank");
  }
}

std::vector<DType> AnyRank::gather(const std::vector<DType> &types) const {
  std::vector<DType> own;
  for (size_t i = 0; i < types.size(); ++i) {
    own.push_back(types[i]);
    if (std::ranges::binary_search(unranked, std::ssize(own) - 1))
      i += maxRank + 1;
  }
  return own;
}

std::vector<Tensor> AnyRank::spread(std::vector<Tensor> results) const {
  if (unranked.empty())
    return results;
  std::vector<Tensor> all;
  for (int64_t i = 0; i < std::ssize(results); ++i) {
    const Tensor &result = results[i];
    if (!std::ranges::binary_search(unranked, i)) {
      all.push_back(result);
      continue;
    }
    if (result.rank() > maxRank)
      failWith(Code::Unimplemented, "a result has rank ", result.rank(),
               ", and one above ", maxRank, " must be known before the run");
    for (size_t rank = 0; rank <= maxRank; ++rank)
      all.push_back(rank == result.rank()
                        ? result
                        : Tensor(result.dtype(), Shape(rank, 0)));
    all.push_back(scalarOf<int64_t>(result.rank()));
  }
  return all;
}

} // namespace kiln::host
