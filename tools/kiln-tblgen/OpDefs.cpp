// The tables behind `tf::findOpDef`. They are constants, so that they cost
// nothing when a program starts.

#include "tools/kiln-tblgen/Declaration.h"
#include "tools/kiln-tblgen/Generators.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace kiln::tblgen {
namespace {

/// Defines an array, unless it would be empty, and returns how to refer to it.
template <typename Item, typename Format>
std::string emitArray(StringRef type, const std::string &name,
                      const std::vector<Item> &items, Format format,
                      raw_ostream &os) {
  if (items.empty())
    return "{}";
  // Formatting an item may define an array of its own.
  std::string elements;
  for (const Item &item : items)
    elements += "\n  " + std::string(format(item)) + ",";
  os << formatv("constexpr {0} {1}[] = {{{2}};\n", type, name, elements);
  return name;
}

std::string quote(StringRef text) { return "R\"(" + text.str() + ")\""; }

std::string formatArgument(const Argument &arg) {
  std::string dtypes = "0";
  for (const std::string &dtype : arg.dtypes)
    dtypes += " | bitOf(DType::" + dtype + ")";
  return formatv(R"({{"{0}", "{1}", "{2}", "{3}", {4}, {5}, {6}})",
                 arg.name.inGraphs(), arg.typeAttr, arg.typeDefault,
                 arg.countAttr, arg.isTypeList, arg.mayBeEmpty, dtypes);
}

std::string emitOp(const Declaration &op, raw_ostream &os) {
  std::string stem = "k" + op.identifier() + "_";
  auto formatAttribute = [&](const Attribute &attr) -> std::string {
    std::string choices =
        emitArray("StringRef", stem + attr.name.inCpp.str() + "_choices",
                  attr.choices, quote, os);
    return formatv(R"({{"{0}", AttrDef::{1}, "{2}", {3}, {4}, {5}})",
                   attr.name.inGraphs(), attr.kind, attr.name.inCpp, choices,
                   attr.isOptional, quote(attr.defaultValue));
  };
  std::array arrays{
      emitArray("ArgDef", stem + "inputs", op.inputs, formatArgument, os),
      emitArray("ArgDef", stem + "outputs", op.outputs, formatArgument, os),
      emitArray("AttrDef", stem + "attrs", op.attrs, formatAttribute, os),
      emitArray(
          "Fact", stem + "facts", op.facts,
          [](StringRef fact) { return "Fact::" + fact.str(); }, os),
      emitArray("StringRef", stem + "ignored", op.ignored, quote, os)};
  return formatv(R"({{"{0}", {1}, {2}, {3}, {4}, {5}, "{6}", "{7}", {8}})",
                 op.name, arrays[0], arrays[1], arrays[2], op.isPure, arrays[3],
                 op.plainForm, op.resourceForm, arrays[4]);
}

} // namespace

void emitOpDefs(const RecordKeeper &records, raw_ostream &os) {
  std::vector<Declaration> ops = readDeclarations(records);
  append_range(ops, readUnsupported(records));
  std::string name = "k" + sys::path::stem(records.getInputFilename()).str();
  if (ops.empty())
    os << "constexpr llvm::ArrayRef<OpDef> " << name << ";\n";
  emitArray(
      "OpDef", name, ops, [&](const Declaration &op) { return emitOp(op, os); },
      os);
}

} // namespace kiln::tblgen
