// Buffers share whole slots of the arena, rather than byte ranges at fixed
// offsets, so the layout holds for any value of the entry symbols.

#include "lib/Compiler/Passes/Exec/Buffers.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;

namespace kiln::transforms {
namespace {

class ArenaPlanner {
public:
  ArenaPlanner(int64_t numEntrySymbols, bool onGpu)
      : numEntrySymbols(numEntrySymbols), onGpu(onGpu) {}

  void visit(Block &block) {
    for (Operation &op : block) {
      if (auto alloc = dyn_cast<exec::AllocOp>(op);
          alloc && exec::isOnGpu(alloc) == onGpu && fitsArena(alloc)) {
        size_t slot = take(alloc);
        assigned.emplace_back(alloc, slot);
        Operation *last = lastUseOf(alloc);
        freedAfter[last ? last : &op].push_back(slot);
      }
      for (Region &region : op.getRegions())
        for (Block &nested : region)
          visit(nested);
      llvm::append_range(free, freedAfter.lookup(&op));
    }
  }

  Dims sizes;
  SmallVector<std::pair<exec::AllocOp, size_t>> assigned;

private:
  bool fitsArena(exec::AllocOp alloc) const {
    // The arena is allocated whether or not a branch or a loop is entered, so a
    // buffer inside one gets a slot only if it is known to be small.
    const Dim &bytes = alloc.getBytes().front();
    if (!isa<func::FuncOp>(alloc->getParentOp()) &&
        !isNonNegative(kMaxSpeculativeBytes - bytes))
      return false;
    return staysLocal(alloc) && !bytes.anyLeaf([&](const Atom &leaf) {
      return leaf.id >= numEntrySymbols;
    });
  }

  /// Takes a free slot for `alloc`, or makes one. The best last held the same
  /// size, so that each worker gets the part that is already in its cache. Next
  /// is the nearest in size, large enough if possible, and then the last freed.
  size_t take(exec::AllocOp alloc) {
    const Dim &bytes = alloc.getBytes().front();
    if (free.empty()) {
      sizes.push_back(bytes);
      lastHeld.push_back(bytes);
      return sizes.size() - 1;
    }
    auto misfit = [&, wanted = estimate(bytes, alloc)](size_t slot) {
      int64_t size = estimate(sizes[slot], alloc);
      return std::tuple(lastHeld[slot] != bytes, size < wanted,
                        std::abs(size - wanted));
    };
    auto best =
        std::ranges::min_element(free.rbegin(), free.rend(), {}, misfit);
    size_t slot = *best;
    free.erase(std::next(best).base());
    sizes[slot] = max(sizes[slot], bytes);
    lastHeld[slot] = bytes;
    return slot;
  }

  int64_t numEntrySymbols;
  bool onGpu;
  Dims lastHeld;
  SmallVector<size_t> free;
  DenseMap<Operation *, SmallVector<size_t, 2>> freedAfter;
};

void assignSlots(func::FuncOp function, bool onGpu) {
  ArenaPlanner planner(exec::numEntrySymbols(function), onGpu);
  planner.visit(function.front());
  if (planner.sizes.empty())
    return;
  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  auto arena = exec::ArenaOp::create(
      builder,
      SmallVector<Type>(planner.sizes.size(),
                        builder.getType<exec::SlotType>()),
      ArrayRef<Dim>(planner.sizes));
  exec::place(arena, onGpu);
  for (auto [alloc, slot] : planner.assigned) {
    alloc->getResult(0).replaceAllUsesWith(arena->getResult(slot));
    alloc.erase();
  }
}

} // namespace

void assignSlots(func::FuncOp function) {
  for (bool onGpu : {true, false})
    assignSlots(function, onGpu);
}

} // namespace kiln::transforms
