#include "lib/Compiler/Objects/Formulas.h"

namespace kiln::compiler {
namespace {

using runtime::Formula;

void append(const Dim &dim, Formula &formula);

void append(const Atom &atom, Formula &formula) {
  if (atom.isLeaf())
    return formula.steps.push_back({Formula::Symbol, atom.id});
  append(atom.lhs, formula);
  append(atom.rhs, formula);
  formula.steps.push_back({atom.kind == Atom::FloorDiv ? Formula::FloorDiv
                           : atom.kind == Atom::Mod    ? Formula::Mod
                           : atom.kind == Atom::Min    ? Formula::Min
                                                       : Formula::Max});
}

void append(const Dim &dim, Formula &formula) {
  formula.steps.push_back({Formula::Constant, dim.constant()});
  for (const Term &term : dim.terms()) {
    formula.steps.push_back({Formula::Constant, term.coefficient});
    for (const auto &factor : term.factors) {
      append(*factor, formula);
      formula.steps.push_back({Formula::Multiply});
    }
    formula.steps.push_back({Formula::Add});
  }
}

} // namespace

Formula toFormula(const Dim &dim) {
  Formula formula;
  append(dim, formula);
  return formula;
}

} // namespace kiln::compiler
