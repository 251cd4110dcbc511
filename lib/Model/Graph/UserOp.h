#pragma once

#include "kiln/AttrValue.h"
#include "lib/Model/Graph/Node.h"

#include <functional>

namespace kiln {
class Output;
namespace gradients {
struct Backward;
} // namespace gradients
} // namespace kiln

namespace kiln::model {

/// All that the layers need of an op that a user has registered. A built-in op
/// has these parts in a table of each layer, so that a program links only what
/// it uses.
struct UserOp : tf::OpDef {
  using Kernel = std::function<std::vector<Tensor>(std::span<const Tensor>)>;

  /// The op and the attributes of `node`, with the defaults of those that it
  /// lacks. Throws InvalidArgument if they contradict the schema.
  proto::NodeDef complete(const proto::NodeDef &node) const;

  proto::OpDef schema;
  /// These two take a node that is complete. The first may be null.
  std::function<std::vector<PartialShape>(const proto::NodeDef &,
                                          std::span<const PartialShape>)>
      inferShapes;
  std::function<Kernel(const proto::NodeDef &)> makeKernel;
  /// Null, or a `gradients::Rule`.
  std::function<std::vector<std::optional<Output>>(const gradients::Backward &)>
      gradient;
};

/// Chooses among an op's kernels. A complete node keeps it.
constexpr const char *kKernelLabelAttr = "_kernel";

/// Reads the specs of OpSpecs.h.
proto::OpDef parseSchema(const std::string &name,
                         llvm::ArrayRef<std::string> inputs,
                         llvm::ArrayRef<std::string> outputs,
                         llvm::ArrayRef<std::string> attrs);

/// Adds `op` to the registry of ops, with a `tf::OpDef` made from its schema.
void addUserOp(UserOp op);

/// Null unless a user has registered `name`.
inline const UserOp *findUserOp(llvm::StringRef name) {
  const tf::OpDef *def = tf::findOpDef(name);
  return def && def->isUsers ? static_cast<const UserOp *>(def) : nullptr;
}

/// The host call that runs a user's kernel. It has the attributes of `tf.User`,
/// and "name" and "path", which tell nodes apart.
constexpr const char *kUserCallee = "User";

/// The attributes of a complete node, as the IR has them.
std::string printUserNode(proto::NodeDef node);
/// The reverse. Throws unless `type` is registered, and they are valid for it.
proto::NodeDef parseUserNode(const std::string &type, const std::string &text);

/// Calls a user's code, whose exceptions all become `Error`s.
template <typename Action> auto callUser(Action action) {
  try {
    return action();
  } catch (const Error &) {
    throw;
  } catch (const std::exception &error) {
    throw Error(Code::Unknown, error.what());
  } catch (...) {
    throw Error(Code::Unknown, "it threw something that is no std::exception");
  }
}

} // namespace kiln::model
