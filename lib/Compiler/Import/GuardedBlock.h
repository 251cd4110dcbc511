// TensorFlow 1 has no branches, only tensors that are dead unless some
// predicates hold. Each run of ops with the same predicates becomes an
// `IfRegion`, whose other branch yields a `FakeParam` for each of their values.
// That needs no nesting, so it covers any pattern of `Switch` and `Merge`.

#pragma once

#include "dialects/tf/ControlFlowOps.h"

#include "llvm/ADT/SetVector.h"

#include <map>

namespace kiln::import {

/// What must all hold for a tensor to be live, in ascending order. Literal `2N`
/// says that predicate N is false, and `2N + 1` that it is true.
using Guard = std::vector<int>;

Guard conjoin(const Guard &a, const Guard &b);

struct Guarded {
  mlir::Value value;
  Guard guard;
};

/// Fills the block that a builder is at the end of.
class GuardedBlock {
public:
  explicit GuardedBlock(mlir::OpBuilder &builder)
      : builder(builder), block(builder.getInsertionBlock()) {}

  /// That `predicate` has the given value.
  Guard when(mlir::Value predicate, bool value);

  /// Moves the builder to where an op runs only under `guard`.
  void enter(const Guard &guard, mlir::Location location);
  /// Makes all later ops follow all earlier ones.
  void close();

  /// The first of `inputs` that is live, and its position.
  std::pair<Guarded, mlir::Value> merge(llvm::ArrayRef<Guarded> inputs,
                                        mlir::Location location);
  /// A boolean that says whether `guard` holds.
  mlir::Value condition(const Guard &guard, mlir::Location location);

  /// Gives the branches their results. Every op must have been made, the
  /// block's terminator too.
  void finish();

private:
  mlir::Value boolean(bool value, mlir::Location location);
  mlir::ValueRange choose(mlir::Value condition, mlir::ValueRange yes,
                          mlir::ValueRange no);
  Guard eitherOf(llvm::ArrayRef<Guarded> inputs, mlir::Location location);
  void exportValues(tf::IfRegionOp branch);

  mlir::OpBuilder &builder;
  mlir::Block *block;
  llvm::SetVector<mlir::Value> predicates;
  std::map<Guard, mlir::Value> conditions;
  llvm::SmallVector<tf::IfRegionOp> branches;
  /// If not empty, the last op is the last of `branches`, and has this guard.
  Guard open;
};

} // namespace kiln::import
