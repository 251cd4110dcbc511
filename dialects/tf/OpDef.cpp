#include "dialects/tf/OpDef.h"

#include "kiln/Error.h"
#include "runtime/Names.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringExtras.h"

namespace kiln::tf {
namespace {

using llvm::StringRef;

#include "dialects/tf/OpDefs.inc"
#include "dialects/tf/UnsupportedOpDefs.inc"

using Index = llvm::DenseMap<StringRef, const OpDef *>;

Index indexOf(std::initializer_list<llvm::ArrayRef<OpDef>> families) {
  Index index;
  for (llvm::ArrayRef<OpDef> family : families)
    for (const OpDef &def : family)
      index[def.name] = &def;
  return index;
}

const Index &builtIn() {
  static const Index index = indexOf({
#define KILN_FAMILY(Family) k##Family##Ops,
#include "dialects/tf/Families.inc"
  });
  return index;
}

/// Apart from those that are built in, so that finding one of them takes no
/// lock.
struct Added {
  std::shared_mutex mutex;
  Index index;
};

Added &added() {
  static auto *ops = new Added;
  return *ops;
}

const OpDef *findAny(StringRef name) {
  if (const OpDef *def = findOpDef(name))
    return def;
  static const Index unsupported = indexOf({kUnsupported});
  return unsupported.lookup(name);
}

} // namespace

std::optional<std::string> refuseChoice(const AttrDef &attr, StringRef value) {
  if (attr.choices.empty() || llvm::is_contained(attr.choices, value))
    return std::nullopt;
  return "needs '" + llvm::join(attr.choices.drop_back(), "', '") + "' or '" +
         attr.choices.back().str() + "' for " + attr.name.str() + ", not '" +
         value.str() + "'";
}

const OpDef *findOpDef(StringRef name) {
  if (const OpDef *def = builtIn().lookup(name))
    return def;
  std::shared_lock lock(added().mutex);
  return added().index.lookup(name);
}

std::vector<const OpDef *> allOpDefs() {
  std::vector<const OpDef *> defs;
  std::shared_lock lock(added().mutex);
  llvm::append_range(defs, llvm::make_second_range(builtIn()));
  llvm::append_range(defs, llvm::make_second_range(added().index));
  std::ranges::sort(defs, std::less(), &OpDef::name);
  return defs;
}

void addOpDef(const OpDef &def) {
  std::lock_guard lock(added().mutex);
  if (builtIn().contains(def.name) ||
      !added().index.try_emplace(def.name, &def).second)
    throw Error(Code::AlreadyExists,
                "there is already an op named '" + def.name.str() + "'");
}

bool is(StringRef op, Fact fact) {
  const OpDef *def = findAny(op);
  return def && llvm::is_contained(def->facts, fact);
}

StringRef plainFormOf(StringRef op) {
  const OpDef *def = findAny(op);
  return def && !def->plainForm.empty() ? def->plainForm : op;
}

StringRef resourceFormOf(StringRef op) {
  const OpDef *def = findAny(op);
  return def ? def->resourceForm : "";
}

std::string variableName(StringRef container, StringRef sharedName,
                         StringRef node) {
  return runtime::resourceName(
      container,
      sharedName == StringRef(runtime::kAnonymousName) ? node : sharedName);
}

} // namespace kiln::tf
