#pragma once

#include "kiln/Tensor.h"
#include "lib/Execution/HostCalls/Entries.h"

#include <optional>
#include <shared_mutex>

namespace kiln::host {

/// The bytes of one element.
std::string_view elementAt(const Tensor &tensor, int64_t index);

/// A hash table from scalars to scalars or vectors. Each method is atomic, and
/// throws if the dtypes or shapes are not the table's.
class LookupTable {
public:
  struct Type {
    bool operator==(const Type &) const = default;

    DType key, value;
    Shape valueShape;
    /// Otherwise it is filled once, and cannot be read until then.
    bool isMutable;
    /// Those of a dense table, which is exported and imported as matrices.
    std::optional<BucketOptions> buckets;
  };

  explicit LookupTable(Type given);

  /// Replaces the entries. A table that is not mutable can be given the same
  /// entries again, but no others.
  void assign(const Tensor &keys, const Tensor &values);
  void insert(const Tensor &keys, const Tensor &values);
  void remove(const Tensor &keys);

  /// `fallback` is one value, or one for each key.
  Tensor find(const Tensor &keys, const Tensor &fallback) const;
  /// Whether a table from strings to int64s gives `key` a value other than -1.
  bool hasId(std::string_view key) const;
  /// The keys and the values.
  std::vector<Tensor> entries() const;
  int64_t size() const;
  bool isReady() const;

  const Type type;

private:
  using Rows = std::vector<Entries::Entry>;

  Rows toRows(const Tensor &keys, const Tensor &values) const;
  Shape shapeOfValues(Shape keys) const;
  void requireInitialised() const;
  void requireMutable() const;

  mutable std::shared_mutex mutex;
  std::unique_ptr<Entries> stored;
  bool isInitialised;
};

} // namespace kiln::host
