#pragma once

#include "tools/Running/Runs.h"

namespace kiln::tools {

/// The tensors of flags that are "NAME=FILE.npy", "NAME=VALUES" or
/// "NAME=@FILE". The last is one string or, if it is repeated, a vector.
Feeds readAssignments(const std::vector<std::string> &assignments);

/// The feeds that the flags give, each suited to the input that `describe`
/// gives for its name, or left out if there is none. An `--input` takes the
/// place of a key of `--inputs`.
Feeds gatherFeeds(
    const RunFlags &flags, const std::vector<TensorSpec> &inputs,
    const std::function<std::optional<TensorSpec>(const std::string &)>
        &describe);

} // namespace kiln::tools
