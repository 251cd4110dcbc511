#include "lib/Compiler/Import/EntryFunction.h"

#include "dialects/tf/TF.h"

using namespace mlir;

namespace kiln::import {

func::FuncOp entryOf(ModuleOp module) {
  return module.lookupSymbol<func::FuncOp>(kEntryName);
}

TensorType typeOf(const TensorSpec &spec, MLIRContext *context) {
  Type element = tf::elementTypeOf(*spec.dtype, context);
  if (!spec.shape)
    return UnrankedTensorType::get(element);
  Shape sizes = *spec.shape;
  llvm::replace(sizes, int64_t{-1}, ShapedType::kDynamic);
  return RankedTensorType::get(sizes, element);
}

TensorSpec specOf(std::string name, Type type) {
  TensorSpec spec{std::move(name), tf::dtypeOf(type)};
  if (auto ranked = dyn_cast<RankedTensorType>(type)) {
    spec.shape = ranked.getShape().vec();
    llvm::replace(*spec.shape, ShapedType::kDynamic, int64_t{-1});
  }
  return spec;
}

void updateType(func::FuncOp function) {
  Block &block = function.front();
  function.setType(FunctionType::get(function.getContext(),
                                     block.getArgumentTypes(),
                                     block.back().getOperandTypes()));
}

void nameInterface(func::FuncOp function, ArrayRef<std::string> arguments,
                   ArrayRef<std::string> results) {
  Builder builder(function);
  // Setting them one by one would leave the context a list for each.
  auto dictionaries = [&](ArrayRef<std::string> names) {
    return llvm::map_to_vector(names, [&](const std::string &name) {
      return builder.getDictionaryAttr(
          builder.getNamedAttr(tf::kNameAttr, builder.getStringAttr(name)));
    });
  };
  function.setAllArgAttrs(dictionaries(arguments));
  function.setAllResultAttrs(dictionaries(results));
}

SmallVector<size_t> dropUnusedArguments(func::FuncOp function) {
  SmallVector<size_t> kept;
  BitVector unused(function.getNumArguments());
  for (auto [i, argument] : llvm::enumerate(function.getArguments())) {
    if (argument.use_empty())
      unused.set(i);
    else
      kept.push_back(i);
  }
  // A func.func may have any number of arguments, so this cannot fail.
  (void)function.eraseArguments(unused);
  return kept;
}

} // namespace kiln::import
