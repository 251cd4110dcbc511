#include "lib/Compiler/Codegen/Gpu/Retarget.h"

#include "kiln/Error.h"
#include "lib/Compiler/Codegen/Gpu/Costs.h"
#include "lib/Compiler/Codegen/Gpu/Ptx.h"
#include "runtime/Gpu/Cuda.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Scalar/ScalarizeMaskedMemIntrin.h"

#include <bit>

using namespace llvm;

namespace kiln::sim {
namespace {

/// Calls a function that the simulator defines in its Block.cpp.
CallInst *callSimulator(IRBuilder<> &builder, StringRef name, Type *result,
                        ArrayRef<Value *> arguments) {
  auto types = map_to_vector(arguments, std::mem_fn(&Value::getType));
  Module &module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(
      module.getOrInsertFunction(("sim." + name).str(),
                                 FunctionType::get(result, types, false)),
      arguments);
}

/// Makes the address of each shared array its offset. Returns the bytes of all.
int64_t layOutSharedMemory(Module &module) {
  uint64_t bytes = 0;
  for (GlobalVariable &array : make_early_inc_range(module.globals())) {
    if (array.getAddressSpace() != kSharedMemory)
      continue;
    bytes = alignTo(bytes, array.getAlign().valueOrOne());
    array.replaceAllUsesWith(ConstantExpr::getIntToPtr(
        ConstantInt::get(Type::getInt64Ty(module.getContext()), bytes),
        array.getType()));
    bytes += module.getDataLayout().getTypeAllocSize(array.getValueType());
    array.eraseFromParent();
  }
  return static_cast<int64_t>(bytes);
}

/// Merging accesses may leave masked ones, whose gaps are not to be checked.
void unmask(Function &kernel) {
  FunctionAnalysisManager analyses;
  PassBuilder().registerFunctionAnalyses(analyses);
  ScalarizeMaskedMemIntrinPass().run(kernel, analyses);
}

/// Tells the simulator what each stretch of the kernel costs.
void addCosts(Function &kernel) {
  for (auto [last, stretch] : stretchesOf(kernel)) {
    IRBuilder<> builder(last);
    using Words = std::array<uint32_t, sizeof(Stretch) / sizeof(uint32_t)>;
    Constant *words = ConstantDataArray::get(
        kernel.getContext(), ArrayRef<uint32_t>(std::bit_cast<Words>(stretch)));
    auto *global = cast<GlobalVariable>(kernel.getParent()->getOrInsertGlobal(
        ("stretch" + Twine(kernel.getParent()->global_size())).str(),
        words->getType()));
    global->setInitializer(words);
    global->setLinkage(GlobalValue::PrivateLinkage);
    callSimulator(builder, "spend", builder.getVoidTy(), {global});
  }
}

/// Replaces what only a GPU can do in one kernel.
class Redirector {
public:
  Redirector(Function &kernel, Needs &needs)
      : builder(&kernel.getEntryBlock().front()), needs(needs),
        fragments(builder.CreateAlloca(
            builder.getInt32Ty(),
            builder.getInt32(sizeof(Fragments) / sizeof(uint32_t)))) {}

  void redirect(Instruction &each) {
    builder.SetInsertPoint(&each);
    if (auto *load = dyn_cast<LoadInst>(&each)) {
      redirectAccess(*load, load->getType());
    } else if (auto *store = dyn_cast<StoreInst>(&each)) {
      redirectAccess(*store, store->getValueOperand()->getType());
    } else if (auto *update = dyn_cast<AtomicRMWInst>(&each)) {
      update->setSyncScopeID(SyncScope::System);
      redirectAccess(*update, update->getType());
    } else if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(&each)) {
      exchange->setSyncScopeID(SyncScope::System);
      redirectAccess(*exchange, exchange->getNewValOperand()->getType());
    } else if (auto *call = dyn_cast<IntrinsicInst>(&each)) {
      if (std::optional<Value *> result = replacementOf(*call)) {
        if (!call->use_empty())
          call->replaceAllUsesWith(*result);
        call->eraseFromParent();
      }
    }
  }

private:
  Value *newSite() { return builder.getInt64(sites++); }
  Value *numberOf(Value *address) {
    return builder.CreatePtrToInt(address, builder.getInt64Ty());
  }

  template <typename Access> void redirectAccess(Access &access, Type *type) {
    Value *address = access.getPointerOperand();
    bool isShared =
        address->getType()->getPointerAddressSpace() == kSharedMemory;
    if (!isShared && !isInBuffer(address))
      return;
    access.setOperand(
        Access::getPointerOperandIndex(),
        callSimulator(
            builder,
            !isShared                   ? "accessGlobal"
            : access.mayWriteToMemory() ? "writeShared"
                                        : "readShared",
            builder.getPtrTy(),
            {newSite(), numberOf(address),
             builder.getInt64(access.getDataLayout().getTypeStoreSize(type)),
             builder.getInt64(access.getAlign().value())}));
    access.dropUnknownNonDebugMetadata();
  }

  Value *wordAt(size_t field, size_t number) {
    return builder.CreateConstGEP1_64(builder.getInt32Ty(), fragments,
                                      field / sizeof(uint32_t) + number);
  }

  /// Calls the simulator on `fragments`, and gathers the results from a field.
  Value *exchange(IntrinsicInst &call, StringRef name,
                  SmallVector<Value *> arguments, size_t field) {
    needs.synchronizes = 1;
    arguments.push_back(fragments);
    callSimulator(builder, name, builder.getVoidTy(), arguments);
    Value *results = PoisonValue::get(call.getType());
    for (auto [i, type] : enumerate(call.getType()->subtypes()))
      results = builder.CreateInsertValue(
          results, builder.CreateAlignedLoad(type, wordAt(field, i), Align(4)),
          i);
    return results;
  }

  Value *loadMatrices(IntrinsicInst &call, bool transposes) {
    return exchange(call, "loadMatrices",
                    {newSite(), numberOf(call.getArgOperand(0)),
                     builder.getInt64(transposes)},
                    offsetof(Fragments, a));
  }

  Value *multiply(IntrinsicInst &call, MatrixForm form) {
    size_t blocks = form == MatrixForm::ShortFloat16 ? 1 : 2, next = 0;
    for (auto [field, count] : {std::pair(offsetof(Fragments, a), 2 * blocks),
                                {offsetof(Fragments, b), blocks},
                                {offsetof(Fragments, sums), 4}})
      for (size_t i = 0; i < count; ++i)
        builder.CreateAlignedStore(call.getArgOperand(next++), wordAt(field, i),
                                   Align(4));
    return exchange(call, "multiplyMatrices",
                    {builder.getInt64(static_cast<int64_t>(form))},
                    offsetof(Fragments, sums));
  }

  /// Absent if the host can run `call` as it is.
  std::optional<Value *> replacementOf(IntrinsicInst &call) {
    auto simulate = [&](StringRef name, ArrayRef<Value *> arguments = {}) {
      return callSimulator(builder, name, call.getType(), arguments);
    };
    auto operand = [&](unsigned i) { return call.getArgOperand(i); };
    switch (call.getIntrinsicID()) {
    case Intrinsic::nvvm_read_ptx_sreg_tid_x:
      return simulate("threadNumber");
    case Intrinsic::nvvm_read_ptx_sreg_ctaid_x:
      return simulate("blockNumber");
    case Intrinsic::nvvm_barrier_cta_sync_aligned_all:
      needs.synchronizes = 1;
      return simulate("barrier", {newSite()});
    case Intrinsic::nvvm_shfl_sync_bfly_i32:
      needs.synchronizes = 1;
      return simulate("shuffleXor", {operand(1), operand(2)});
    case Intrinsic::nvvm_cp_async_cg_shared_global_16_s:
      return simulate("startCopy", {newSite(), numberOf(operand(0)),
                                    numberOf(operand(1)), operand(2)});
    case Intrinsic::nvvm_cp_async_commit_group:
      return simulate("commitCopies");
    case Intrinsic::nvvm_cp_async_wait_group:
      if (!cast<ConstantInt>(operand(0))->isZero())
        break;
      return simulate("awaitCopies");
    case Intrinsic::nvvm_ldmatrix_sync_aligned_m8n8_x4_b16:
      return loadMatrices(call, /*transposes=*/false);
    case Intrinsic::nvvm_ldmatrix_sync_aligned_m8n8_x4_trans_b16:
      return loadMatrices(call, /*transposes=*/true);
    case Intrinsic::nvvm_mma_m16n8k8_row_col_tf32:
      return multiply(call, MatrixForm::Tf32);
    case Intrinsic::nvvm_mma_m16n8k16_row_col_f32_f32:
      return multiply(call, MatrixForm::Float16);
    case Intrinsic::nvvm_mma_m16n8k16_row_col_bf16:
      return multiply(call, MatrixForm::BFloat16);
    case Intrinsic::nvvm_mma_m16n8k8_row_col_f32_f32:
      return multiply(call, MatrixForm::ShortFloat16);
    // One block runs at a time, so each sees all that the others have written.
    case Intrinsic::nvvm_membar_gl:
    case Intrinsic::assume:
    case Intrinsic::lifetime_start:
    case Intrinsic::lifetime_end:
      return nullptr;
    default:
      break;
    }
    if (StringRef name = call.getCalledFunction()->getName();
        name.starts_with("llvm.nvvm") || call.mayReadOrWriteMemory())
      throw Error(Code::Unimplemented, "the simulator lacks " + name.str());
    return std::nullopt;
  }

  IRBuilder<> builder;
  Needs &needs;
  /// A `Fragments` on the thread's stack.
  Value *fragments;
  int64_t sites = 0;
};

/// Adds the symbols that the driver looks for.
void addEntry(Function &kernel, const Needs &needs) {
  Module &module = *kernel.getParent();
  IRBuilder<> builder(module.getContext());
  Function *entry = Function::Create(
      FunctionType::get(builder.getVoidTy(), builder.getPtrTy(), false),
      Function::ExternalLinkage, kernel.getName() + kEntrySuffix, module);
  builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", entry));
  SmallVector<Value *> arguments;
  for (Argument &parameter : kernel.args()) {
    Value *slot = builder.CreateConstGEP1_64(
        builder.getInt64Ty(), entry->getArg(0), parameter.getArgNo());
    arguments.push_back(builder.CreateLoad(parameter.getType(), slot));
  }
  builder.CreateCall(&kernel, arguments);
  builder.CreateRetVoid();

  Constant *words = ConstantDataArray::get(
      module.getContext(),
      ArrayRef<int64_t>{needs.sharedBytes, needs.maxThreads,
                        needs.parameterBytes, needs.synchronizes,
                        needs.registers});
  module
      .getOrInsertGlobal((kernel.getName() + kNeedsSuffix).str(),
                         words->getType())
      ->setInitializer(words);
}

} // namespace

void retarget(Module &module) {
  int64_t sharedBytes = layOutSharedMemory(module);
  for (Function *function : to_vector(make_pointer_range(module))) {
    if (StringRef name = function->getName();
        name.consume_front(codegen::gpu::kLibdevicePrefix))
      function->setName(name.str());
    if (function->getCallingConv() != CallingConv::PTX_Kernel)
      continue;
    Needs needs{sharedBytes, runtime::cuda::kMaxThreads,
                static_cast<int64_t>(function->arg_size() * sizeof(int64_t))};
    function->getFnAttribute("nvvm.maxntid")
        .getValueAsString()
        .getAsInteger(10, needs.maxThreads);
    // Its pointers are now only numbers, of which nothing is promised.
    function->setAttributes({});
    function->setCallingConv(CallingConv::C);
    function->setLinkage(Function::InternalLinkage);
    needs.registers = guessRegisters(*function);
    unmask(*function);
    addCosts(*function);
    Redirector redirector(*function, needs);
    for (Instruction &each : make_early_inc_range(instructions(*function)))
      redirector.redirect(each);
    addEntry(*function, needs);
  }
}

std::string imageOf(StringRef object) {
  size_t size = object.size();
  return std::string(reinterpret_cast<const char *>(&size), sizeof(size)) +
         object.str();
}

} // namespace kiln::sim
