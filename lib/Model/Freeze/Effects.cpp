#include "lib/Model/Freeze/Effects.h"

#include "lib/Model/Graph/Restore.h"

#include "llvm/Support/SaveAndRestore.h"

namespace kiln::freeze {
using namespace model;

Effects EffectFinder::of(const proto::NodeDef &node) {
  Effects effects;
  addNode(node, effects);
  return effects;
}

void EffectFinder::addNode(const proto::NodeDef &node, Effects &effects) {
  llvm::StringRef op = node.op();
  if (library.find(op))
    return addFunction(node.op(), effects);
  // Tables are named as variables are.
  if (tf::is(op, tf::Fact::NewTable))
    effects.tables.insert(variableOf(node));
  if (isVariable(node))
    effects.variables.insert(variableOf(node));
  effects.namesMutableTable |=
      tf::is(op, tf::Fact::MutableTable) && !tf::is(op, tf::Fact::Anonymous);
  effects.fillsTable |= tf::is(op, tf::Fact::FillsTable);
  effects.editsTable |= tf::is(op, tf::Fact::EditsTable);
  effects.writesVariable |= tf::is(op, tf::Fact::WritesVariable);
  effects.readsCheckpoint |= tf::is(op, tf::Fact::ReadsCheckpoint);
  for (const auto &[name, value] : node.attr()) {
    if (value.has_func())
      addFunction(value.func().name(), effects);
    for (const proto::NameAttrList &function : value.list().func())
      addFunction(function.name(), effects);
  }
}

void EffectFinder::addFunction(const std::string &name, Effects &effects) {
  constexpr int kMaxDepth = 256;
  const proto::FunctionDef *function = library.find(name);
  auto [entry, isNew] = ofFunctions.try_emplace(name);
  Effects &own = entry->second;
  if (function && isNew) {
    if (depth == kMaxDepth)
      throw Error(Code::ResourceExhausted,
                  "function '" + name + "' is nested too deeply");
    llvm::SaveAndRestore nested(depth, depth + 1);
    for (const proto::NodeDef &node : function->node_def())
      addNode(node, own);
  }
  if (&own == &effects)
    return;
  effects.tables.insert(own.tables.begin(), own.tables.end());
  effects.variables.insert(own.variables.begin(), own.variables.end());
  effects.namesMutableTable |= own.namesMutableTable;
  effects.fillsTable |= own.fillsTable;
  effects.editsTable |= own.editsTable;
  effects.writesVariable |= own.writesVariable;
  effects.readsCheckpoint |= own.readsCheckpoint;
}

} // namespace kiln::freeze
