// TensorFlow's notation for the parts of an op's declaration. Text that is not
// in it gives InvalidArgument.

#pragma once

#include "lib/Model/Graph/Node.h"

namespace kiln::model {

/// Such as "T: {float, double} = DT_FLOAT" or "sizes: list(int) >= 1".
proto::OpDef::AttrDef parseAttrSpec(llvm::StringRef spec);

/// Such as "x: float", "x: T" or "values: N * T". It refers to the attributes
/// of `op`, and those that count its tensors get a minimum of one, if they have
/// none.
proto::OpDef::ArgDef parseArgSpec(llvm::StringRef spec, proto::OpDef &op);

/// `text` is what follows "=" in a spec, and `type` is such as "list(int)".
proto::AttrValue parseAttrValue(llvm::StringRef type, llvm::StringRef text);

/// Such as "list(int)", and the reverse.
llvm::StringRef typeNameOf(tf::AttrDef::Kind kind);
std::optional<tf::AttrDef::Kind> attrKindNamed(llvm::StringRef type);

/// Absent if the list is empty.
std::optional<tf::AttrDef::Kind>
kindOf(const proto::AttrValue::ListValue &list);
/// The number of items in a list.
int lengthOf(const proto::AttrValue::ListValue &list);

/// Throws InvalidArgument unless `attr` may have `value`.
void checkAttrValue(const proto::OpDef::AttrDef &attr,
                    const proto::AttrValue &value);

} // namespace kiln::model
