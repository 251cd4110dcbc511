#pragma once

#include "lib/Api/Aot/Options.h"

namespace kiln::aot {

/// Compiles a model into `options.folder`. Returns notes for the user. Throws
/// `Error`, and then leaves the folder as it was.
std::vector<std::string> build(const Options &options);

} // namespace kiln::aot
