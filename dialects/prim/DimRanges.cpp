// Proofs about the sign of a Dim, and the operations that simplify by them.

#include "dialects/prim/Dim.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace kiln {
namespace {

/// Evaluates expressions for one valid choice of their leaves. A counterexample
/// costs far less than a proof that fails.
struct Sample {
  std::optional<int64_t> valueOf(const Dim &dim) const {
    int64_t sum = dim.constant();
    for (const Term &term : dim.terms()) {
      int64_t product = term.coefficient;
      for (const auto &factor : term.factors)
        if (std::optional<int64_t> value = valueOf(*factor);
            !value || llvm::MulOverflow(product, *value, product))
          return std::nullopt;
      if (llvm::AddOverflow(sum, product, sum))
        return std::nullopt;
    }
    return sum;
  }

  std::optional<int64_t> valueOf(const Atom &atom) const {
    constexpr int64_t kSize = 96;
    if (atom.kind == Atom::Size)
      return kSize;
    if (atom.isLeaf() && !atom.extent)
      return isHigh ? kSize : -kSize;
    if (atom.isLeaf()) {
      int64_t extent = valueOf(*atom.extent).value_or(0);
      return extent > 0 ? std::optional(isHigh ? extent - 1 : 0) : std::nullopt;
    }
    std::optional<int64_t> a = valueOf(atom.lhs), b = valueOf(atom.rhs);
    if (!a || !b)
      return std::nullopt;
    if (atom.kind == Atom::Min || atom.kind == Atom::Max)
      return atom.kind == Atom::Min ? std::min(*a, *b) : std::max(*a, *b);
    if (*b <= 0)
      return std::nullopt;
    return atom.kind == Atom::Mod ? llvm::mod(*a, *b)
                                  : llvm::divideFloorSigned(*a, *b);
  }

  /// Whether variables are at the top of their ranges, or at the bottom.
  bool isHigh;
};

/// Proves that an expression is not negative by replacing one atom after
/// another with the bound that makes the expression smallest.
class SignProver {
public:
  bool prove(const Dim &dim) {
    if (dim.isConstant())
      return dim.constant() >= 0;
    if (--fuel < 0)
      return false;
    if (dim.constant() >= 0 && llvm::all_of(dim.terms(), [&](const Term &term) {
          return term.coefficient > 0 &&
                 llvm::all_of(term.factors,
                              [&](const auto &atom) { return prove(*atom); });
        }))
      return true;
    for (Sample sample : {Sample{false}, Sample{true}})
      if (sample.valueOf(dim).value_or(0) < 0)
        return false;
    const Atom *atom = nextToEliminate(dim);
    return atom && proveByBound(dim, *atom);
  }

private:
  bool prove(const Atom &atom) {
    switch (atom.kind) {
    case Atom::Size:
    case Atom::Mod:
      return true;
    case Atom::Integer:
      return false;
    case Atom::Variable:
      return atom.extent.has_value();
    case Atom::FloorDiv:
      return prove(atom.lhs);
    case Atom::Min:
      return prove(atom.lhs) && prove(atom.rhs);
    case Atom::Max:
      return prove(atom.lhs) || prove(atom.rhs);
    }
    return false;
  }

  /// The atom to replace by its bound next. A bound brings in the atoms that it
  /// is made of, so the order is: operations on variables, then variables, then
  /// operations on symbols alone. A symbol is never replaced.
  static const Atom *nextToEliminate(const Dim &dim) {
    auto priority = [](const Atom &atom) {
      auto isVariable = [](const Atom &leaf) { return !leaf.isSymbol(); };
      if (atom.isLeaf())
        return isVariable(atom) ? 2 : 0;
      return atom.lhs.anyLeaf(isVariable) || atom.rhs.anyLeaf(isVariable) ? 3
                                                                          : 1;
    };
    const Atom *best = nullptr;
    for (const Term &term : dim.terms())
      for (const auto &atom : term.factors)
        if (priority(*atom) > (best ? priority(*best) : 0))
          best = atom.get();
    return best;
  }

  bool proveByBound(const Dim &dim, const Atom &atom) {
    // dim = scale * atom + rest
    Dim scale;
    Dim rest = dim.constant();
    for (Term term : dim.terms()) {
      auto *found = llvm::find_if(term.factors, [&](const auto &factor) {
        return compare(*factor, atom) == 0;
      });
      bool scales = found != term.factors.end();
      if (scales)
        term.factors.erase(found);
      (scales ? scale : rest) += Dim::of(term);
    }
    bool lower = prove(scale);
    if (!lower && !prove(-scale))
      return false;
    auto holdsAt = [&](const Dim &bound) {
      return prove(scale * bound + rest);
    };

    switch (atom.kind) {
    case Atom::Variable:
      return atom.extent && holdsAt(lower ? 0 : *atom.extent - 1);
    case Atom::Mod:
      return holdsAt(lower ? 0 : atom.rhs - 1);
    case Atom::Min:
    case Atom::Max:
      return lower == (atom.kind == Atom::Min)
                 ? holdsAt(atom.lhs) && holdsAt(atom.rhs)
                 : holdsAt(atom.lhs) || holdsAt(atom.rhs);
    default:
      break;
    }
    if (atom.rhs.isConstant()) {
      // Multiply through by `divisor` to be rid of the division: an integer n
      // is not negative if `divisor * n > -divisor`.
      const Dim &divisor = atom.rhs;
      Dim dividend = lower ? atom.lhs - divisor + 1 : atom.lhs;
      if (prove(scale * dividend + divisor * rest + divisor - 1))
        return true;
    }
    return prove(atom.lhs) && holdsAt(lower ? 0 : atom.lhs);
  }

  int fuel = 200;
};

std::optional<Term> divideTerm(Term dividend, const Term &divisor) {
  if (divisor.coefficient == -1)
    dividend.coefficient = -dividend.coefficient;
  else if (dividend.coefficient % divisor.coefficient)
    return std::nullopt;
  else
    dividend.coefficient /= divisor.coefficient;
  for (const auto &wanted : divisor.factors) {
    auto *found = llvm::find_if(dividend.factors, [&](const auto &factor) {
      return compare(*factor, *wanted) == 0;
    });
    if (found == dividend.factors.end())
      return std::nullopt;
    dividend.factors.erase(found);
  }
  return dividend;
}

/// dividend = quotient * divisor + remainder
struct Division {
  Dim quotient, remainder;
  /// Whether 0 <= remainder < divisor.
  bool exact = false;
};

Division divide(const Dim &dividend, const Dim &divisor) {
  if (divisor == 0 || divisor == 1)
    return {dividend, 0, true};
  Division result{0, dividend};
  auto take = [&](const Dim &multiple) {
    result.quotient += multiple;
    result.remainder += -multiple * divisor;
  };
  Term leading = divisor.isConstant() ? Term{divisor.constant(), {}}
                                      : divisor.terms().front();
  // Long division. Each step removes a term, and adds only lesser ones.
  for (size_t i = 0; i < result.remainder.terms().size();) {
    std::optional<Term> multiple =
        divideTerm(result.remainder.terms()[i], leading);
    if (multiple)
      take(Dim::of(*multiple));
    i = multiple ? 0 : i + 1;
  }
  if (divisor.isConstant())
    take(llvm::divideFloorSigned(result.remainder.constant(),
                                 divisor.constant()));
  result.exact =
      result.remainder == 0 || (isNonNegative(result.remainder) &&
                                isNonNegative(divisor - 1 - result.remainder));
  return result;
}

Dim extremum(Atom::Kind kind, const Dim &a, const Dim &b) {
  if (a.isConstant() && b.isConstant())
    return (a.constant() < b.constant()) == (kind == Atom::Min) ? a : b;
  if (isNonNegative(b - a))
    return kind == Atom::Min ? a : b;
  if (isNonNegative(a - b))
    return kind == Atom::Min ? b : a;
  bool inOrder = compare(a, b) < 0;
  return Atom{kind, 0, inOrder ? a : b, inOrder ? b : a}.toDim();
}

} // namespace

bool isNonNegative(const Dim &dim) { return SignProver().prove(dim); }

Dim floorDiv(const Dim &dividend, const Dim &divisor) {
  Division division = divide(dividend, divisor);
  if (division.exact)
    return division.quotient;
  // floordiv(floordiv(a, b) + c, d) = floordiv(a + b * c, b * d)
  for (const Term &term : division.remainder.terms()) {
    Dim nested = Dim::of(term);
    const Atom *inner = nested.asAtom();
    if (inner && inner->kind == Atom::FloorDiv && inner->rhs.isConstant() &&
        divisor.isConstant())
      return division.quotient +
             floorDiv(inner->lhs + inner->rhs * (division.remainder - nested),
                      inner->rhs * divisor);
  }
  return division.quotient +
         Atom{Atom::FloorDiv, 0, division.remainder, divisor}.toDim();
}

Dim ceilDiv(const Dim &dividend, const Dim &divisor) {
  return floorDiv(dividend + divisor - 1, divisor);
}

Dim mod(const Dim &dividend, const Dim &divisor) {
  Division division = divide(dividend, divisor);
  if (division.exact)
    return division.remainder;
  return Atom{Atom::Mod, 0, division.remainder, divisor}.toDim();
}

Dim min(const Dim &a, const Dim &b) { return extremum(Atom::Min, a, b); }

Dim max(const Dim &a, const Dim &b) { return extremum(Atom::Max, a, b); }

Dim isNonZero(const Dim &dim) { return min(max(dim, -dim), 1); }

} // namespace kiln
