// The functions of `raw_ops`. Each hands `apply` its declaration, as a constant
// that costs nothing at import; python/tfkiln/_apply.py describes the fields.

#include "tools/kiln-tblgen/Declaration.h"
#include "tools/kiln-tblgen/Generators.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace kiln::tblgen {
namespace {

/// TensorFlow's Python API renames a few inputs and attributes.
StringRef keyword(const Declaration &op, Name name) {
  StringRef declared = name.inGraphs();
  if (op.name != "ReduceJoin" && op.name != "SparseSplit" &&
      is_contained({"reduction_indices", "split_dim", "squeeze_dims"},
                   declared))
    return "axis";
  return StringSwitch<StringRef>((op.name + "." + declared).str())
      .Case("ExpandDims.dim", "axis")
      .Case("Select.t", "x")
      .Case("Select.e", "y")
      .Case("Where.input", "condition")
      .Default(declared);
}

std::string typeOfKind(StringRef kind) {
  if (kind.consume_back("List"))
    return "Sequence[" + typeOfKind(kind) + "]";
  return StringSwitch<std::string>(kind)
      .Case("Bool", "bool")
      .Case("Int", "int")
      .Case("Float", "float")
      .Case("String", "str | bytes")
      .Case("Type", "DTypeLike")
      .Case("Shape", "ShapeLike")
      .Case("Tensor", "TensorLike")
      .Case("Function", "str");
}

const char *typeOf(const Argument &output) {
  return output.isList() ? "list[Tensor]" : "Tensor";
}

const char *boolean(bool value) { return value ? "True" : "False"; }

std::string resultType(const Declaration &op) {
  if (op.outputs.size() > 1)
    return "_" + op.identifier();
  return op.outputs.empty() ? "Operation | None" : typeOf(op.outputs.front());
}

/// Only type checkers see it: a named tuple is slow to define.
void emitResultClass(const Declaration &op, raw_ostream &os) {
  os << "\n\nif TYPE_CHECKING:\n\n    class " << resultType(op)
     << "(NamedTuple):\n";
  for (const Argument &output : op.outputs) {
    StringRef name = output.name.inGraphs();
    os << "        " << name << ": " << typeOf(output);
    os << (name == "count" || name == "index" ? "  # type: ignore[assignment]\n"
                                              : "\n");
  }
}

void emitSignature(const Declaration &op, raw_ostream &os) {
  os << "\n\ndef " << op.identifier() << "(\n    *,\n";
  for (const Argument &input : op.inputs)
    os << "    " << keyword(op, input.name) << ": TensorLike,\n";
  for (const Attribute &attr : givenAttributes(op))
    os << "    " << keyword(op, attr.name) << ": " << typeOfKind(attr.kind)
       << (attr.isOptional ? " | None = None,\n" : ",\n");
  os << "    name: str | None = None,\n) -> " << resultType(op) << ":\n";
}

template <typename Items, typename Format>
void emitTuple(const Items &items, raw_ostream &os, Format format) {
  os << "        (";
  for (const auto &item : items)
    os << format(item) << ", ";
  os << "),\n";
}

void emitBody(const Declaration &op, raw_ostream &os) {
  os << "    r\"\"\"" << op.summary << ".\"\"\"\n    return _apply(\n        \""
     << op.name << "\",\n";
  emitTuple(op.inputs, os, [](const Argument &input) {
    return formatv(R"(("{0}", "{1}", {2}))", input.typeAttr, input.typeDefault,
                   input.isTypeList ? 2 : int{input.isList()})
        .str();
  });
  emitTuple(op.outputs, os, [](const Argument &output) {
    return formatv(R"(("{0}", {1}))", output.name.inGraphs(),
                   boolean(output.isList()))
        .str();
  });
  emitTuple(op.inputs, os,
            [&](const Argument &input) { return keyword(op, input.name); });
  emitTuple(givenAttributes(op), os, [&](const Attribute &attr) {
    return formatv(R"(("{0}", "{1}", {2}))", attr.name.inGraphs(), attr.kind,
                   keyword(op, attr.name))
        .str();
  });
  os << "        name,\n    )\n";
}

} // namespace

void emitPython(const RecordKeeper &records, raw_ostream &os) {
  for (const Declaration &op : readDeclarations(records)) {
    if (op.outputs.size() > 1)
      emitResultClass(op, os);
    emitSignature(op, os);
    emitBody(op, os);
  }
}

} // namespace kiln::tblgen
