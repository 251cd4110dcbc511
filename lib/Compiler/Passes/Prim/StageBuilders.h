// Makes new maps and reductions, for passes that replace stages.

#pragma once

#include "dialects/prim/Prim.h"

namespace kiln::transforms {

inline prim::MapOp
buildMap(mlir::ImplicitLocOpBuilder &builder, const Dims &extents,
         mlir::Type type,
         llvm::function_ref<mlir::Value(const Dims &)> element) {
  mlir::OpBuilder::InsertionGuard guard(builder);
  auto map =
      prim::MapOp::create(builder, prim::tensorType(extents, type), extents);
  prim::enterBody(builder, map);
  prim::YieldOp::create(builder, element(map.getLoopIndices()));
  return map;
}

inline mlir::Value
buildReduce(mlir::ImplicitLocOpBuilder &builder,
            mlir::arith::AtomicRMWKind kind, const Dims &extents,
            mlir::Type type,
            llvm::function_ref<mlir::Value(const Dims &)> term) {
  mlir::OpBuilder::InsertionGuard guard(builder);
  auto reduce =
      prim::ReduceOp::create(builder, type, kind, llvm::ArrayRef(extents));
  prim::enterBody(builder, reduce);
  prim::YieldOp::create(builder, term(reduce.getLoopIndices()));
  return reduce;
}

/// A scatter that overwrites `tensor` in the rare runs where the scalar tensor
/// `flag` is true. `update` ends the body with a store.
inline prim::ScatterOp
buildRepair(mlir::ImplicitLocOpBuilder &builder, mlir::Value tensor,
            mlir::Value flag, const Dims &extents,
            llvm::function_ref<void(const Dims &)> update) {
  mlir::OpBuilder::InsertionGuard guard(builder);
  auto repair =
      prim::ScatterOp::create(builder, tensor, extents, /*ordered=*/false);
  prim::enterBody(builder, repair);
  prim::OnlyIfOp::create(builder, prim::LoadOp::create(builder, flag, Dims()));
  update(repair.getLoopIndices());
  return repair;
}

} // namespace kiln::transforms
