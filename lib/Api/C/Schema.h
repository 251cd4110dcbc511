// Ops' declarations in TensorFlow's own form, the OpDef.

#pragma once

#include "lib/Model/Graph/Node.h"
#include "tensorflow/c/tf_attrtype.h"

namespace kiln::c {

using Args = google::protobuf::RepeatedPtrField<proto::OpDef::ArgDef>;

/// Null unless the op is built in or registered. It lasts as long as the
/// process.
const proto::OpDef *findSchema(llvm::StringRef op);
/// Whether `op`, which has no schema, is one of TensorFlow's.
bool isLacking(llvm::StringRef op);
/// The error for an op that has no schema: Unimplemented if it is lacking, and
/// otherwise `code`.
Error unknownOp(const std::string &op, Code code = Code::NotFound);

/// Null if there is none.
const proto::OpDef::AttrDef *findDeclared(const proto::OpDef &schema,
                                          llvm::StringRef attr);

/// That of `node` or else the default. Null if there is neither.
const proto::AttrValue *findValue(const proto::OpDef *schema,
                                  const proto::NodeDef &node,
                                  const std::string &attr);
void addDefaults(const proto::OpDef *schema, proto::NodeDef &node);
/// Only those that decide the types of its tensors.
void addTypeDefaults(const proto::OpDef &schema, proto::NodeDef &node);

/// Throws InvalidArgument if `node` has a declared attribute with a wrong
/// value.
void checkValues(const proto::OpDef &schema, const proto::NodeDef &node);

/// The type of each tensor of an input or an output. Throws if `node` lacks an
/// attribute.
model::DataTypes typesOf(const proto::OpDef &schema, const proto::NodeDef &node,
                         const proto::OpDef::ArgDef &arg);
model::DataTypes typesOf(const proto::OpDef &schema, const proto::NodeDef &node,
                         const Args &args);

/// The positions, among all the tensors of `args`, at which that named `name`
/// begins and ends.
std::pair<int, int> rangeOf(const proto::OpDef &schema,
                            const proto::NodeDef &node, const Args &args,
                            llvm::StringRef name);

inline bool isList(const proto::OpDef::ArgDef &arg) {
  return !arg.number_attr().empty() || !arg.type_list_attr().empty();
}

/// The kind of an attribute, or of its items.
TF_AttrType toC(tf::AttrDef::Kind kind);

} // namespace kiln::c
