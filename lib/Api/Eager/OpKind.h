#pragma once

#include "lib/Api/Eager/Cache.h"
#include "lib/Api/Graph/OperationImpl.h"
#include "lib/Model/Graph/Writer.h"

namespace kiln::eager {

/// How an eager session carries out an op. All but the first only hand tensors
/// from one owner to another, and so need no code.
enum class Role : char {
  Compiled,
  Const,
  Identity,
  CreateResource,
  ReadVariable,
  AssignVariable,
  ApplyGradient,
  TakeGradient,
};

using model::Effect;

/// What ops have in common if they differ only in their inputs' shapes and
/// values. All constants of one dtype are of one kind.
struct OpKind {
  /// `node` has all its attributes, and no name or inputs.
  explicit OpKind(proto::NodeDef node);

  const std::string &type() const { return node.op(); }
  bool yields(proto::DataType type) const {
    return llvm::is_contained(results.types, type);
  }
  bool is(tf::Fact fact) const { return tf::is(type(), fact); }

  proto::NodeDef node;
  graph::Results results;
  /// No two kinds ever have the same.
  uint64_t id;
  Role role;
  Effect effect;
  /// False if it is about strings, tables or accumulators.
  bool canUseGpu = true;
  /// As the builder was given them.
  std::map<std::string, AttrValue> attrs;
  /// The number of tensors in each declared input.
  llvm::SmallVector<int, 4> inputCounts;
};

/// Throws InvalidArgument if ops of `type` have a meaning only in a graph.
void refuseGraphOp(llvm::StringRef type);

/// Checks each kind of op once. Thread-safe.
class OpKinds {
public:
  /// Throws if `spec` contradicts the op's declaration.
  std::shared_ptr<const OpKind> of(const OperationSpec &spec);
  std::shared_ptr<const OpKind> ofConstant(DType dtype);

private:
  static std::shared_ptr<const OpKind> create(const OperationSpec &spec);

  Cache<const OpKind> known{4096};
};

} // namespace kiln::eager
