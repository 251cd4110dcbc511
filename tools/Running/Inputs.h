#pragma once

#include "tools/Running/Runs.h"

namespace kiln::tools {

/// The tensors of flags that are "NAME=FILE.npy" or "NAME=VALUES".
Feeds readAssignments(const std::vector<std::string> &assignments);

/// The feeds that the flags give, each in the dtype that `dtypeOf` gives for
/// its name, or left out if there is none. An `--input` takes the place of a
/// key of `--inputs`.
Feeds gatherFeeds(
    const RunFlags &flags, const std::vector<TensorSpec> &inputs,
    const std::function<std::optional<DType>(const std::string &)> &dtypeOf);

} // namespace kiln::tools
