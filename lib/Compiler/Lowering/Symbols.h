#pragma once

#include "dialects/prim/Dim.h"

#include <unordered_set>

namespace kiln::lowering {

/// The symbols of one function. The first are its entry symbols, the unknown
/// sizes of its arguments. The example, if there is one, is their values for
/// the current feeds. A lowering may ask what an expression is in the example,
/// and the answer is recorded as an assumption: the function may only be called
/// where all its assumptions hold.
class Symbols {
public:
  /// `examples` is empty, or has a value for each entry symbol.
  Symbols(int64_t numEntry, llvm::ArrayRef<int64_t> examples, Dims assumptions)
      : next(numEntry), examples(examples), zeros(std::move(assumptions)),
        known(zeros.begin(), zeros.end()) {}

  Dim newSize() { return Dim::size(next++); }
  Dim newInteger() { return Dim::integer(next++); }

  /// How many symbols there are so far.
  int64_t count() const { return next; }

  /// The value of `dim` in the example. Absent if `dim` depends on anything but
  /// entry symbols that have example values.
  std::optional<int64_t> exampleOf(const Dim &dim) const {
    if (dim.anyLeaf([&](const Atom &leaf) {
          return !leaf.isSymbol() || leaf.id >= examples.size();
        }))
      return std::nullopt;
    return dim.evaluate(examples);
  }

  /// The value of `dim` in the example, recording the assumption that it has
  /// that value. If the example does not decide it, `dim` itself.
  Dim specialize(const Dim &dim) {
    std::optional<int64_t> example = exampleOf(dim);
    if (!example)
      return dim;
    if (!areEqual(dim, *example))
      known.insert(zeros.emplace_back(dim - *example));
    return *example;
  }

  /// Whether two values are equal, or have been assumed to be.
  bool areEqual(const Dim &a, const Dim &b) const {
    return a == b || known.contains(a - b) || known.contains(b - a);
  }

  /// Expressions that must be zero.
  const Dims &assumptions() const { return zeros; }

private:
  struct Hash {
    size_t operator()(const Dim &dim) const { return hash_value(dim); }
  };

  int64_t next;
  llvm::SmallVector<int64_t> examples;
  Dims zeros;
  /// `zeros` as a set, for fast look-up.
  std::unordered_set<Dim, Hash> known;
};

} // namespace kiln::lowering
