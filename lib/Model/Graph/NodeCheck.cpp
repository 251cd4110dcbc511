#include "lib/Model/Graph/NodeCheck.h"

#include "lib/Model/Formats/TensorProto.h"
#include "lib/Model/Graph/UserOp.h"

#include "llvm/ADT/StringExtras.h"

namespace kiln::model {
namespace {

[[noreturn]] void refuse(const llvm::Twine &cause) {
  throw Error(Code::InvalidArgument, cause.str());
}

std::string nameOfType(proto::DataType type) {
  return type == proto::DT_RESOURCE ? "resource"
         : type == proto::DT_VARIANT
             ? "variant"
             : std::string(nameOf(formats::toDType(type)));
}

/// "float16, float32 or float64".
std::string listDTypes(uint32_t dtypes) {
  std::vector<std::string> names;
  for (int number = 1; number <= proto::DT_UINT64; ++number)
    if (std::optional<DType> dtype = dtypeFromNumber(number);
        dtype && (dtypes & tf::bitOf(*dtype)))
      names.emplace_back(nameOf(*dtype));
  llvm::sort(names, [](llvm::StringRef a, llvm::StringRef b) {
    return a.compare_numeric(b) < 0;
  });
  return llvm::join(names.begin(), names.end() - 1, ", ") +
         (names.size() > 1 ? " or " : "") + names.back();
}

void checkType(const char *side, const tf::ArgDef &arg, proto::DataType type) {
  if (type == proto::DT_INVALID)
    refuse("requires attribute '" + arg.typeAttr + "'");
  std::string name = nameOfType(type);
  std::optional<DType> dtype = formats::findDType(type);
  if (arg.typeAttr.empty()
          ? llvm::StringRef(name) != arg.typeDefault
          : arg.dtypes && !(dtype && (arg.dtypes & tf::bitOf(*dtype))))
    refuse(side + (" '" + arg.name) + "' must be " +
           (arg.typeAttr.empty() ? arg.typeDefault.str()
                                 : listDTypes(arg.dtypes)) +
           ", not " + name);
}

void checkTypes(const char *side, const proto::NodeDef &node,
                llvm::ArrayRef<tf::ArgDef> args,
                llvm::ArrayRef<proto::DataType> types) {
  for (const tf::ArgDef &arg : args) {
    size_t count = dataTypesOf(node, arg).size();
    if (!count && !arg.mayBeEmpty)
      refuse("needs at least one tensor in '" + arg.name + "'");
    for (proto::DataType type : types.take_front(count))
      checkType(side, arg, type);
    types = types.drop_front(count);
  }
}

void checkAttribute(const proto::NodeDef &node, const tf::AttrDef &attr,
                    const Library &library) {
  const proto::AttrValue *value =
      findAttr(node, attr.name, storageOf(attr.kind));
  if (!value && !attr.isOptional)
    refuse("requires attribute '" + attr.name + "'");
  if (!value)
    return;
  if (std::optional<std::string> fault = refuseChoice(attr, value->s()))
    refuse(*fault);
  for (llvm::StringRef function : functionsIn(node, attr))
    library.get(function);
  if (value->has_shape())
    formats::toShape(value->shape());
  llvm::for_each(value->list().shape(), formats::toShape);
}

} // namespace

void checkInputCount(const proto::NodeDef &node, size_t given,
                     const Library &library) {
  const proto::FunctionDef *callee = library.find(node.op());
  size_t expected =
      callee ? callee->signature().input_arg_size()
             : dataTypesOf(node, tf::findOpDef(node.op())->inputs).size();
  if (expected != given)
    refuse("it takes " + llvm::Twine(expected) +
           (expected == 1 ? " input" : " inputs") + ", but has " +
           llvm::Twine(given));
}

void checkNode(const proto::NodeDef &node,
               llvm::ArrayRef<proto::DataType> inputs, const Library &library) {
  checkInputCount(node, inputs.size(), library);
  if (library.find(node.op()))
    return;
  const tf::OpDef &def = *tf::findOpDef(node.op());
  if (const UserOp *op = findUserOp(node.op()))
    op->complete(node);
  for (const tf::AttrDef &attr : def.attrs)
    checkAttribute(node, attr, library);
  checkTypes("input", node, def.inputs, inputs);
  checkTypes("output", node, def.outputs, dataTypesOf(node, def.outputs));
}

} // namespace kiln::model
