#include "lib/Model/Graph/NameTable.h"

#include "kiln/Error.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace kiln::model {
namespace {

std::string withSuffix(StringRef name, int suffix) {
  return suffix ? name.str() + "_" + std::to_string(suffix) : name.str();
}

} // namespace

void checkNodeName(StringRef name) {
  auto isAllowed = [](char c) {
    return isAlnum(c) || StringRef("._-/>").contains(c);
  };
  if (name.empty() || !(isAlnum(name[0]) || name[0] == '.') ||
      !all_of(name, isAllowed))
    throw Error(Code::InvalidArgument,
                "'" + name.str() +
                    "' cannot name a node; start with a letter, a digit or "
                    "'.', and go on with those and '_-/>'");
}

std::string asNodeName(std::string label) {
  for (char &c : label)
    if (!llvm::isAlnum(c) && !llvm::is_contained({'.', '/', '-'}, c))
      c = '_';
  return !label.empty() && llvm::isAlnum(label.front()) ? label : "op" + label;
}

void NameTable::insert(StringRef name) {
  names.insert(name);
  for (auto [i, c] : enumerate(name))
    if (c == '/')
      scopes.insert(name.take_front(i));
}

std::string NameTable::freeName(StringRef wanted) {
  if (!contains(wanted))
    return wanted.str();
  int &suffix = firstSuffixes[wanted];
  while (contains(withSuffix(wanted, suffix)))
    ++suffix;
  return withSuffix(wanted, suffix);
}

std::string NameTable::freeName(StringRef wanted, const StringSet<> &reserved) {
  std::string name = freeName(wanted);
  for (int suffix = firstSuffixes.lookup(wanted);
       contains(name) || reserved.contains(name);)
    name = withSuffix(wanted, ++suffix);
  return name;
}

std::string NameTable::freeScope(StringRef wanted) {
  for (int &suffix = firstScopeSuffixes[wanted];; ++suffix)
    if (std::string name = withSuffix(wanted, suffix);
        !contains(name) && !scopes.contains(name))
      return name;
}

} // namespace kiln::model
