#pragma once

#include "lib/Execution/Key.h"

#include "llvm/ADT/StringMap.h"

#include <memory>
#include <mutex>
#include <optional>

namespace kiln::eager {

using execution::Key;

/// Keeps at least the `size` values last asked for, and at most twice as many.
/// Thread-safe.
template <typename T> class Cache {
public:
  explicit Cache(size_t size) : size(size) {}

  /// `create()` returns a `shared_ptr<T>`, and is called without a lock.
  template <typename Create>
  std::shared_ptr<T> get(const Key &key, Create create) {
    std::optional<Generation> dropped;
    std::unique_lock lock(mutex);
    if (auto found = young.find(key.text()); found != young.end())
      return found->second;
    std::shared_ptr<T> value = old.lookup(key.text());
    if (!value) {
      lock.unlock();
      value = create();
      lock.lock();
    }
    if (young.size() >= size) {
      dropped.emplace().swap(old);
      old.swap(young);
    }
    return young.try_emplace(key.text(), std::move(value)).first->second;
  }

private:
  using Generation = llvm::StringMap<std::shared_ptr<T>>;

  const size_t size;
  std::mutex mutex;
  Generation young, old;
};

} // namespace kiln::eager
