#include "tools/kiln-tblgen/Declaration.h"
#include "tools/kiln-tblgen/Generators.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"

#include <regex>

using namespace llvm;

namespace kiln::tblgen {
namespace {

/// Replaces MLIR's words for types with TensorFlow's.
std::string inTensorFlowTerms(StringRef elements) {
  static const std::pair<std::regex, const char *> kTerms[] = {
      {std::regex("any type"), "any"},
      {std::regex("1-bit signless integer"), "bool"},
      {std::regex("(\\d+)-bit signless integer"), "int$1"},
      {std::regex("(\\d+)-bit unsigned integer"), "uint$1"},
      {std::regex("complex type with 32-bit float elements"), "complex64"},
      {std::regex("complex type with 64-bit float elements"), "complex128"},
      {std::regex("(\\d+)-bit float"), "float$1"},
      {std::regex("bfloat16 type"), "bfloat16"},
      {std::regex("complex-type"), "complex"}};
  std::string text = elements.str();
  for (const auto &[pattern, term] : kTerms)
    text = std::regex_replace(text, pattern, term);
  return text;
}

/// The choices for each type attribute or, if there is none, the fixed dtypes.
std::string describeDTypes(const Declaration &op) {
  SmallVector<std::string> chosen;
  SetVector<StringRef> fixed;
  StringSet<> seen;
  for (const Argument &arg : concat<const Argument>(op.inputs, op.outputs))
    if (arg.typeAttr.empty())
      fixed.insert(arg.typeDefault);
    else if (seen.insert(arg.typeAttr).second)
      chosen.push_back("`" + arg.typeAttr.str() +
                       "`: " + inTensorFlowTerms(arg.elements));
  return chosen.empty() ? join(fixed, ", ") : join(chosen, "; ");
}

bool isHostCall(const RecordKeeper &records, const Declaration &op) {
  return any_of(
      records.getAllDerivedDefinitions("HostCalls"), [&](const Record *calls) {
        std::vector<const Record *> ops = calls->getValueAsListOfDefs("ops");
        return ops.empty() || any_of(ops, [&](const Record *each) {
                 return each->getValueAsString("opName") == op.name;
               });
      });
}

std::string cell(StringRef text) {
  return std::regex_replace(text.str(), std::regex("\\|"), "\\|");
}

} // namespace

void emitDocs(const RecordKeeper &records, raw_ostream &os) {
  std::vector<Declaration> ops = readDeclarations(records);
  if (ops.empty())
    return;
  StringRef family = sys::path::stem(records.getInputFilename());
  family.consume_back("Ops");
  os << "\n## " << family << "\n\n"
     << "| Op | Summary | Dtypes | Devices | Limits |\n|---|---|---|---|---|\n";
  std::ranges::sort(ops, std::less(), &Declaration::name);
  for (const Declaration &op : ops)
    os << "| `" << op.name << "` | " << cell(op.summary) << " | "
       << describeDTypes(op) << " | "
       << (isHostCall(records, op) ? "CPU" : "CPU, GPU") << " | "
       << cell(op.limits) << " |\n";
}

} // namespace kiln::tblgen
