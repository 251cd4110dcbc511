#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/raw_ostream.h"

#include <compare>
#include <memory>
#include <optional>
#include <vector>

namespace kiln {

struct Atom;
struct Term;

/// An integer that is a constant where it can be, and otherwise an expression
/// over values known at run time. It serves for sizes and for indices.
///
/// A Dim is a polynomial in canonical form, so `==` finds equal products and
/// sums. `a == b` means equal in every run; `a != b` means only "not known to
/// be equal". Arithmetic on constants saturates.
class Dim {
public:
  Dim(int64_t value = 0) : offset(value) {} // NOLINT(*-explicit-*)

  /// A size, never negative, that the host knows at run time. Prints as "s3".
  static Dim size(int64_t id);
  /// Any integer that the host knows at run time. Prints as "x3". Sizes and
  /// integers are both called symbols, and draw on one series of ids.
  static Dim integer(int64_t id);
  /// A value that varies inside a kernel, within [0, extent) if that is given.
  static Dim variable(int64_t id, const std::optional<Dim> &extent = {});
  static Dim of(const Term &term);

  bool isConstant() const { return !sum; }
  /// The constant term: the whole value, if `isConstant`.
  int64_t constant() const { return offset; }
  /// The terms other than the constant one.
  llvm::ArrayRef<Term> terms() const;
  /// The atom, if the expression is nothing else.
  const Atom *asAtom() const;

  /// Calls `visit` on each symbol and variable.
  void forEachLeaf(llvm::function_ref<void(const Atom &)> visit) const;
  bool anyLeaf(llvm::function_ref<bool(const Atom &)> matches) const;
  /// Whether the symbol or variable `leaf` occurs.
  bool dependsOn(const Dim &leaf) const;
  /// `c`, if this is `c * leaf + d` and neither `c` nor `d` depends on `leaf`.
  std::optional<Dim> coefficientOf(const Dim &leaf) const;

  /// Replaces the symbols and variables for which `replace` gives a value.
  Dim substitute(
      llvm::function_ref<std::optional<Dim>(const Atom &)> replace) const;
  Dim substitute(const Dim &leaf, const Dim &value) const;
  /// The value, given the symbols' values by id. There must be no variables.
  int64_t evaluate(llvm::ArrayRef<int64_t> symbols) const;

  /// `printVariable`, if given, names variables.
  void print(llvm::raw_ostream &os,
             llvm::function_ref<void(int64_t)> printVariable = {}) const;
  std::string str() const;

  friend Dim operator+(const Dim &a, const Dim &b);
  friend Dim operator*(const Dim &a, const Dim &b);
  friend Dim operator-(const Dim &a) { return a * -1; }
  friend Dim operator-(const Dim &a, const Dim &b) { return a + -b; }
  Dim &operator+=(const Dim &other) { return *this = *this + other; }
  Dim &operator*=(const Dim &other) { return *this = *this * other; }
  friend bool operator==(const Dim &a, const Dim &b) {
    return compare(a, b) == 0;
  }
  /// An order on expressions, not on their values.
  friend std::strong_ordering compare(const Dim &a, const Dim &b);
  friend llvm::hash_code hash_value(const Dim &dim);

private:
  Dim(int64_t offset, std::vector<Term> terms);

  int64_t offset;
  std::shared_ptr<const std::vector<Term>> sum;
};

/// A factor of a term, which polynomial arithmetic treats as opaque: a symbol,
/// a variable, or a `floordiv`, `mod`, `min` or `max` of two expressions.
struct Atom {
  enum Kind { Size, Integer, Variable, FloorDiv, Mod, Min, Max };

  bool isLeaf() const { return kind <= Variable; }
  bool isSymbol() const { return kind <= Integer; }
  /// The atom as an expression, with no simplification.
  Dim toDim() const;

  Kind kind;
  int64_t id = 0;
  Dim lhs, rhs;
  /// A variable lies in [0, extent), if it has one. Comparisons ignore this.
  std::optional<Dim> extent;
};

std::strong_ordering compare(const Atom &a, const Atom &b);

/// A non-zero coefficient times a sorted, non-empty product of atoms.
struct Term {
  int64_t coefficient;
  llvm::SmallVector<std::shared_ptr<const Atom>, 2> factors;
};

using Dims = llvm::SmallVector<Dim, 4>;

llvm::hash_code hash_value(const Dims &dims);

/// Whether `dim >= 0` can be proved. False means only that it cannot.
bool isNonNegative(const Dim &dim);

/// The divisor must not be negative. Zero is taken as one, so that an index
/// into an empty tensor is harmless to compute.
Dim floorDiv(const Dim &dividend, const Dim &divisor);
Dim ceilDiv(const Dim &dividend, const Dim &divisor);
Dim mod(const Dim &dividend, const Dim &divisor);
Dim min(const Dim &a, const Dim &b);
Dim max(const Dim &a, const Dim &b);
/// One if `dim` is not zero, and otherwise zero.
Dim isNonZero(const Dim &dim);

Dim product(llvm::ArrayRef<Dim> dims);
/// The row-major offset of `index` in `shape`, and the reverse.
Dim linearize(llvm::ArrayRef<Dim> index, llvm::ArrayRef<Dim> shape);
Dims delinearize(const Dim &offset, llvm::ArrayRef<Dim> shape);

} // namespace kiln
