#include "dialects/tf/XlaOps.h"
#include "lib/Compiler/Lowering/Lowerings.h"
#include "lib/Compiler/Lowering/Shared/Einsum.h"
#include "lib/Compiler/Lowering/Shared/Sequences.h"
#include "lib/Compiler/Lowering/StableHlo/Node.h"

using namespace mlir;

namespace kiln::lowering {
namespace {

/// An operand that has a number for each axis of `input`.
Dims forEachAxis(TensorBuilder &b, const Tensor &input, Value operand,
                 StringRef role) {
  Dims numbers = b.dims(b.get(operand, 1, role));
  if (numbers.size() != input.rank())
    b.fail(role, " must have a number for each axis of shape ", input.shape(),
           ", and not ", numbers.size());
  return numbers;
}

/// The nearest place to `wanted` at which a block of `shape` fits in `input`.
Dims clampStart(TensorBuilder &b, const Tensor &input, Dims wanted,
                const Dims &shape) {
  if (shape.size() != input.rank())
    b.fail("a block of shape ", shape, " does not fit shape ", input.shape());
  for (auto [start, size, whole] : llvm::zip(wanted, shape, input.shape())) {
    b.require(whole - size, "a block of shape ", shape, " does not fit shape ",
              input.shape());
    start = whole == size ? 0 : b.toSize(min(max(start, 0), whole - size));
  }
  return wanted;
}

Tensor lowerDynamicSlice(TensorBuilder &b, tf::XlaDynamicSliceOp op) {
  Tensor input = b.get(op.getInput());
  Dims shape = b.sizes(b.get(op.getSizeIndices(), 1, "size_indices"));
  Dims wanted = forEachAxis(b, input, op.getStartIndices(), "start_indices");
  return b.slice(input, clampStart(b, input, wanted, shape), shape);
}

Tensor lowerDynamicUpdateSlice(TensorBuilder &b,
                               tf::XlaDynamicUpdateSliceOp op) {
  Tensor input = b.get(op.getInput()), update = b.get(op.getUpdate());
  Dims wanted = forEachAxis(b, input, op.getIndices(), "indices");
  return b.insert(input, update, clampStart(b, input, wanted, update.shape()));
}

Tensor lowerPad(TensorBuilder &b, tf::XlaPadOp op) {
  Tensor input = b.get(op.getInput());
  Tensor value = b.get(op.getPaddingValue(), 0, "padding_value");
  Dims low = forEachAxis(b, input, op.getPaddingLow(), "padding_low");
  Dims high = forEachAxis(b, input, op.getPaddingHigh(), "padding_high");
  Dims gaps =
      forEachAxis(b, input, op.getPaddingInterior(), "padding_interior");
  b.require(gaps, "padding_interior cannot be negative, as in ", gaps);
  Dims shape, steps;
  for (auto [size, before, after, gap] :
       llvm::zip(input.shape(), low, high, gaps)) {
    steps.push_back(b.toSize(gap) + 1);
    Dim padded = before + size + max(size - 1, 0) * gap + after;
    b.require(padded, "paddings ", low, " and ", high,
              " crop more than there is of shape ", input.shape());
    shape.push_back(b.toSize(padded));
  }
  return b.map(shape, input.dtype(), [&](Index index) {
    Dims source, conditions;
    for (auto [position, before, step, size] :
         llvm::zip(index, low, steps, input.shape())) {
      source.push_back(floorDiv(position - before, step));
      conditions.append({source.back(), size - 1 - source.back(),
                         -mod(position - before, step)});
    }
    return elementOr(input, source, conditions, value());
  });
}

Tensors lowerCallModule(TensorBuilder &b, tf::XlaCallModuleOp op) {
  constexpr int64_t kOldest = 5, kNewest = 10;
  if (auto version = static_cast<int64_t>(op.getVersion());
      version < kOldest || version > kNewest)
    b.unsupported("its version is ", version, ", and only ", kOldest, " to ",
                  kNewest, " are known");
  std::optional<hlo::Module> module;
  try {
    module.emplace(op.getModule());
  } catch (const Error &error) {
    b.unsupported(error.what());
  }
  Region *main = module->find("main");
  if (!main || main->empty())
    b.fail("its module has no function 'main'");
  if (llvm::any_of(main->getArgumentTypes(), llvm::IsaPred<NoneType>))
    b.unsupported("a module with ordered effects is not supported");
  int64_t fuel = 1 << 22;
  hlo::Frame frame{b, *module, fuel};
  hlo::Node entry(frame, main->getParentOp());
  Tensors arguments = b.get(op.getArgs());
  // A module for several platforms is first told which one it is on.
  if (ArrayAttr platforms = op.getPlatformsAttr();
      platforms && platforms.size() > 1) {
    entry.expect(main->getNumArguments() > 0);
    size_t cpu = llvm::find(platforms, b.builder.getStringAttr("CPU")) -
                 platforms.begin();
    arguments.insert(arguments.begin(),
                     b.full({}, entry.dtypeOf(main->getArgument(0).getType()),
                            static_cast<double>(cpu % platforms.size())));
  }
  for (auto [argument, type] : llvm::zip(arguments, main->getArgumentTypes())) {
    entry.expect(isa<RankedTensorType>(type));
    Dims declared;
    for (auto [axis, size] : llvm::enumerate(cast<TensorType>(type).getShape()))
      declared.push_back(size >= 0                ? size
                         : axis < argument.rank() ? argument.dim(axis)
                                                  : -1);
    argument = b.reshape(
        argument, b.requireSameShape(argument.shape(), declared,
                                     "it was exported for shape ", declared,
                                     ", not ", argument.shape()));
  }
  Tensors results = hlo::run(frame, *main, arguments);
  entry.expect(llvm::equal(results, op.getResults(),
                           [](const Tensor &tensor, Value result) {
                             return tensor.dtype() == dtypeOf(result);
                           }));
  return results;
}

} // namespace

void addXlaLowerings(Lowerings &lowerings) {
  lowerings.add<tf::XlaDynamicSliceOp>(lowerDynamicSlice);
  lowerings.add<tf::XlaDynamicUpdateSliceOp>(lowerDynamicUpdateSlice);
  lowerings.add<tf::XlaPadOp>(lowerPad);
  lowerings.add<tf::XlaCallModuleOp>(lowerCallModule);
  lowerings.add<tf::XlaEinsumOp>([](TensorBuilder &b, tf::XlaEinsumOp op) {
    return einsum(b, op.getEquation(), b.get(op->getOperands()));
  });
  lowerings.add<tf::XlaShardingOp, tf::XlaOptimizationBarrierOp>(
      [](TensorBuilder &b, Operation *op) {
        return b.getAny(op->getOperands());
      });
}

} // namespace kiln::lowering
