// Reads one node. Errors give only the cause, for the caller to locate.

#pragma once

#include "dialects/tf/OpDef.h"
#include "kiln/Error.h"
#include "lib/Model/Formats/proto/graph.pb.h"

#include "llvm/ADT/SmallVector.h"

namespace kiln::model {

using DataTypes = llvm::SmallVector<proto::DataType, 1>;

/// "node 'dense/MatMul' (MatMul)".
std::string describe(const proto::NodeDef &node);

/// Calls `action`, and names `node` in any error that it throws.
template <typename Action>
auto atNode(const proto::NodeDef &node, Action action) {
  try {
    return action();
  } catch (const Error &error) {
    if (tf::isUnnamed(node.name()))
      throw;
    throw Error(error.code(), describe(node) + ": " + error.what());
  }
}

/// The attribute `name`, or null. Throws if it is of another kind.
const proto::AttrValue *findAttr(const proto::NodeDef &node,
                                 llvm::StringRef name,
                                 proto::AttrValue::ValueCase kind);

/// The field that holds an attribute of this kind.
proto::AttrValue::ValueCase storageOf(tf::AttrDef::Kind kind);

/// The type that declarations call `name`, or DT_INVALID.
proto::DataType dataTypeNamed(llvm::StringRef name);

/// The names of the functions in the attribute `attr`, which may be of any
/// kind.
llvm::SmallVector<llvm::StringRef> functionsIn(const proto::NodeDef &node,
                                               const tf::AttrDef &attr);

/// The type of the elements, for a reference type, and otherwise `type`.
proto::DataType withoutRef(proto::DataType type);

/// The dtype of each tensor that the inputs or outputs `args` stand for. It is
/// DT_INVALID where the node lacks the attribute and there is no default.
DataTypes dataTypesOf(const proto::NodeDef &node,
                      llvm::ArrayRef<tf::ArgDef> args);

/// The dtype of each of a function's inputs or outputs.
DataTypes dataTypesOf(
    const google::protobuf::RepeatedPtrField<proto::OpDef::ArgDef> &args);

/// The name under which a session keeps the variable of a `VarHandleOp`.
std::string variableOf(const proto::NodeDef &handle);

} // namespace kiln::model
