#include "lib/Compiler/Codegen/Gpu/Costs.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace kiln::sim {
namespace {

/// Cycles from an instruction to one that uses its result.
constexpr int32_t kArithmeticLatency = 4, kSharedLatency = 25,
                  kMatrixLatency = 18;

int32_t wordsOf(const Instruction &each) {
  Type *type = each.getType();
  if (!type->isSized() || type->isIntegerTy(1))
    return 0;
  if (type->isPointerTy() && type->getPointerAddressSpace() == kSharedMemory)
    return 1;
  return static_cast<int32_t>(
      divideCeil(each.getDataLayout().getTypeStoreSize(type), 4));
}

StringRef calleeOf(const Instruction &each) {
  const auto *call = dyn_cast<CallInst>(&each);
  return call ? call->getCalledFunction()->getName() : "";
}

/// How many of the device's instructions `each` becomes.
int32_t issueOf(const Instruction &each) {
  constexpr int32_t kDivision = 9, kIntegerDivision = 20, kFunction = 18;
  int32_t words = std::max(wordsOf(each), 1);
  switch (each.getOpcode()) {
  case Instruction::PHI:
  case Instruction::Alloca:
  case Instruction::Freeze:
  case Instruction::Trunc:
  case Instruction::ZExt:
  case Instruction::BitCast:
  case Instruction::ExtractElement:
  case Instruction::InsertElement:
  case Instruction::ShuffleVector:
  case Instruction::ExtractValue:
  case Instruction::InsertValue:
    return 0;
  case Instruction::Load:
    return 1;
  case Instruction::Br:
    return cast<BranchInst>(each).isConditional();
  case Instruction::GetElementPtr:
    return cast<GetElementPtrInst>(each).hasAllConstantIndices() ? 0 : words;
  case Instruction::FDiv:
    return kDivision * words * words;
  case Instruction::UDiv:
  case Instruction::URem:
  case Instruction::SDiv:
  case Instruction::SRem:
    return (isa<Constant>(each.getOperand(1)) ? 3 : kIntegerDivision) * words *
           words;
  case Instruction::Call:
    if (isAssumeLikeIntrinsic(&each))
      return 0;
    return isa<IntrinsicInst>(each) ? 1 : kFunction * words * words;
  default:
    return words;
  }
}

bool isGlobalLoad(const Instruction &each) {
  if (const auto *load = dyn_cast<LoadInst>(&each))
    return isInBuffer(load->getPointerOperand());
  return isa<AtomicRMWInst>(each) && !each.use_empty();
}

/// Not counting the wait for global memory.
int32_t latencyOf(const Instruction &each) {
  StringRef callee = calleeOf(each);
  if (callee.starts_with("llvm.nvvm.mma"))
    return kMatrixLatency;
  if (isa<LoadInst>(each) || callee.starts_with("llvm.nvvm.ldmatrix") ||
      callee.starts_with("llvm.nvvm.shfl"))
    return kSharedLatency;
  int32_t issue = issueOf(each);
  return issue ? kArithmeticLatency + 2 * (issue - 1) : 0;
}

bool endsStretch(const Instruction &each) {
  StringRef callee = calleeOf(each);
  return each.isTerminator() || callee.starts_with("llvm.nvvm.barrier") ||
         callee.starts_with("llvm.nvvm.cp.async.commit") ||
         callee.starts_with("llvm.nvvm.cp.async.wait");
}

/// The loads from global memory, and what only passes their results on.
DenseSet<const Value *> loadedValuesOf(Function &kernel) {
  DenseSet<const Value *> loaded;
  SmallVector<const Value *> pending;
  for (Instruction &each : instructions(kernel))
    if (isGlobalLoad(each))
      pending.push_back(&each);
  while (!pending.empty())
    if (const Value *value = pending.pop_back_val();
        loaded.insert(value).second)
      for (const User *user : value->users())
        if (!issueOf(*cast<Instruction>(user)))
          pending.push_back(user);
  return loaded;
}

} // namespace

bool isInBuffer(const Value *address) {
  return address->getType()->getPointerAddressSpace() != kSharedMemory &&
         !isa<AllocaInst, GlobalVariable>(getUnderlyingObject(address, 0));
}

std::vector<std::pair<Instruction *, Stretch>> stretchesOf(Function &kernel) {
  struct Path {
    int32_t cycles = 0, loads = 0;
  };
  DenseSet<const Value *> loaded = loadedValuesOf(kernel);
  std::vector<std::pair<Instruction *, Stretch>> stretches;
  // The longest way to each value of this stretch.
  DenseMap<const Value *, Path> paths;
  Stretch stretch{};
  int32_t deepest = 0;
  for (Instruction &each : instructions(kernel)) {
    if (isa<PHINode>(each))
      continue;
    int32_t issue = issueOf(each);
    Path path;
    for (const Value *operand : each.operands()) {
      Path before = paths.lookup(operand);
      path = {std::max(path.cycles, before.cycles),
              std::max(path.loads, before.loads)};
      stretch.awaitsLoad |= issue && !before.loads && loaded.contains(operand);
    }
    if (issue)
      stretch.stalls = std::max(stretch.stalls, path.loads);
    path.cycles += latencyOf(each);
    path.loads += isGlobalLoad(each);
    paths[&each] = path;
    deepest = std::max(deepest, path.loads);
    stretch.issue += issue;
    stretch.chain = std::max(stretch.chain, path.cycles);
    if (endsStretch(each)) {
      stretch.leavesLoad = std::exchange(deepest, 0) > stretch.stalls;
      stretches.emplace_back(&each, std::exchange(stretch, {}));
      paths.clear();
    }
  }
  return stretches;
}

int64_t guessRegisters(const Function &kernel) {
  constexpr int64_t kTemporaries = 24, kMost = 255;
  // The words that are live on entry to each block.
  DenseMap<const BasicBlock *, int64_t> live;
  for (const Instruction &each : instructions(kernel)) {
    SmallVector<const BasicBlock *> pending;
    for (const Use &use : each.uses()) {
      const auto *phi = dyn_cast<PHINode>(use.getUser());
      pending.push_back(phi ? phi->getIncomingBlock(use)
                            : cast<Instruction>(use.getUser())->getParent());
    }
    SmallPtrSet<const BasicBlock *, 8> seen{each.getParent()};
    while (!pending.empty())
      if (const BasicBlock *block = pending.pop_back_val();
          seen.insert(block).second) {
        live[block] += wordsOf(each);
        append_range(pending, predecessors(block));
      }
    if (isa<PHINode>(each))
      live[each.getParent()] += wordsOf(each);
  }
  int64_t most = 0;
  for (auto [block, words] : live)
    most = std::max(most, words);
  return std::min(most + kTemporaries, kMost);
}

} // namespace kiln::sim
