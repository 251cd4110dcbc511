// The typed API. An op named `Shape` hides that type inside `Ops`, so generated
// code qualifies its types.

#include "tools/kiln-tblgen/Declaration.h"
#include "tools/kiln-tblgen/Generators.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace kiln::tblgen {
namespace {

bool hasOptions(const Declaration &op) {
  return any_of(givenAttributes(op), std::mem_fn(&Attribute::isOptional));
}

std::string typeOfKind(StringRef kind) {
  if (kind.consume_back("List"))
    return "std::vector<" + typeOfKind(kind) + ">";
  return StringSwitch<std::string>(kind)
      .Case("Bool", "bool")
      .Case("Int", "int64_t")
      .Case("Float", "float")
      .Case("String", "std::string")
      .Case("Type", "kiln::DType")
      .Case("Shape", "kiln::PartialShape")
      .Case("Tensor", "kiln::Tensor")
      .Case("Function", "kiln::FunctionName");
}

const char *typeOf(const Argument &argument) {
  return argument.isList() ? "std::vector<kiln::Output>" : "kiln::Output";
}

std::string resultType(const Declaration &op) {
  if (op.outputs.size() > 1)
    return "ops::" + op.identifier() + "Outputs";
  return op.outputs.empty() ? "kiln::Operation" : typeOf(op.outputs.front());
}

void emitSignature(const Declaration &op, bool isDefinition, raw_ostream &os) {
  os << resultType(op) << (isDefinition ? " Ops::" : " ") << op.identifier()
     << "(";
  ListSeparator comma;
  for (const Argument &input : op.inputs)
    os << comma << "const "
       << (input.isList() ? "kiln::TensorLikes" : "kiln::TensorLike") << " &"
       << input.name.inCpp;
  for (const Attribute &attr : givenAttributes(op)) {
    if (attr.isOptional)
      continue;
    if (is_contained({"Bool", "Int", "Float", "Type"}, attr.kind))
      os << comma << typeOfKind(attr.kind) << " ";
    else
      os << comma << "const " << typeOfKind(attr.kind) << " &";
    os << attr.name.inCpp;
  }
  if (hasOptions(op))
    os << comma << "const ops::" << op.identifier() << "Options &options"
       << (isDefinition ? "" : " = {}");
  os << ") const";
}

void emitBuild(const Declaration &op, raw_ostream &os) {
  os << "buildOp(*this, \"" << op.name << "\", {";
  interleaveComma(op.inputs, os,
                  [&](const Argument &input) { os << input.name.inCpp; });
  os << "}, {";
  interleaveComma(givenAttributes(op), os, [&](const Attribute &attr) {
    os << "{\"" << attr.name.inGraphs() << "\", "
       << (attr.isOptional ? "options." : "") << attr.name.inCpp << "}";
  });
  os << "})";
}

void emitResult(const Declaration &op, raw_ostream &os) {
  if (op.outputs.empty()) {
    os << "built";
    return;
  }
  bool isStruct = op.outputs.size() > 1;
  os << (isStruct ? "{" : "");
  ListSeparator comma;
  for (auto [i, output] : enumerate(op.outputs))
    os << comma
       << (output.isList() ? "built.outputList(" : "onlyOutput(built, ") << i
       << ")";
  os << (isStruct ? "}" : "");
}

} // namespace

void emitApiTypes(const RecordKeeper &records, raw_ostream &os) {
  for (const Declaration &op : readDeclarations(records)) {
    if (hasOptions(op)) {
      os << "struct " << op.identifier() << "Options {\n";
      for (const Attribute &attr : givenAttributes(op))
        if (attr.isOptional)
          os << "  std::optional<" << typeOfKind(attr.kind) << "> "
             << attr.name.inCpp << " = {};\n";
      os << "};\n";
    }
    if (op.outputs.size() > 1) {
      os << "struct " << op.identifier() << "Outputs {\n";
      for (const Argument &output : op.outputs)
        os << "  " << typeOf(output) << " " << output.name.inCpp << ";\n";
      os << "};\n";
    }
  }
}

void emitApiMethods(const RecordKeeper &records, raw_ostream &os) {
  for (const Declaration &op : readDeclarations(records)) {
    os << "/// " << op.summary << ".\n";
    emitSignature(op, /*isDefinition=*/false, os);
    os << ";\n";
  }
}

void emitApiDefinitions(const RecordKeeper &records, raw_ostream &os) {
  for (const Declaration &op : readDeclarations(records)) {
    emitSignature(op, /*isDefinition=*/true, os);
    os << " {\n  kiln::Operation built = ";
    emitBuild(op, os);
    os << ";\n  return ";
    emitResult(op, os);
    os << ";\n}\n";
  }
}

} // namespace kiln::tblgen
