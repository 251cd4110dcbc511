#pragma once

#include "lib/Model/GraphModel.h"

namespace kiln::freeze {

/// The node of a frozen graph that fills its tables, as in TensorFlow.
constexpr const char *kTableInitializer = "init_all_tables";

/// The nodes that the model names as the initialisers of its tables.
llvm::SmallVector<model::Port>
declaredTableInitializers(const model::GraphModel &model);

/// The nodes that fill the tables which `outputs` use. Throws if a table gets
/// entries in a way that a frozen graph would lose.
llvm::SmallVector<model::Port>
findTableInitializers(const model::GraphModel &model,
                      llvm::ArrayRef<model::Port> outputs);

} // namespace kiln::freeze
