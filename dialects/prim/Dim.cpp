// The polynomial itself. DimRanges.cpp has what needs to know about bounds.

#include "dialects/prim/Dim.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace kiln {
namespace {

int64_t saturatingAdd(int64_t a, int64_t b) {
  int64_t result = 0;
  return llvm::AddOverflow(a, b, result) ? (a < 0 ? INT64_MIN : INT64_MAX)
                                         : result;
}

int64_t saturatingMul(int64_t a, int64_t b) {
  int64_t result = 0;
  return llvm::MulOverflow(a, b, result)
             ? ((a < 0) != (b < 0) ? INT64_MIN : INT64_MAX)
             : result;
}

/// Orders terms by degree, highest first, and then by their factors.
std::strong_ordering compareFactors(const Term &a, const Term &b) {
  if (auto order = b.factors.size() <=> a.factors.size(); order != 0)
    return order;
  for (auto [x, y] : llvm::zip(a.factors, b.factors))
    if (auto order = compare(*x, *y); order != 0)
      return order;
  return std::strong_ordering::equal;
}

void printAtom(llvm::raw_ostream &os, const Atom &atom,
               llvm::function_ref<void(int64_t)> printVariable) {
  static constexpr const char *kNames[] = {"s",   "x",   "i",  "floordiv",
                                           "mod", "min", "max"};
  if (atom.kind == Atom::Variable && printVariable)
    return printVariable(atom.id);
  os << kNames[atom.kind];
  if (atom.isLeaf()) {
    os << atom.id;
    return;
  }
  atom.lhs.print(os << '(', printVariable);
  atom.rhs.print(os << ", ", printVariable);
  os << ')';
}

} // namespace

Dim::Dim(int64_t offset, std::vector<Term> terms) : offset(offset) {
  llvm::sort(terms, [](const Term &a, const Term &b) {
    return compareFactors(a, b) < 0;
  });
  std::vector<Term> merged;
  merged.reserve(terms.size());
  for (Term &term : terms) {
    if (!merged.empty() && compareFactors(merged.back(), term) == 0)
      merged.back().coefficient =
          saturatingAdd(merged.back().coefficient, term.coefficient);
    else
      merged.push_back(std::move(term));
  }
  std::erase_if(merged, [](const Term &term) { return !term.coefficient; });
  if (!merged.empty())
    sum = std::make_shared<const std::vector<Term>>(std::move(merged));
}

Dim Dim::of(const Term &term) {
  return term.factors.empty() ? Dim(term.coefficient) : Dim(0, {term});
}

Dim Atom::toDim() const {
  return Dim::of({1, {std::make_shared<const Atom>(*this)}});
}

Dim Dim::size(int64_t id) { return Atom{Atom::Size, id}.toDim(); }

Dim Dim::integer(int64_t id) { return Atom{Atom::Integer, id}.toDim(); }

Dim Dim::variable(int64_t id, const std::optional<Dim> &extent) {
  if (extent == 1)
    return 0;
  return Atom{.kind = Atom::Variable, .id = id, .extent = extent}.toDim();
}

llvm::ArrayRef<Term> Dim::terms() const {
  return sum ? llvm::ArrayRef(*sum) : llvm::ArrayRef<Term>();
}

const Atom *Dim::asAtom() const {
  if (offset || terms().size() != 1)
    return nullptr;
  const Term &term = terms().front();
  return term.coefficient == 1 && term.factors.size() == 1
             ? term.factors.front().get()
             : nullptr;
}

Dim operator+(const Dim &a, const Dim &b) {
  int64_t offset = saturatingAdd(a.offset, b.offset);
  if (a.isConstant() || b.isConstant()) {
    Dim result = a.isConstant() ? b : a;
    result.offset = offset;
    return result;
  }
  std::vector<Term> terms;
  terms.reserve(a.sum->size() + b.sum->size());
  llvm::append_range(terms, *a.sum);
  llvm::append_range(terms, *b.sum);
  return {offset, std::move(terms)};
}

Dim operator*(const Dim &a, const Dim &b) {
  if (a.isConstant() && b.isConstant())
    return saturatingMul(a.offset, b.offset);
  if (a == 1 || b == 1)
    return a == 1 ? b : a;
  std::vector<Term> terms;
  terms.reserve((a.terms().size() + 1) * (b.terms().size() + 1));
  for (const Term &y : b.terms())
    terms.push_back({saturatingMul(a.offset, y.coefficient), y.factors});
  for (const Term &x : a.terms()) {
    terms.push_back({saturatingMul(x.coefficient, b.offset), x.factors});
    for (const Term &y : b.terms()) {
      Term term{saturatingMul(x.coefficient, y.coefficient), {}};
      std::ranges::merge(
          x.factors, y.factors, std::back_inserter(term.factors),
          [](const auto &p, const auto &q) { return compare(*p, *q) < 0; });
      terms.push_back(std::move(term));
    }
  }
  return {saturatingMul(a.offset, b.offset), std::move(terms)};
}

std::strong_ordering compare(const Atom &a, const Atom &b) {
  if (auto order = std::tie(a.kind, a.id) <=> std::tie(b.kind, b.id);
      order != 0 || a.isLeaf())
    return order;
  auto order = compare(a.lhs, b.lhs);
  return order != 0 ? order : compare(a.rhs, b.rhs);
}

std::strong_ordering compare(const Dim &a, const Dim &b) {
  if (a.sum != b.sum) {
    if (auto order = b.terms().size() <=> a.terms().size(); order != 0)
      return order;
    for (auto [x, y] : llvm::zip(a.terms(), b.terms())) {
      if (auto order = compareFactors(x, y); order != 0)
        return order;
      if (auto order = x.coefficient <=> y.coefficient; order != 0)
        return order;
    }
  }
  return a.offset <=> b.offset;
}

llvm::hash_code hash_value(const Dim &dim) {
  llvm::hash_code hash = llvm::hash_value(dim.offset);
  for (const Term &term : dim.terms())
    for (const auto &atom : term.factors)
      hash = llvm::hash_combine(hash, term.coefficient, atom->kind, atom->id,
                                atom->lhs, atom->rhs);
  return hash;
}

llvm::hash_code hash_value(const Dims &dims) {
  return llvm::hash_combine_range(dims.begin(), dims.end());
}

bool Dim::anyLeaf(llvm::function_ref<bool(const Atom &)> matches) const {
  for (const Term &term : terms())
    for (const auto &atom : term.factors)
      if (atom->isLeaf()
              ? matches(*atom)
              : atom->lhs.anyLeaf(matches) || atom->rhs.anyLeaf(matches))
        return true;
  return false;
}

void Dim::forEachLeaf(llvm::function_ref<void(const Atom &)> visit) const {
  anyLeaf([&](const Atom &leaf) {
    visit(leaf);
    return false;
  });
}

bool Dim::dependsOn(const Dim &leaf) const {
  const Atom *wanted = leaf.asAtom();
  return wanted &&
         anyLeaf([&](const Atom &each) { return compare(each, *wanted) == 0; });
}

std::optional<Dim> Dim::coefficientOf(const Dim &leaf) const {
  Dim coefficient;
  for (const Term &term : terms()) {
    if (!of(term).dependsOn(leaf))
      continue;
    Term rest = term;
    auto *found = llvm::find_if(rest.factors, [&](const auto &atom) {
      return compare(*atom, *leaf.asAtom()) == 0;
    });
    if (found == rest.factors.end())
      return std::nullopt;
    rest.factors.erase(found);
    coefficient += of(rest);
  }
  if (coefficient.dependsOn(leaf))
    return std::nullopt;
  return coefficient;
}

Dim Dim::substitute(
    llvm::function_ref<std::optional<Dim>(const Atom &)> replace) const {
  auto replaceAtom = [&](const Atom &atom) -> std::optional<Dim> {
    if (atom.isLeaf())
      return replace(atom);
    using Operation = Dim (*)(const Dim &, const Dim &);
    static constexpr Operation kOperations[] = {floorDiv, mod, min, max};
    Dim lhs = atom.lhs.substitute(replace), rhs = atom.rhs.substitute(replace);
    if (lhs.sum == atom.lhs.sum && lhs == atom.lhs && rhs.sum == atom.rhs.sum &&
        rhs == atom.rhs)
      return std::nullopt;
    return kOperations[atom.kind - Atom::FloorDiv](lhs, rhs);
  };
  int64_t constant = offset;
  std::vector<Term> all;
  bool changes = false;
  for (const Term &term : terms()) {
    Term kept{term.coefficient, {}};
    Dim replaced = 1;
    for (const auto &atom : term.factors) {
      if (std::optional<Dim> replacement = replaceAtom(*atom))
        replaced *= *replacement;
      else
        kept.factors.push_back(atom);
    }
    if (kept.factors.size() == term.factors.size()) {
      all.push_back(std::move(kept));
      continue;
    }
    changes = true;
    Dim value = of(kept) * replaced;
    constant = saturatingAdd(constant, value.offset);
    llvm::append_range(all, value.terms());
  }
  return changes ? Dim(constant, std::move(all)) : *this;
}

Dim Dim::substitute(const Dim &leaf, const Dim &value) const {
  if (!dependsOn(leaf))
    return *this;
  return substitute([&](const Atom &each) {
    return compare(each, *leaf.asAtom()) == 0 ? std::optional(value)
                                              : std::nullopt;
  });
}

int64_t Dim::evaluate(llvm::ArrayRef<int64_t> symbols) const {
  return substitute([&](const Atom &symbol) { return symbols[symbol.id]; })
      .offset;
}

void Dim::print(llvm::raw_ostream &os,
                llvm::function_ref<void(int64_t)> printVariable) const {
  bool first = true;
  // Prints the sign, and returns the magnitude.
  auto sign = [&](int64_t value) {
    os << (value < 0 ? (first ? "-" : " - ") : (first ? "" : " + "));
    first = false;
    return llvm::AbsoluteValue(value);
  };
  for (const Term &term : terms()) {
    uint64_t magnitude = sign(term.coefficient);
    llvm::interleave(
        term.factors, os,
        [&](const auto &atom) { printAtom(os, *atom, printVariable); }, " * ");
    if (magnitude != 1)
      os << " * " << magnitude;
  }
  if (offset || first) {
    uint64_t magnitude = sign(offset);
    os << magnitude;
  }
}

std::string Dim::str() const {
  std::string text;
  llvm::raw_string_ostream os(text);
  print(os);
  return text;
}

Dim product(llvm::ArrayRef<Dim> dims) {
  Dim result = 1;
  for (const Dim &dim : dims)
    result *= dim;
  return result;
}

Dim linearize(llvm::ArrayRef<Dim> index, llvm::ArrayRef<Dim> shape) {
  Dim offset;
  for (auto [position, size] : llvm::zip(index, shape))
    offset = offset * size + position;
  return offset;
}

Dims delinearize(const Dim &offset, llvm::ArrayRef<Dim> shape) {
  Dims index(shape.size());
  Dim rest = offset;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1)
      continue;
    if (product(shape.take_front(axis)) == 1) {
      index[axis] = rest;
      break;
    }
    index[axis] = mod(rest, shape[axis]);
    rest = floorDiv(rest, shape[axis]);
  }
  return index;
}

} // namespace kiln
