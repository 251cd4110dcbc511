#pragma once

#include "kiln/ExecutionEnvironment.h"
#include "lib/Model/Graph/Node.h"

namespace kiln::graph {

/// Gives `node` the attributes of `spec`, and those that its inputs imply,
/// after checking both against the op's declaration. Errors give the cause.
void setAttributes(proto::NodeDef &node, const OperationSpec &spec);

/// Only the second of those. `inputs` has the types of each declared input.
void setImpliedAttributes(proto::NodeDef &node, const tf::OpDef &def,
                          llvm::ArrayRef<model::DataTypes> inputs);

/// The attributes of `node` that a builder can take, but for those that start
/// with an underscore.
std::map<std::string, AttrValue> attributesOf(const proto::NodeDef &node);

} // namespace kiln::graph
