// How a lookup table keeps its entries. An element of any dtype is its bytes.

#pragma once

#include <memory>
#include <string>
#include <vector>

namespace kiln::host {

class Entries {
public:
  using Value = std::vector<std::string>;
  using Entry = std::pair<std::string, Value>;

  virtual ~Entries() = default;

  /// Null if there is no such entry.
  virtual const Value *find(std::string_view key) const = 0;
  /// Adds or changes entries, in order.
  virtual void insert(std::vector<Entry> added) = 0;
  virtual void erase(std::string_view key) = 0;
  virtual int64_t size() const = 0;

  /// What is exported, and the reverse.
  virtual std::vector<Entry> rows() const = 0;
  virtual void setRows(std::vector<Entry> rows) = 0;
};

std::unique_ptr<Entries> makeHashMap();

struct BucketOptions {
  bool operator==(const BucketOptions &) const = default;

  /// The key of an empty bucket, and perhaps that of a deleted one.
  std::vector<std::string> reservedKeys;
  int64_t count;
  double greatestLoad;
};

/// A dense table, whose rows are its buckets. TensorFlow imports those as they
/// are, so each key is where its own probing would put it.
std::unique_ptr<Entries> makeBuckets(BucketOptions options, bool keysAreText);

} // namespace kiln::host
