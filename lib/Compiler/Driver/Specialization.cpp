#include "lib/Compiler/Driver/Specialization.h"

#include "dialects/exec/Exec.h"
#include "dialects/tf/CoreOps.h"
#include "lib/Compiler/Import/Constants.h"
#include "lib/Compiler/Import/EntryFunction.h"
#include "lib/Compiler/Lowering/EntryAttributes.h"
#include "lib/Compiler/Objects/Formulas.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;

namespace kiln::compiler {
namespace {

void replaceWithConstant(BlockArgument argument, const Tensor &tensor) {
  auto named =
      cast<func::FuncOp>(argument.getOwner()->getParentOp())
          .getArgAttrOfType<StringAttr>(argument.getArgNumber(), tf::kNameAttr);
  StringRef name = named ? named.getValue() : "cut";
  auto builder = OpBuilder::atBlockBegin(argument.getOwner());
  ElementsAttr value =
      import::toElementsAttr(tensor, name, builder.getContext());
  auto constant =
      tf::ConstOp::create(builder, NameLoc::get(builder.getStringAttr(name)),
                          TypeRange(value.getType()), ValueRange());
  constant.setValueAttr(value);
  argument.replaceAllUsesWith(constant);
}

} // namespace

runtime::Guard specialize(func::FuncOp entry,
                          ArrayRef<Specialization::Feed> feeds,
                          std::vector<runtime::Guard::Constant> constants) {
  runtime::Guard guard{.constants = std::move(constants)};
  for (const auto &[feed, value] : guard.constants)
    replaceWithConstant(entry.getArgument(feed), value);

  MLIRContext *context = entry.getContext();
  SmallVector<int64_t> example, typical;
  // A function that comes lowered has chosen its symbols already.
  size_t numLoweredSymbols = exec::numEntrySymbols(entry);
  for (auto [i, number] : llvm::enumerate(import::dropUnusedArguments(entry))) {
    const Specialization::Feed &feed = feeds[number];
    if (!feed.shape) {
      std::string name =
          entry.getArgAttrOfType<StringAttr>(i, tf::kNameAttr).str();
      throw Error(Code::InvalidArgument,
                  "the rank of input '" + name +
                      "' is unknown; give it with --shape, as in '" + name +
                      "=[?,3]'");
    }
    guard.arguments.push_back({number});
    if (numLoweredSymbols) {
      entry.setArgAttr(
          i, lowering::kDimsAttr,
          prim::DimsAttr::get(context, prim::shapeOf(entry.getArgument(i))));
      continue;
    }
    Dims dims;
    for (auto [axis, size] : llvm::enumerate(*feed.shape)) {
      dims.push_back(size < 0 ? Dim::size(example.size()) : size);
      if (size >= 0)
        continue;
      example.push_back(feed.example->shape()[axis]);
      typical.push_back(feed.typical.empty() ? 0 : feed.typical[axis]);
    }
    entry.getArgument(i).setType(
        import::typeOf({"", feed.example->dtype(), feed.shape}, context));
    entry.setArgAttr(i, lowering::kDimsAttr,
                     prim::DimsAttr::get(context, dims));
  }
  import::updateType(entry);
  entry->setAttr(lowering::kExampleAttr,
                 DenseI64ArrayAttr::get(context, example));
  if (llvm::any_of(typical, std::identity()))
    entry->setAttr(transforms::kTypicalAttr,
                   DenseI64ArrayAttr::get(context, typical));
  guard.numSymbols = example.size() + numLoweredSymbols;
  return guard;
}

void tighten(runtime::Guard &guard, func::FuncOp entry) {
  for (auto [i, argument] : llvm::enumerate(guard.arguments))
    for (const Dim &size :
         entry.getArgAttrOfType<prim::DimsAttr>(i, lowering::kDimsAttr)
             .getValue())
      argument.sizes.push_back(size.isConstant() ? size.constant()
                                                 : ~size.asAtom()->id);
  if (auto zeros =
          entry->getAttrOfType<prim::DimsAttr>(lowering::kAssumptionsAttr))
    for (const Dim &zero : zeros.getValue())
      guard.assumptions.push_back(toFormula(zero));
}

} // namespace kiln::compiler
