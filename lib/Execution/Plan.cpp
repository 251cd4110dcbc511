#include "lib/Execution/Plan.h"

#include "lib/Execution/CompileScope.h"
#include "runtime/Shapes.h"

#include "llvm/ADT/STLExtras.h"

namespace kiln::execution {
namespace {

/// Makes the sizes that differ from those in `earlier` unknown.
void generalize(Shape &shape, const Shape &earlier) {
  for (auto [size, before] : llvm::zip(shape, earlier))
    if (size != before)
      size = -1;
}

} // namespace

Plan::Match Plan::find(Arguments feeds) const {
  if (!begin)
    for (auto [spec, feed] : llvm::zip(task.request.feeds, feeds))
      runtime::checkFeed(spec, *feed);
  Match match;
  std::shared_lock lock(variantsMutex);
  for (const std::shared_ptr<Variant> &variant : kept)
    if (variant->admits(feeds, match.symbols) && variant->admitsState()) {
      match.variant = variant;
      break;
    }
  return match;
}

Plan::Shapes Plan::chooseShapes(Arguments feeds) const {
  Shapes shapes;
  for (auto [i, feed] : llvm::enumerate(feeds)) {
    Shape &shape = shapes.emplace_back(feed->shape());
    if (task.policy == ShapePolicy::Dynamic)
      std::ranges::fill(shape, -1);
    if (auto earlier = history.find({i, shape.size()});
        task.policy == ShapePolicy::Auto && earlier != history.end())
      generalize(shape, earlier->second);
  }
  return shapes;
}

Plan::Match Plan::compile(Arguments feeds, const runtime::RunContext &run) {
  CompileScope scope(run);
  std::unique_lock compiling(compileMutex, std::defer_lock);
  do
    runtime::StopScope::poll();
  while (!compiling.try_lock_until(std::chrono::system_clock::now() +
                                   std::chrono::milliseconds(10)));
  // Another thread may give a variable a new shape during the compilation.
  while (true) {
    if (Match found = find(feeds); found.variant)
      return found;
    if (Match added = addVariant(feeds); added.variant->admitsState())
      return added;
  }
}

Plan::Match Plan::addVariant(Arguments feeds) {
  Shapes shapes = chooseShapes(feeds);
  std::shared_ptr<Variant> variant = loader.load(task, begin, feeds, shapes);
  // A `PlanCache` sees only first pieces, so the others bound themselves.
  constexpr size_t kMaxAfterCut = 16;
  if (variant->cut)
    variant->rest =
        std::make_shared<Plan>(loader, task, kMaxAfterCut, *variant->cut);
  SymbolValues symbols;
  if (!variant->admits(feeds, symbols))
    throw Error(Code::Internal, "the compiler made an assumption that is false "
                                "for the inputs it was given");
  for (auto [i, shape] : llvm::enumerate(shapes))
    history[{i, shape.size()}] = shape;
  std::lock_guard lock(variantsMutex);
  if (kept.size() == capacity)
    kept.erase(kept.begin());
  return {kept.emplace_back(std::move(variant)), std::move(symbols)};
}

std::vector<Tensor> Plan::run(Arguments feeds,
                              const runtime::RunContext &context) {
  Match match = find(feeds);
  if (!match.variant)
    match = compile(feeds, context);
  return match.variant->run(feeds, match.symbols, context);
}

std::vector<std::shared_ptr<Variant>> Plan::variants() const {
  std::shared_lock lock(variantsMutex);
  return kept;
}

bool Plan::isEmpty() const {
  std::shared_lock lock(variantsMutex);
  return kept.empty();
}

void Plan::drop(const std::shared_ptr<Variant> &variant) {
  std::lock_guard lock(variantsMutex);
  std::erase(kept, variant);
}

} // namespace kiln::execution
