#pragma once

#include "lib/Model/Graph/Graph.h"

namespace kiln::model {

/// Throws unless `node` has as many inputs as it takes.
void checkInputCount(const proto::NodeDef &node, size_t given,
                     const Library &library);

/// Throws if a new node contradicts its op's declaration. `inputs` are the
/// dtypes of its data inputs. Errors give only the cause.
void checkNode(const proto::NodeDef &node,
               llvm::ArrayRef<proto::DataType> inputs, const Library &library);

} // namespace kiln::model
