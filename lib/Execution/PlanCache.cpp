#include "lib/Execution/PlanCache.h"

namespace kiln::execution {

std::shared_ptr<Plan> PlanCache::get(const Key &key,
                                     llvm::function_ref<Task()> describe) {
  std::unique_lock lock(mutex);
  if (auto found = plans.find(key.text()); found != plans.end())
    return found->second;
  lock.unlock();
  auto plan = std::make_shared<Plan>(loader, describe(), maxPerPlan);
  lock.lock();
  // A plan is left empty by `trim`, or by a request that failed. Plans are only
  // handed out under the lock, so a count of one cannot rise meanwhile.
  if (plans.size() >= nextSweep) {
    for (auto each = plans.begin(); each != plans.end();)
      if (auto entry = each++;
          entry->second.use_count() == 1 && entry->second->isEmpty())
        plans.erase(entry);
    nextSweep = plans.size() + plans.size() / 4;
  }
  return plans.try_emplace(key.text(), std::move(plan)).first->second;
}

void PlanCache::forget(const Key &key) {
  std::lock_guard lock(mutex);
  plans.erase(key.text());
}

Plan::Match PlanCache::select(Plan &plan, Arguments feeds,
                              runtime::RunContext &run) {
  Plan::Match match = plan.find(feeds);
  bool isNew = !match.variant;
  if (isNew)
    match = plan.compile(feeds, run);
  match.variant->lastUse.store(++clock, std::memory_order_relaxed);
  if (isNew) {
    trim();
    run.startClock();
  }
  return match;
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
  if (++sizeBound <= capacity)
    return;
  for (const auto &[key, plan] : plans)
    for (const std::shared_ptr<Variant> &variant : plan->variants())
      entries.push_back({variant->lastUse, plan.get(), variant});
  sizeBound = std::min(entries.size(), capacity);
  std::ranges::nth_element(entries, entries.begin() + sizeBound, std::greater(),
                           &Entry::lastUse);
  for (size_t i = capacity; i < entries.size(); ++i)
    entries[i].plan->drop(entries[i].variant);
}

size_t PlanCache::size() const {
  std::lock_guard lock(mutex);
  size_t count = 0;
  for (const auto &[key, plan] : plans)
    count += plan->variants().size();
  return count;
}

} // namespace kiln::execution
