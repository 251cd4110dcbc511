#include "lib/Compiler/Codegen/Gpu/Retarget.h"

#include "kiln/Error.h"
#include "lib/Compiler/Codegen/Gpu/Ptx.h"
#include "runtime/Gpu/Cuda.h"
#include "runtime/Gpu/Simulated.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace kiln::sim {
namespace {

constexpr unsigned kSharedMemory = 3;

/// Calls a function that the simulator declares in its Block.h.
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

void redirectAccess(Instruction &access, unsigned operand, Type *type,
                    Align alignment) {
  Value *address = access.getOperand(operand);
  if (isa<AllocaInst>(getUnderlyingObject(address, 0)))
    return;
  IRBuilder<> builder(&access);
  bool isShared = address->getType()->getPointerAddressSpace() == kSharedMemory;
  access.setOperand(
      operand,
      callSimulator(
          builder, isShared ? "accessShared" : "accessGlobal",
          builder.getPtrTy(),
          {builder.CreatePtrToInt(address, builder.getInt64Ty()),
           builder.getInt64(access.getDataLayout().getTypeStoreSize(type)),
           builder.getInt64(isShared ? access.mayWriteToMemory()
                                     : alignment.value())}));
}

void redirectIntrinsic(IntrinsicInst &call, Needs &needs) {
  IRBuilder<> builder(&call);
  auto replace = [&](StringRef name, ArrayRef<Value *> arguments) {
    call.replaceAllUsesWith(
        callSimulator(builder, name, call.getType(), arguments));
    call.eraseFromParent();
  };
  switch (call.getIntrinsicID()) {
  case Intrinsic::nvvm_read_ptx_sreg_tid_x:
    return replace("threadNumber", {});
  case Intrinsic::nvvm_read_ptx_sreg_ctaid_x:
    return replace("blockNumber", {});
  case Intrinsic::nvvm_barrier_cta_sync_aligned_all:
    return replace("barrier", builder.getInt64(++needs.synchronizes));
  case Intrinsic::nvvm_shfl_sync_bfly_i32:
    ++needs.synchronizes;
    return replace("shuffleXor",
                   {call.getArgOperand(1), call.getArgOperand(2)});
  default:
    if (StringRef name = call.getCalledFunction()->getName();
        name.starts_with("llvm.nvvm") || call.mayReadOrWriteMemory())
      throw Error(Code::Unimplemented, "the simulator lacks " + name.str());
  }
}

void redirect(Instruction &each, Needs &needs) {
  if (auto *load = dyn_cast<LoadInst>(&each)) {
    redirectAccess(each, LoadInst::getPointerOperandIndex(), load->getType(),
                   load->getAlign());
  } else if (auto *store = dyn_cast<StoreInst>(&each)) {
    redirectAccess(each, StoreInst::getPointerOperandIndex(),
                   store->getValueOperand()->getType(), store->getAlign());
  } else if (auto *update = dyn_cast<AtomicRMWInst>(&each)) {
    update->setSyncScopeID(SyncScope::System);
    redirectAccess(each, AtomicRMWInst::getPointerOperandIndex(),
                   update->getType(), update->getAlign());
  } else if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(&each)) {
    exchange->setSyncScopeID(SyncScope::System);
    redirectAccess(each, AtomicCmpXchgInst::getPointerOperandIndex(),
                   exchange->getNewValOperand()->getType(),
                   exchange->getAlign());
  } else if (auto *call = dyn_cast<IntrinsicInst>(&each)) {
    redirectIntrinsic(*call, needs);
  }
}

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
        builder.getPtrTy(), entry->getArg(0), parameter.getArgNo());
    arguments.push_back(builder.CreateLoad(
        parameter.getType(), builder.CreateLoad(builder.getPtrTy(), slot)));
  }
  builder.CreateCall(&kernel, arguments);
  builder.CreateRetVoid();

  Constant *words = ConstantDataArray::get(
      module.getContext(),
      ArrayRef<int64_t>{needs.sharedBytes, needs.maxThreads,
                        needs.parameterBytes, needs.synchronizes});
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
    for (Instruction &each : make_early_inc_range(instructions(*function)))
      redirect(each, needs);
    addEntry(*function, needs);
  }
}

std::string imageOf(StringRef object) {
  size_t size = object.size();
  return std::string(reinterpret_cast<const char *>(&size), sizeof(size)) +
         object.str();
}

} // namespace kiln::sim
