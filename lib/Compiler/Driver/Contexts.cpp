#include "lib/Compiler/Driver/Contexts.h"

#include "lib/Compiler/Pipeline/Driver.h"

#include <mutex>

using namespace mlir;

namespace kiln::compiler {
namespace {

constexpr size_t kMaxBurden = 2 << 20, kBurdenOfOp = 4 << 10;

struct Idle {
  std::mutex mutex;
  std::shared_ptr<MLIRContext> context;
  size_t burden = 0;
};

/// It is never destroyed, since MLIR's globals might go first.
Idle &idle = *new Idle;

size_t burdenOf(ElementsAttr value) {
  // A blob keeps its whole model alive.
  if (isa<DenseResourceElementsAttr>(value))
    return kMaxBurden;
  if (auto strings = dyn_cast<DenseStringElementsAttr>(value))
    return llvm::sum_of(
        llvm::map_range(strings.getRawStringData(), [](StringRef each) {
          return sizeof(each) + each.size();
        }));
  auto dense = dyn_cast<DenseElementsAttr>(value);
  return dense ? dense.getRawData().size() : 0;
}

} // namespace

BorrowedContext::BorrowedContext() {
  // The lock's holder may be a thread that a fork has left behind.
  if (std::unique_lock lock(idle.mutex, std::try_to_lock); lock) {
    context = std::move(idle.context);
    burden = std::exchange(idle.burden, 0);
  }
  if (!context)
    context = createContext();
}

BorrowedContext::~BorrowedContext() {
  // An import that has failed may have left anything in it.
  if (burden >= kMaxBurden || std::uncaught_exceptions())
    return;
  if (std::unique_lock lock(idle.mutex, std::try_to_lock); lock) {
    idle.context.swap(context);
    idle.burden = burden;
  }
}

void BorrowedContext::note(ModuleOp module) {
  // Parsing leaves in the context all that the file had.
  if (!isa<UnknownLoc>(module.getLoc()))
    burden += kMaxBurden;
  module.walk([&](Operation *op) {
    burden += kBurdenOfOp;
    if (auto value = op->getAttrOfType<ElementsAttr>("value"))
      burden += burdenOf(value);
  });
}

} // namespace kiln::compiler
