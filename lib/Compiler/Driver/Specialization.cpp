#include "lib/Compiler/Driver/Specialization.h"

#include "dialects/prim/Prim.h"
#include "dialects/tf/CoreOps.h"
#include "lib/Compiler/Import/Constants.h"
#include "lib/Compiler/Import/EntryFunction.h"
#include "lib/Compiler/Lowering/EntryAttributes.h"
#include "runtime/Borrowed.h"

using namespace mlir;

namespace kiln::session {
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

Guard specialize(func::FuncOp entry, Arguments feeds, ArrayRef<Shape> shapes,
                 std::vector<Guard::Constant> constants) {
  Guard guard{.constants = std::move(constants)};
  for (const auto &[feed, value] : guard.constants)
    replaceWithConstant(entry.getArgument(feed), value);

  MLIRContext *context = entry.getContext();
  SmallVector<int64_t> example;
  for (auto [i, feed] : llvm::enumerate(import::dropUnusedArguments(entry))) {
    const Tensor &tensor = *feeds[feed];
    Dims dims;
    for (auto [size, fed] : llvm::zip(shapes[feed], tensor.shape())) {
      dims.push_back(size < 0 ? Dim::size(example.size()) : size);
      if (size < 0)
        example.push_back(fed);
    }
    entry.getArgument(i).setType(
        import::typeOf({"", tensor.dtype(), shapes[feed]}, context));
    entry.setArgAttr(i, lowering::kDimsAttr,
                     prim::DimsAttr::get(context, dims));
    guard.arguments.push_back({feed, std::move(dims)});
  }
  import::updateType(entry);
  entry->setAttr(lowering::kExampleAttr,
                 DenseI64ArrayAttr::get(context, example));
  guard.numSymbols = example.size();
  return guard;
}

void tighten(Guard &guard, func::FuncOp entry) {
  for (auto [i, argument] : llvm::enumerate(guard.arguments))
    argument.shape =
        Dims(entry.getArgAttrOfType<prim::DimsAttr>(i, lowering::kDimsAttr)
                 .getValue());
  if (auto zeros =
          entry->getAttrOfType<prim::DimsAttr>(lowering::kAssumptionsAttr))
    guard.assumptions = Dims(zeros.getValue());
}

std::vector<Guard::Constant> neededValues(func::FuncOp entry,
                                          const Guard &guard, Arguments feeds) {
  std::vector<Guard::Constant> needed;
  for (auto [i, argument] : llvm::enumerate(guard.arguments))
    if (entry.getArgAttr(i, lowering::kNeedsValueAttr))
      needed.push_back({argument.feed, runtime::toHost(*feeds[argument.feed])});
  for (Guard::Constant &constant : needed)
    runtime::stopBorrowing(constant.value);
  return needed;
}

} // namespace kiln::session
