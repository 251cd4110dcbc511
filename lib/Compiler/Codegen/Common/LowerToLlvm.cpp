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

FrozenRewritePatternSet expansions(MLIRContext *context, bool approximates) {
  RewritePatternSet patterns(context);
  if (approximates)
    populatePolynomials(patterns);
  populateMathToLibmConversionPatterns(patterns);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateExpandBFloat16Patterns(patterns);
  return patterns;
}

FrozenRewritePatternSet conversions(const LLVMTypeConverter &converter) {
  RewritePatternSet patterns(&converter.getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  return patterns;
}

/// Leaves only the arithmetic that has instructions. The rest becomes
/// polynomials where those are accurate, and otherwise calls to the C library.
LogicalResult expandArithmetic(ModuleOp module,
                               const FrozenRewritePatternSet &patterns) {
  MLIRContext *context = module.getContext();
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
  return applyPartialConversion(module, target, patterns);
}

LogicalResult convertToLlvm(ModuleOp module,
                            const FrozenRewritePatternSet &patterns) {
  MLIRContext *context = module.getContext();
  LLVMConversionTarget target(*context);
  target.addLegalOp<ModuleOp>();
  target.addLegalDialect("nvvm");
  ConversionConfig config;
  config.allowPatternRollback = false;
  return applyFullConversion(module, target, patterns, config);
}

struct LowerToLlvmPass : impl::LowerToLlvmPassBase<LowerToLlvmPass> {
  using Base::Base;

  /// Making the patterns takes longer than applying them to a small kernel.
  LogicalResult initialize(MLIRContext *context) override {
    converter = std::make_shared<LLVMTypeConverter>(context);
    expanding = expansions(context, approximates);
    converting = conversions(*converter);
    return success();
  }

  void runOnOperation() override {
    if (failed(expandArithmetic(getOperation(), expanding)) ||
        failed(convertToLlvm(getOperation(), converting)))
      signalPassFailure();
  }

  std::shared_ptr<LLVMTypeConverter> converter;
  FrozenRewritePatternSet expanding, converting;
};

} // namespace
} // namespace kiln::codegen
