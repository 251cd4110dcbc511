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

} // namespace kiln::transforms
