#include "lib/Execution/PlanCache.h"

namespace kiln::session {

PlanCache::PlanCache(ModelSource &source, Compiler &compiler,
                     ShapePolicy policy, int capacity)
    : source(source), compiler(compiler), policy(policy), capacity(capacity) {
  if (capacity < 1)
    throw Error(Code::InvalidArgument, "maxPrograms must be at least one");
}

std::shared_ptr<Plan>
PlanCache::planFor(const Feeds &feeds, const std::vector<std::string> &fetches,
                   const std::vector<std::string> &targets) {
  std::lock_guard lock(mutex);
  for (const std::shared_ptr<Plan> &plan : plans)
    if (plan->serves(feeds, fetches, targets))
      return plan;

  // A plan is left empty by `trim`, or by a request that failed. Plans are only
  // handed out under the lock, so a count of one cannot rise meanwhile.
  std::erase_if(plans, [](const std::shared_ptr<Plan> &plan) {
    return plan.use_count() == 1 && plan->variants().empty();
  });
  std::shared_ptr<const model::Model> model = source.current();
  model::Request request{{}, fetches, targets};
  for (const auto &[name, tensor] : feeds)
    request.feeds.push_back(model->describeInput(name));
  return plans.emplace_back(
      std::make_shared<Plan>(source, std::move(request), policy, compiler));
}

Plan::Match PlanCache::use(Plan::Match match) {
  match.variant->lastUse = ++clock;
  return match;
}

Plan::Match PlanCache::select(const Feeds &feeds, Arguments values,
                              const std::vector<std::string> &fetches,
                              const std::vector<std::string> &targets,
                              const runtime::RunContext &run) {
  std::shared_ptr<Plan> plan = planFor(feeds, fetches, targets);
  if (Plan::Match found = plan->find(values); found.variant)
    return use(std::move(found));
  Plan::Match compiled = use(plan->compile(values, run));
  trim();
  return compiled;
}

void PlanCache::trim() {
  struct Entry {
    uint64_t lastUse;
    Plan *plan;
    std::shared_ptr<Variant> variant;
  };
  // Declared before the lock, so that code is unloaded after it is released.
  std::vector<Entry> entries;
  std::lock_guard lock(mutex);
  for (const std::shared_ptr<Plan> &plan : plans)
    for (const std::shared_ptr<Variant> &variant : plan->variants())
      entries.push_back({variant->lastUse, plan.get(), variant});
  std::ranges::sort(entries, std::greater(), &Entry::lastUse);
  for (size_t i = capacity; i < entries.size(); ++i)
    entries[i].plan->drop(entries[i].variant);
}

size_t PlanCache::size() const {
  std::lock_guard lock(mutex);
  size_t count = 0;
  for (const std::shared_ptr<Plan> &plan : plans)
    count += plan->variants().size();
  return count;
}

} // namespace kiln::session
