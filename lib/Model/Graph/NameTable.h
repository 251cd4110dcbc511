#pragma once

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

namespace kiln::model {

/// Throws InvalidArgument unless TensorFlow accepts `name` for a node.
void checkNodeName(llvm::StringRef name);

/// A label may be any text, but a node's name may not.
std::string asNodeName(std::string label);

/// The names of a graph's nodes, and the scopes that they lie in.
class NameTable {
public:
  bool contains(llvm::StringRef name) const { return names.contains(name); }
  bool isScope(llvm::StringRef name) const { return scopes.contains(name); }
  void insert(llvm::StringRef name);

  /// `wanted` or, if a node has that name, `wanted` with a suffix such as "_1".
  std::string freeName(llvm::StringRef wanted);
  /// The same, for a name that is not among `reserved` either.
  std::string freeName(llvm::StringRef wanted,
                       const llvm::StringSet<> &reserved);
  /// The same, for a name that no node has or lies under.
  std::string freeScope(llvm::StringRef wanted);

private:
  llvm::StringSet<> names, scopes;
  /// No lower suffix is free, so naming many nodes alike takes linear time.
  llvm::StringMap<int> firstSuffixes, firstScopeSuffixes;
};

} // namespace kiln::model
