#include "lib/Execution/HostCalls/Entries.h"

#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Execution/HostCalls/Hashes.h"

#include <unordered_map>
#include <utility>

namespace kiln::host {
namespace {

class HashMap final : public Entries {
public:
  const Value *find(std::string_view key) const override {
    auto found = map.find(key);
    return found == map.end() ? nullptr : &found->second;
  }
  void insert(std::vector<Entry> added) override {
    for (Entry &entry : added)
      map.insert_or_assign(std::move(entry.first), std::move(entry.second));
  }
  void erase(std::string_view key) override { map.erase(std::string(key)); }
  int64_t size() const override { return std::ssize(map); }
  std::vector<Entry> rows() const override { return {map.begin(), map.end()}; }
  void setRows(std::vector<Entry> rows) override {
    map.clear();
    insert(std::move(rows));
  }

private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  std::unordered_map<std::string, Value, Hash, std::equal_to<>> map;
};

class Buckets final : public Entries {
public:
  Buckets(BucketOptions given, bool keysAreText)
      : options(std::move(given)), keysAreText(keysAreText),
        buckets(emptyBuckets(options.count)) {}

  const Value *find(std::string_view key) const override {
    const Entry &bucket = buckets[probe(key, /*takesDeleted=*/false)];
    return bucket.first == key ? &bucket.second : nullptr;
  }

  /// As in TensorFlow, a key takes the first deleted bucket on its way, even if
  /// it is already in a later one.
  void insert(std::vector<Entry> added) override {
    size_t needed = buckets.size();
    while (static_cast<float>(count + added.size()) >
           static_cast<float>(needed) *
               static_cast<float>(options.greatestLoad))
      needed *= 2;
    if (needed != buckets.size()) {
      std::vector<Entry> old = std::exchange(buckets, emptyBuckets(needed));
      std::erase_if(
          old, [&](const Entry &entry) { return isReserved(entry.first); });
      count = 0;
      place(old);
    }
    place(added);
  }

  void erase(std::string_view key) override {
    if (options.reservedKeys.size() < 2)
      fail("the table has no deleted_key");
    Entry &bucket = buckets[probe(key, /*takesDeleted=*/false)];
    if (bucket.first == key) {
      bucket.first = options.reservedKeys.back();
      --count;
    }
  }

  int64_t size() const override { return count; }
  std::vector<Entry> rows() const override { return buckets; }
  void setRows(std::vector<Entry> rows) override {
    if (!std::has_single_bit(rows.size()))
      fail("the number of buckets must be a power of two, not ", rows.size());
    buckets = std::move(rows);
    count = std::ranges::count_if(
        buckets, [&](const Entry &entry) { return !isReserved(entry.first); });
  }

private:
  bool isReserved(std::string_view key) const {
    return std::ranges::count(options.reservedKeys, key) > 0;
  }

  std::vector<Entry> emptyBuckets(size_t size) const {
    // A tensor is held to the limit on memory.
    Tensor room(DType::UInt8, {static_cast<int64_t>(size), sizeof(Entry)});
    return {size, {options.reservedKeys.front(), {}}};
  }

  /// The first bucket that has the key or is free, from its hash and 1, 3, 6,
  /// ... buckets on. If there is none, one that has another key.
  size_t probe(std::string_view key, bool takesDeleted) const {
    if (isReserved(key))
      fail("a key is the table's empty_key or deleted_key");
    std::string_view bytes = key;
    size_t at =
        (keysAreText ? murmurHash(key) : takeWord(bytes)) % buckets.size();
    for (size_t step = 1; step < buckets.size(); ++step) {
      const std::string &held = buckets[at].first;
      if (held == key || held == options.reservedKeys.front() ||
          (takesDeleted && isReserved(held)))
        break;
      at = (at + step) % buckets.size();
    }
    return at;
  }

  void place(std::vector<Entry> &entries) {
    for (Entry &entry : entries) {
      Entry &bucket = buckets[probe(entry.first, /*takesDeleted=*/true)];
      count += bucket.first != entry.first;
      bucket = std::move(entry);
    }
  }

  BucketOptions options;
  bool keysAreText;
  std::vector<Entry> buckets;
  int64_t count = 0;
};

} // namespace

std::unique_ptr<Entries> makeHashMap() { return std::make_unique<HashMap>(); }

std::unique_ptr<Entries> makeBuckets(BucketOptions options, bool keysAreText) {
  return std::make_unique<Buckets>(std::move(options), keysAreText);
}

} // namespace kiln::host
