#pragma once

#include "lib/Execution/HostCalls/HostCalls.h"

namespace kiln::host {

/// Compiled code has no tensors of unknown rank. For each result in a call's
/// list "any_rank", it takes one tensor of each rank up to "max_rank", and then
/// the rank of the one that is real.
class AnyRank {
public:
  explicit AnyRank(const Attributes &attributes);

  /// The dtypes of the call's own results, from those that compiled code takes.
  std::vector<DType> gather(const std::vector<DType> &types) const;
  /// What compiled code takes, from the call's own results.
  std::vector<Tensor> spread(std::vector<Tensor> results) const;

private:
  std::vector<int64_t> unranked;
  int64_t maxRank = 0;
};

} // namespace kiln::host
