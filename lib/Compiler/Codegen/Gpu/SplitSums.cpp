#include "lib/Compiler/Codegen/Gpu/SplitSums.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace kiln::codegen::gpu {

SplitSums::SplitSums(const Dim &groups, const Dim &pieces, int64_t most)
    : groups(groups),
      splits(most == 1 ? 1
                       : max(min(min(pieces, most),
                                 floorDiv(kMaxSplitBlocks, groups)),
                             1)) {}

Value SplitSums::arrive(BlockEmitter &b, const Dim &group,
                        function_ref<void()> publish) const {
  ImplicitLocOpBuilder &builder = b.builder;
  TypedAttr yes = builder.getBoolAttr(true);
  if (splits == 1)
    return arith::ConstantOp::create(builder, yes);
  return b.e.choose(
      splits - 2,
      [&]() -> Value {
        Type word = builder.getI32Type();
        Value flag = b.share(word, 1);
        Value last =
            arith::TruncIOp::create(builder, word, b.e.emit(splits - 1));
        publish();
        NVVM::MembarOp::create(builder, NVVM::MemScopeKind::GPU);
        b.barrier();
        // The last block takes its counter back to zero. No other launch of the
        // kernel runs meanwhile, as a device has one stream.
        b.e.branch(-b.thread, [&] {
          Value counter =
              b.e.addressAt(b.keep(word, kMaxSplitBlocks / 2), word, group);
          b.write(flag, 0,
                  LLVM::AtomicRMWOp::create(
                      builder, LLVM::AtomicBinOp::uinc_wrap, counter, last,
                      LLVM::AtomicOrdering::monotonic, "device"));
        });
        b.barrier();
        NVVM::MembarOp::create(builder, NVVM::MemScopeKind::GPU);
        return arith::CmpIOp::create(builder, arith::CmpIPredicate::eq,
                                     b.read(flag, word, 0), last);
      },
      yes);
}

} // namespace kiln::codegen::gpu
