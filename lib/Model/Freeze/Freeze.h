#pragma once

#include "lib/Model/Freeze/Tables.h"

namespace kiln::freeze {

/// What becomes of an update that only a later run would see.
enum class Updates { Refuse, Drop };

struct FrozenGraph {
  proto::GraphDef graph;
  /// The name of each output. A signature's key becomes a node where it can.
  std::vector<std::string> outputs;
  int variableCount = 0;
  /// The variables that the model would have changed, run after run.
  std::vector<std::string> droppedUpdates;
  /// Whether it has `kTableInitializer`, which must run first.
  bool hasTables = false;
  /// The files that it still reads, by their absolute paths.
  std::vector<std::string> assets;
};

/// What `outputs` need of a model, with each variable as a constant of the same
/// name. Values come from `live`, if that is not null, rather than from the
/// checkpoint. Throws, naming the node, if the frozen graph would compute
/// something else, as when the outputs both read and update a variable.
FrozenGraph freeze(const model::GraphModel &model,
                   llvm::ArrayRef<std::string> outputs,
                   runtime::ResourceManager *live = nullptr,
                   Updates updates = Updates::Refuse);

} // namespace kiln::freeze
