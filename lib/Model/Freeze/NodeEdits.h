// Rewrites one node that takes a variable so that it takes a tensor instead.

#pragma once

#include "lib/Model/Formats/proto/graph.pb.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <optional>

namespace kiln::freeze {

using Nodes = google::protobuf::RepeatedPtrField<proto::NodeDef>;

/// Whether the op's outputs stand for the same variable as its first input.
bool forwardsVariable(const proto::NodeDef &node, bool isResource);

/// For an op that forwards or reads the variable in its first input. A node may
/// be added to `nodes`. Returns false if the op is not known to do either.
bool readTensorInstead(proto::NodeDef &node, proto::DataType type,
                       Nodes &nodes);

/// Leaves a node that writes nothing. With `keepsPlace`, it still waits for its
/// inputs, which decide its branch or loop in TensorFlow 1 control flow.
void dropWrite(proto::NodeDef &node, proto::DataType type, bool keepsPlace);

/// Sets element `index` of a list of dtypes, and forgets its shape.
void setListedType(proto::NodeDef &node, llvm::StringRef attribute, int index,
                   proto::DataType type);

/// Removes what TensorFlow noted about a node's old types and shapes.
void forgetInferences(proto::NodeDef &node);

/// How an op hands its inputs to functions.
struct CallForm {
  /// The first input that becomes an argument.
  int firstArgument = 0;
  llvm::StringRef inputTypes, outputTypes;
  bool isLoop = false;
};
std::optional<CallForm> callFormOf(llvm::StringRef op);

/// Every function that the attributes of `node` name. A loop's body is first.
llvm::SmallVector<proto::NameAttrList *>
functionAttributes(proto::NodeDef &node);

} // namespace kiln::freeze
