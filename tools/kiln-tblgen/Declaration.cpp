#include "tools/kiln-tblgen/Declaration.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/TableGen/Error.h"

using namespace llvm;

namespace kiln::tblgen {
namespace {

StringRef attrKind(const Record &op, const Record &attr) {
  // These share their storage with other kinds.
  if (const char *kind =
          StringSwitch<const char *>(attr.getValueAsString("summary"))
              .Case("shape", "Shape")
              .Case("list of strings", "StringList")
              .Case("list of dtypes", "TypeList")
              .Case("list of shapes", "ShapeList")
              .Default(nullptr))
    return kind;
  StringRef storage = attr.getValueAsString("storageType").trim();
  StringRef kind = StringSwitch<StringRef>(storage.rsplit("::").second)
                       .Case("BoolAttr", "Bool")
                       .Case("IntegerAttr", "Int")
                       .Case("FloatAttr", "Float")
                       .Case("StringAttr", "String")
                       .Case("TypeAttr", "Type")
                       .Case("ElementsAttr", "Tensor")
                       .Case("FlatSymbolRefAttr", "Function")
                       .Case("DenseI64ArrayAttr", "IntList")
                       .Case("DenseF32ArrayAttr", "FloatList")
                       .Case("ArrayAttr", "FunctionList")
                       .Default("");
  if (kind.empty())
    PrintFatalError(&op, "no TensorFlow attribute is stored as " + storage);
  return kind;
}

/// One tensor of an input or output, which may be a list.
const Record &tensorOf(const Record &entry) {
  return *(entry.isSubClassOf("Variadic") ? entry.getValueAsDef("baseType")
                                          : &entry);
}

void addDTypes(const Record &type, std::vector<std::string> &dtypes) {
  auto withWidth = [](StringRef stem, const Record &sized, int parts = 1) {
    return stem.str() + std::to_string(parts * sized.getValueAsInt("bitwidth"));
  };
  if (type.isSubClassOf("AnyTypeOf"))
    for (const Record *each : type.getValueAsListOfDefs("allowedTypes"))
      addDTypes(*each, dtypes);
  else if (type.getName() == "I1")
    dtypes.emplace_back("Bool");
  else if (type.isSubClassOf("I"))
    dtypes.push_back(withWidth("Int", type));
  else if (type.isSubClassOf("UI"))
    dtypes.push_back(withWidth("UInt", type));
  else if (type.isSubClassOf("F"))
    dtypes.push_back(withWidth("Float", type));
  else if (type.getName() == "BF16")
    dtypes.emplace_back("BFloat16");
  else if (type.getName() == "AnyComplex")
    dtypes.insert(dtypes.end(), {"Complex64", "Complex128"});
  else if (type.getName() == "TF_String")
    dtypes.emplace_back("String");
  else if (type.getName() != "AnyType")
    PrintFatalError(&type, "no dtype stands for this type");
}

std::vector<std::string> dtypesOf(const Record &entry) {
  std::vector<std::string> dtypes;
  if (!entry.getValueAsString("typeAttr").empty() &&
      tensorOf(entry).isSubClassOf("Of"))
    addDTypes(*tensorOf(entry).getValueAsDef("elementType"), dtypes);
  return dtypes;
}

StringRef elementsOf(const Record &entry) {
  StringRef summary = tensorOf(entry).getValueAsString("summary");
  summary.consume_front("tensor of ");
  summary.consume_back(" values");
  return summary;
}

/// Numbers and strings are written in protobuf's text format as in C++.
std::string defaultOf(const Record &attr) {
  if (attr.isSubClassOf("Omissible"))
    return attr.getValueAsString("meaning").str();
  if (!attr.isSubClassOf("DefaultValuedAttr"))
    return "";
  StringRef value = attr.getValueAsString("defaultValue");
  return attr.isSubClassOf("IntListOr")
             ? "[" + value.split('(').second.trim("{})").str() + "]"
             : value.str();
}

void readEntries(const Record &op, StringRef field,
                 std::vector<Argument> &tensors,
                 std::vector<Attribute> &attrs) {
  const DagInit *entries = op.getValueAsDag(field);
  for (unsigned i = 0; i < entries->getNumArgs(); ++i) {
    const Record &entry = *cast<DefInit>(entries->getArg(i))->getDef();
    Name name{entries->getArgNameStr(i)};
    if (entry.isSubClassOf("TF_Arg"))
      tensors.push_back({name, entry.getValueAsString("typeAttr"),
                         entry.getValueAsString("typeDefault"),
                         entry.getValueAsString("countAttr"), elementsOf(entry),
                         entry.getValueAsBit("isTypeList"),
                         entry.getValueAsBit("mayBeEmpty"), dtypesOf(entry)});
    else
      attrs.push_back({name, attrKind(op, entry),
                       entry.getValueAsBit("isOptional") ||
                           entry.isSubClassOf("DefaultValuedAttr"),
                       entry.isSubClassOf("Choices")
                           ? entry.getValueAsListOfStrings("choices")
                           : std::vector<StringRef>(),
                       defaultOf(entry)});
  }
}

Declaration readFacts(const Record &record) {
  Declaration op{record.getValueAsString("opName")};
  for (const Record *base : record.getSuperClasses())
    if (StringRef name = base->getName(); name.consume_front("Fact_"))
      op.facts.push_back(name);
  if (record.isSubClassOf("PlainForm"))
    op.plainForm = record.getValueAsString("plainForm");
  if (record.isSubClassOf("ResourceForm"))
    op.resourceForm = record.getValueAsString("resourceForm");
  if (record.isSubClassOf("Ignores"))
    op.ignored = record.getValueAsListOfStrings("ignored");
  return op;
}

} // namespace

std::vector<Declaration> readDeclarations(const RecordKeeper &records) {
  std::vector<Declaration> ops;
  for (const Record *record :
       records.getAllDerivedDefinitionsIfDefined("TF_Op")) {
    Declaration &op = ops.emplace_back(readFacts(*record));
    op.summary = record->getValueAsString("summary");
    op.limits = record->getValueAsString("limits");
    op.isPure = is_contained(record->getValueAsListOfDefs("traits"),
                             records.getDef("Stateless"));
    readEntries(*record, "arguments", op.inputs, op.attrs);
    readEntries(*record, "results", op.outputs, op.attrs);
  }
  return ops;
}

std::vector<Declaration> readUnsupported(const RecordKeeper &records) {
  std::vector<Declaration> ops;
  for (const Record *record :
       records.getAllDerivedDefinitionsIfDefined("TF_Unsupported"))
    ops.push_back(readFacts(*record));
  return ops;
}

std::vector<Attribute> givenAttributes(const Declaration &op) {
  // A `Const` has the dtype of its value.
  if (op.name == "Const")
    return op.attrs;
  StringSet<> settled = {""};
  for (const Argument &input : op.inputs) {
    settled.insert(input.typeAttr);
    settled.insert(input.countAttr);
  }
  std::vector<Attribute> given;
  auto add = [&](const Attribute &attr) {
    if (settled.insert(attr.name.inGraphs()).second)
      given.push_back(attr);
  };
  for (const Attribute &attr : op.attrs)
    add(attr);
  for (const Argument &output : op.outputs) {
    add({{output.countAttr}, "Int", false});
    add({{output.typeAttr},
         output.isTypeList ? "TypeList" : "Type",
         !output.typeDefault.empty()});
  }
  return given;
}

} // namespace kiln::tblgen
