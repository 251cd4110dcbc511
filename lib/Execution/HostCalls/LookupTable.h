#pragma once

#include "kiln/Tensor.h"

#include <shared_mutex>
#include <unordered_map>

namespace kiln::host {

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
  };

  explicit LookupTable(Type type)
      : type(std::move(type)), isInitialised(this->type.isMutable) {}

  /// Replaces the entries. A table that is not mutable can be given the same
  /// entries again, but no others.
  void assign(const Tensor &keys, const Tensor &values);
  void insert(const Tensor &keys, const Tensor &values);
  void remove(const Tensor &keys);

  /// `fallback` is one value, or one for each key.
  Tensor find(const Tensor &keys, const Tensor &fallback) const;
  /// The keys and the values.
  std::vector<Tensor> entries() const;
  int64_t size() const;
  bool isReady() const;

  const Type type;

private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  /// An element of any dtype is kept as its bytes.
  using Entries = std::unordered_map<std::string, std::vector<std::string>,
                                     Hash, std::equal_to<>>;

  Entries toEntries(const Tensor &keys, const Tensor &values) const;
  Shape shapeOfValues(Shape keys) const;
  void requireInitialised() const;
  void requireMutable() const;

  mutable std::shared_mutex mutex;
  Entries stored;
  bool isInitialised;
};

} // namespace kiln::host
