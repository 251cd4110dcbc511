#pragma once

#include "lib/Model/Model.h"

namespace kiln::session {

/// The model in MLIR source from the file `path`. Its inputs and outputs are
/// the arguments and results of `@main`, named by their `tf.name` or else as
/// "arg0" and "result0". It has no nodes to name as targets.
std::unique_ptr<model::Model> loadMlirModel(std::string path,
                                             std::string source);

} // namespace kiln::session
