#include "tools/tf-opt/InputShapes.h"

#include "dialects/tf/TF.h"
#include "kiln/Error.h"
#include "lib/Compiler/Import/EntryFunction.h"
#include "lib/Model/Formats/InputNames.h"
#include "lib/Model/Graph/Names.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace kiln::tools {
namespace {

Error refusal(StringRef assignment, const Twine &cause) {
  return {Code::InvalidArgument,
          ("--shape " + assignment + ": " + cause).str()};
}

/// Nothing stands for a scalar.
Shape parseSizes(StringRef text, StringRef assignment) {
  Shape sizes;
  if (text.empty())
    return sizes;
  for (StringRef word : llvm::split(text, 'x'))
    if (int64_t &size = sizes.emplace_back(ShapedType::kDynamic);
        word != "?" && (word.getAsInteger(10, size) || size < 0))
      throw refusal(assignment, "'" + word +
                                    "' is neither a size nor ?; write sizes as "
                                    "in 1x224x?x3");
  return sizes;
}

BlockArgument findInput(func::FuncOp entry, StringRef name,
                        StringRef assignment) {
  std::vector<std::string> names;
  for (BlockArgument argument : entry.getArguments()) {
    unsigned number = argument.getArgNumber();
    auto own = entry.getArgAttrOfType<StringAttr>(number, tf::kNameAttr);
    names.push_back(own ? own.str() : "arg" + std::to_string(number));
    if (formats::namesSameTensor(names.back(), name.str()))
      return argument;
  }
  throw refusal(assignment, "no input is named '" + name + "'" +
                                model::offerChoices(name, names));
}

} // namespace

void fixInputShape(ModuleOp module, StringRef assignment) {
  func::FuncOp entry = import::entryOf(module);
  if (!assignment.contains('='))
    throw refusal(assignment, "write it as NAME=1x224x224x3");
  if (!entry || !entry.getBody().hasOneBlock())
    throw refusal(assignment, "there is no function @main of one block");
  auto [name, text] = assignment.rsplit('=');
  BlockArgument input = findInput(entry, name, assignment);
  Shape sizes = parseSizes(text, assignment);
  auto declared = dyn_cast<TensorType>(input.getType());
  auto ranked = dyn_cast<RankedTensorType>(input.getType());
  if (!declared || (ranked && ranked.getEncoding()))
    throw refusal(assignment, "the module has been lowered");
  if (ranked && failed(verifyCompatibleShape(ranked.getShape(), sizes)))
    throw refusal(assignment,
                  "the input has shape " + toString(ranked.getShape().vec()));
  if (ranked)
    for (auto [size, known] : llvm::zip(sizes, ranked.getShape()))
      size = std::max(size, known);
  input.setType(declared.clone(sizes));
  import::updateType(entry);
}

} // namespace kiln::tools
