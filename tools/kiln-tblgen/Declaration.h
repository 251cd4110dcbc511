// An op declaration of TFBase.td, as the generators see it.

#pragma once

#include "llvm/TableGen/Record.h"

namespace kiln::tblgen {

struct Name {
  /// Without the `_` that sets a name apart from a C++ keyword.
  llvm::StringRef inGraphs() const { return inCpp.rtrim('_'); }

  llvm::StringRef inCpp;
};

/// An input or output; see `TF_Arg`.
struct Argument {
  bool isList() const { return isTypeList || !countAttr.empty(); }

  Name name;
  llvm::StringRef typeAttr, typeDefault, countAttr;
  /// The dtypes that it may have, in words.
  llvm::StringRef elements;
  bool isTypeList, mayBeEmpty;
  /// Those dtypes, as enumerators of `DType`. Empty if it may have any.
  std::vector<std::string> dtypes;
};

struct Attribute {
  Name name;
  /// An enumerator of `tf::AttrDef::Kind`.
  llvm::StringRef kind;
  bool isOptional;
  std::vector<llvm::StringRef> choices;
  /// In protobuf's text format.
  std::string defaultValue;
};

struct Declaration {
  /// The name without the `>` that ends a namespace, as in
  /// `TFText>RoundRobinTrim`.
  std::string identifier() const {
    auto [scope, rest] = name.split('>');
    return (scope + rest).str();
  }

  llvm::StringRef name, summary, limits;
  std::vector<Argument> inputs, outputs;
  std::vector<Attribute> attrs;
  bool isPure = false;
  /// Enumerators of `tf::Fact`.
  std::vector<llvm::StringRef> facts;
  llvm::StringRef plainForm, resourceForm;
  std::vector<llvm::StringRef> ignored;
};

/// TensorFlow's ops among `records`, by the names of their records.
std::vector<Declaration> readDeclarations(const llvm::RecordKeeper &records);

/// The ops of Unsupported.td, which have only names, facts and forms.
std::vector<Declaration> readUnsupported(const llvm::RecordKeeper &records);

/// The attributes that a caller gives: the declared ones and those that decide
/// the outputs, less those that the inputs decide.
std::vector<Attribute> givenAttributes(const Declaration &op);

} // namespace kiln::tblgen
