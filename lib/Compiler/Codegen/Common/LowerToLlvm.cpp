#include "lib/Compiler/Codegen/Common/Polynomials.h"
#include "lib/Compiler/Codegen/Passes.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;

namespace kiln::codegen {

#define GEN_PASS_DEF_LOWERTOLLVMPASS
#include "lib/Compiler/Codegen/Passes.h.inc"

namespace {

/// Leaves only the arithmetic that has instructions. The rest becomes
/// polynomials where those are accurate, and otherwise calls to the C library.
LogicalResult expandArithmetic(ModuleOp module, bool approximates) {
  MLIRContext *context = module.getContext();
  RewritePatternSet patterns(context);
  if (approximates)
    populatePolynomials(patterns);
  populateMathToLibmConversionPatterns(patterns);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateExpandBFloat16Patterns(patterns);

  ConversionTarget target(*context);
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  target.addIllegalDialect<math::MathDialect>();
  target.addLegalOp<math::AbsFOp, math::CeilOp, math::CopySignOp, math::CtPopOp,
                    math::FloorOp, math::FmaOp, math::RoundEvenOp, math::SqrtOp,
                    math::TruncOp>();
  target.addIllegalOp<arith::FloorDivSIOp, arith::CeilDivSIOp,
                      arith::CeilDivUIOp>();
  target.addDynamicallyLegalOp<arith::ExtFOp, arith::TruncFOp>(
      [](Operation *op) {
        return !getElementTypeOrSelf(op->getOperand(0)).isBF16() &&
               !getElementTypeOrSelf(op->getResult(0)).isBF16();
      });
  return applyPartialConversion(module, target, std::move(patterns));
}

LogicalResult convertToLlvm(ModuleOp module) {
  MLIRContext *context = module.getContext();
  LLVMTypeConverter converter(context);
  RewritePatternSet patterns(context);
  populateSCFToControlFlowConversionPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  LLVMConversionTarget target(*context);
  target.addLegalOp<ModuleOp>();
  target.addLegalDialect("nvvm");
  ConversionConfig config;
  config.allowPatternRollback = false;
  return applyFullConversion(module, target, std::move(patterns), config);
}

struct LowerToLlvmPass : impl::LowerToLlvmPassBase<LowerToLlvmPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(expandArithmetic(getOperation(), approximates)) ||
        failed(convertToLlvm(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace kiln::codegen
