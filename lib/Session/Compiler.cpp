#include "lib/Session/Compiler.h"

#include "dialects/prim/Prim.h"
#include "dialects/tf/CoreOps.h"
#include "lib/Import/Constants.h"
#include "lib/Import/EntryFunction.h"

#include "lib/Jit/Jit.h"
#include "lib/Lowering/EntryAttributes.h"
#include "lib/Pipelines/Driver.h"
#include "lib/Session/PlacementLog.h"
#include "lib/Session/Slicing.h"
#include "lib/Session/StateShapes.h"

using namespace mlir;

namespace kiln::session {
namespace {

using import::entryOf;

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

/// Gives `entry` ranked arguments, with a symbol for each unknown size and the
/// fed sizes as their example. The guard is that of the unlowered function.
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

/// Adds to `guard` what the lowering of `entry` came to assume.
void tighten(Guard &guard, func::FuncOp entry) {
  for (auto [i, argument] : llvm::enumerate(guard.arguments))
    argument.shape =
        Dims(entry.getArgAttrOfType<prim::DimsAttr>(i, lowering::kDimsAttr)
                 .getValue());
  if (auto zeros =
          entry->getAttrOfType<prim::DimsAttr>(lowering::kAssumptionsAttr))
    guard.assumptions = Dims(zeros.getValue());
}

/// The arguments that a failed lowering asked to have as constants.
std::vector<Guard::Constant> neededValues(func::FuncOp entry,
                                          const Guard &guard, Arguments feeds) {
  std::vector<Guard::Constant> needed;
  for (auto [i, argument] : llvm::enumerate(guard.arguments))
    if (entry.getArgAttr(i, lowering::kNeedsValueAttr))
      needed.push_back({argument.feed, runtime::toHost(*feeds[argument.feed])});
  return needed;
}

} // namespace

bool isShapeLike(const Tensor &tensor) {
  constexpr int64_t kMaxElements = 64;
  return tensor.size() <= kMaxElements &&
         llvm::is_contained({DType::Bool, DType::Int32, DType::Int64},
                            tensor.dtype());
}

std::unique_ptr<Variant> Compiler::compile(const import::Model &model,
                                           const import::Request &request,
                                           size_t begin, Arguments feeds,
                                           ArrayRef<Shape> shapes) {
  runtime::Clock::time_point start = runtime::Clock::now();
  std::shared_ptr<MLIRContext> context = createContext();

  PipelineOptions options{placement.gpu != nullptr, placement.isSoft,
                          placement.isResident};
  options.threads = threads;
  std::vector<Guard::Constant> constants;
  std::optional<size_t> end;
  // Each failure makes one more argument a constant, or the piece shorter.
  while (true) {
    OwningOpRef<ModuleOp> module = model.import(request, *context);
    if (std::optional<Error> error =
            advance(*module, Phase::Imported, Phase::Inlined, options))
      throw Error(*error);
    Slicer slicer(entryOf(*module));
    if (begin)
      slicer.dropBefore(begin);
    if (end)
      slicer.dropFrom(*end);
    Guard guard = specialize(entryOf(*module), feeds, shapes, constants);
    declareStateShapes(*module, environment.resources);
    std::optional<PlacementLog> log;
    if (placement.log)
      log.emplace(*module, options.usesGpu);

    if (std::optional<Error> error =
            advance(*module, Phase::Inlined, Phase::Planned, options)) {
      std::vector needed = neededValues(entryOf(*module), guard, feeds);
      std::optional<size_t> cut = slicer.requestedCut();
      if (cut &&
          (needed.empty() ||
           !std::ranges::all_of(needed, isShapeLike, &Guard::Constant::value)))
        end = cut;
      else if (!needed.empty())
        llvm::append_range(constants, needed);
      else
        throw Error(*error);
      continue;
    }
    tighten(guard, entryOf(*module));
    if (log)
      llvm::for_each(log->lines(*module), placement.log);
    runtime::Program program =
        jit::load(*module, {environment, context, threads, placement.gpu});
    count(start, program);
    auto variant =
        std::make_unique<Variant>(std::move(guard), std::move(program));
    variant->end = end;
    return variant;
  }
}

void Compiler::count(runtime::Clock::time_point start,
                     const runtime::Program &program) {
  std::lock_guard lock(mutex);
  totals.compileTime += runtime::Clock::now() - start;
  totals.kernels += std::ssize(program.sites);
  ++totals.compilations;
}

SessionStatistics Compiler::statistics() const {
  std::lock_guard lock(mutex);
  return totals;
}

} // namespace kiln::session
