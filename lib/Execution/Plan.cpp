#include "lib/Execution/Plan.h"

#include "lib/Execution/CompileScope.h"
#include "runtime/Shapes.h"

namespace kiln::session {
namespace {

/// Makes the sizes that differ from those in `earlier` unknown.
void generalize(Shape &shape, const Shape &earlier) {
  for (auto [size, before] : llvm::zip(shape, earlier))
    if (size != before)
      size = -1;
}

} // namespace

bool Plan::serves(const Feeds &feeds, const std::vector<std::string> &fetches,
                  const std::vector<std::string> &targets) const {
  return fetches == request.fetches && targets == request.targets &&
         std::ranges::equal(feeds, request.feeds, {}, &Feeds::value_type::first,
                            &TensorSpec::name);
}

Plan::Match Plan::find(Arguments feeds) const {
  if (!begin)
    for (auto [spec, feed] : llvm::zip(request.feeds, feeds))
      runtime::checkFeed(spec, *feed);
  Match match;
  std::shared_lock lock(variantsMutex);
  for (const std::shared_ptr<Variant> &variant : kept)
    if (variant->guard.admits(feeds, match.symbols) &&
        variant->guard.admitsState()) {
      match.variant = variant;
      break;
    }
  return match;
}

Plan::Shapes Plan::chooseShapes(Arguments feeds) const {
  Shapes shapes;
  for (auto [i, feed] : llvm::enumerate(feeds)) {
    Shape &shape = shapes.emplace_back(feed->shape());
    if (policy == ShapePolicy::Dynamic)
      std::ranges::fill(shape, -1);
    if (auto earlier = history.find({i, shape.size()});
        policy == ShapePolicy::Auto && earlier != history.end())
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
    if (Match added = addVariant(feeds); added.variant->guard.admitsState())
      return added;
  }
}

Plan::Match Plan::addVariant(Arguments feeds) {
  Shapes shapes = chooseShapes(feeds);
  std::shared_ptr<Variant> variant =
      compiler.compile(*source.current(), request, begin, feeds, shapes);
  // The session's cache sees only first pieces, so the others bound themselves.
  constexpr size_t kMaxAfterCut = 16;
  if (variant->end)
    variant->rest = std::make_shared<Plan>(source, request, policy, compiler,
                                           kMaxAfterCut, *variant->end);
  SymbolValues symbols;
  if (!variant->guard.admits(feeds, symbols))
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

void Plan::drop(const std::shared_ptr<Variant> &variant) {
  std::lock_guard lock(variantsMutex);
  std::erase(kept, variant);
}

} // namespace kiln::session
