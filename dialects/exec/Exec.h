#pragma once

#include "dialects/prim/Prim.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/SymbolTable.h"

namespace kiln::exec {
struct StatusResource : mlir::SideEffects::Resource::Base<StatusResource> {
  llvm::StringRef getName() final { return "status"; }
};
} // namespace kiln::exec

#include "dialects/exec/ExecDialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/exec/ExecTypes.h.inc"
#define GET_OP_CLASSES
#include "dialects/exec/ExecOps.h.inc"

namespace kiln::exec {

/// The function that computes a program's results, and the one that computes
/// the trailing arguments of that.
constexpr llvm::StringLiteral kMainFunction = "main";
constexpr llvm::StringLiteral kPrepareFunction = "prepare";

/// On a function: the number of symbols that its caller sets, which are the
/// first ones. Zero if absent.
constexpr llvm::StringLiteral kEntrySymbolsAttr = "exec.entry_symbols";

/// On a return, if data decides some results' ranks: the rank of each. Such a
/// result's type has sizes of one after its own.
constexpr llvm::StringLiteral kRanksAttr = "exec.ranks";

/// On a stage or a kernel: it runs on the GPU. On an op that gives memory, or
/// reads a variable: the result is there.
constexpr llvm::StringLiteral kGpuAttr = "exec.gpu";
/// On an op of the tf dialect, and on its stages: it must run on the CPU.
constexpr llvm::StringLiteral kCpuAttr = "exec.cpu";
/// On a module: one of its nodes has asked for the GPU.
constexpr llvm::StringLiteral kWantsGpuAttr = "exec.wants_gpu";
/// On a function: why none of it is to use the GPU.
constexpr llvm::StringLiteral kPassedOverAttr = "exec.passed_over";

inline bool isOnGpu(mlir::Operation *op) { return op->hasAttr(kGpuAttr); }
/// Marks `op` as being on the GPU, if `onGpu`, and returns it.
template <typename Op> Op place(Op op, bool onGpu) {
  if (onGpu)
    op->setAttr(kGpuAttr, mlir::UnitAttr::get(op->getContext()));
  return op;
}

/// Whether `op` is arithmetic on the conditions of branches, which upstream's
/// canonicaliser may leave in a host program.
inline bool isCondition(mlir::Operation *op) {
  return llvm::isa_and_nonnull<mlir::arith::ArithDialect>(op->getDialect()) &&
         op->getResult(0).getType().isInteger(1);
}

int64_t numEntrySymbols(mlir::func::FuncOp function);
/// The symbols that `op` sets, and perhaps some constants.
Dims symbolsSetBy(mlir::Operation *op);

/// The tensor whose memory holds `tensor` inside a kernel: itself, or the
/// start of its chain of scatters.
mlir::Value storageOf(mlir::Value tensor);

} // namespace kiln::exec
