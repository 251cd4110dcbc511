#pragma once

#include "kiln/ExecutionEnvironment.h"
#include "lib/Model/Formats/proto/graph.pb.h"

namespace kiln::graph {

/// Gives `node` the attributes of `spec`, and those that its inputs imply,
/// after checking both against the op's declaration. Errors give the cause.
void setAttributes(proto::NodeDef &node, const OperationSpec &spec);

/// The attributes of `node` that a builder can take, but for those that start
/// with an underscore.
std::map<std::string, AttrValue> attributesOf(const proto::NodeDef &node);

} // namespace kiln::graph
