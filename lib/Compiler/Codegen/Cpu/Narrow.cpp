// A product with weights reads narrow copies of its operands, and its epilogue
// starts by scaling the sum back.

#include "kiln/Error.h"
#include "kiln/Precision.h"
#include "lib/Compiler/Codegen/Common/Target.h"
#include "lib/Compiler/Codegen/Cpu/NarrowCopy.h"
#include "lib/Compiler/Codegen/Passes.h"
#include "lib/Compiler/Passes/Prim/Invariance.h"
#include "lib/Compiler/Passes/Prim/StageBuilders.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;
using namespace kiln::transforms;

namespace kiln::codegen {

#define GEN_PASS_DEF_NARROWPASS
#include "lib/Compiler/Codegen/Passes.h.inc"

namespace {

using Format = NarrowCopy::Format;

constexpr int64_t kByteLimit = 127;

struct Formats {
  Format weights;
  /// Absent if they stay as they are.
  std::optional<Format> inputs;
};

/// A contraction of weights, and inputs that vary.
struct Product {
  struct Operand {
    prim::LoadOp load;
    /// The stage's loops that it depends on.
    Nest loops;
  };

  static std::optional<Product> match(prim::LoopsOp stage,
                                      const Invariance &invariance);
  std::optional<Formats> chooseFormats(Precision precision,
                                       const Target &target);

  Contraction contraction;
  Operand inputs, weights;
};

std::optional<Product> Product::match(prim::LoopsOp stage,
                                      const Invariance &invariance) {
  // Below this, making the copy costs about what it saves.
  constexpr int64_t kMinSide = 64;
  std::optional<Contraction> found = Contraction::match(stage);
  if (!found || exec::isOnGpu(stage) || !found->reduce.getType().isF32())
    return std::nullopt;
  Product product{*found, {found->rows.asLoad()}, {found->columns.asLoad()}};
  Dim width = found->columns.loops.size(), depth = found->depth.size();
  for (Operand *operand : {&product.inputs, &product.weights}) {
    prim::LoadOp load = operand->load;
    if (!load || load.getNumConditions() || readsData(load.getOffset()))
      return std::nullopt;
    for (auto [index, extent] :
         llvm::zip(stage.getLoopIndices(), stage.getExtents()))
      if (index != 0 && load.getOffset().dependsOn(index))
        operand->loops.add(index, extent);
    // A copy of windows that overlap would repeat their elements.
    if (estimate(operand->loops.size() * depth, stage) >
        estimate(kiln::product(prim::shapeOf(load.getSource())), stage))
      return std::nullopt;
  }
  if (!invariance.contains(product.weights.load.getSource()) ||
      invariance.contains(stage) || !depth.isConstant() ||
      !product.weights.loops.size().isConstant() ||
      product.weights.load.getOffset().anyLeaf(std::mem_fn(&Atom::isSymbol)) ||
      std::min(width.constant(), depth.constant()) < kMinSide)
    return std::nullopt;
  return product;
}

std::optional<Formats> Product::chooseFormats(Precision precision,
                                              const Target &target) {
  // With more rows, widening the weights costs more than their traffic.
  constexpr int64_t kFewRows = 32;
  Builder b(contraction.stage);
  Type i8 = b.getI8Type(), bf16 = b.getBF16Type();
  int64_t room = INT32_MAX / kByteLimit / contraction.depth.size().constant();
  bool isInteger = precision == Precision::Int8 && room >= kByteLimit;
  if (isInteger && target.integerDot == Target::Pairs)
    return Formats{{i8, kByteLimit, 2},
                   {{b.getI16Type(), std::min<int64_t>(room, INT16_MAX), 2}}};
  if (isInteger && target.integerDot != Target::None) {
    Type part =
        target.integerDot == Target::Vnni ? b.getIntegerType(8, false) : i8;
    return Formats{{i8, kByteLimit, 4}, {{part, kByteLimit, 4}}};
  }
  if (target.hasBFloat16Dot)
    return Formats{{bf16, 0, 2}, {{bf16, 0, 2}}};
  if (estimate(contraction.rows.loops.size(), contraction.stage) > kFewRows)
    return std::nullopt;
  return Formats{isInteger ? Format{i8, kByteLimit} : Format{bf16}};
}

class Narrower {
public:
  void narrow(Product &product, const Formats &formats) {
    Contraction &contraction = product.contraction;
    ImplicitLocOpBuilder b(contraction.reduce.getLoc(), contraction.stage);
    NarrowCopy weights(b, product.weights.load, product.weights.loops,
                       contraction.depth, formats.weights);
    std::optional<NarrowCopy> inputs;
    if (formats.inputs)
      inputs = copyOfInputs(b, product, *formats.inputs);
    Value excess = inputs && formats.inputs->part.isUnsignedInteger()
                       ? excessOf(b, weights, product.weights.loops)
                       : nullptr;

    b.setInsertionPoint(contraction.reduce);
    auto load = [&](Value tensor, const Product::Operand &operand,
                    const Dims &step = {}) -> Value {
      Dims index = operand.loops.indices;
      index.append(step);
      return prim::LoadOp::create(b, tensor, index);
    };
    Type real = b.getF32Type();
    Type type = inputs && inputs->steps ? b.getI32Type() : real;
    auto term = [&](const Dims &step) -> Value {
      Value weight = load(weights.words, product.weights, step);
      if (inputs)
        return prim::DotOp::create(
            b, type, load(inputs->words, product.inputs, step), weight,
            formats.inputs->part, formats.weights.part);
      weight = weights.steps
                   ? arith::SIToFPOp::create(b, real, weight).getResult()
                   : arith::ExtFOp::create(b, real, weight);
      prim::LoadOp old = product.inputs.load;
      Value input = prim::LoadOp::create(
          b, old.getSource(),
          substitute(old.getOffset(), contraction.depth.indices, step));
      return arith::MulFOp::create(b, input, weight);
    };
    Dims depth = contraction.depth.extents;
    depth.back() = ceilDiv(depth.back(), formats.weights.perWord);
    Value sum = buildReduce(b,
                            type == real ? arith::AtomicRMWKind::addf
                                         : arith::AtomicRMWKind::addi,
                            depth, type, term);
    if (excess)
      sum = arith::SubIOp::create(b, sum, load(excess, product.weights));
    if (type != real)
      sum = arith::MulFOp::create(b, arith::SIToFPOp::create(b, real, sum),
                                  load(inputs->steps, product.inputs));
    if (weights.steps)
      sum = arith::MulFOp::create(b, sum, load(weights.steps, product.weights));
    contraction.reduce.replaceAllUsesWith(sum);
    contraction.reduce.erase();
  }

private:
  /// What the offset of unsigned inputs adds to each column's sums.
  static Value excessOf(ImplicitLocOpBuilder &b, const NarrowCopy &weights,
                        const Nest &columns) {
    Type i32 = b.getI32Type();
    Dims depth = prim::shapeOf(weights.parts);
    depth.erase(depth.begin(), depth.begin() + columns.indices.size());
    return buildMap(b, columns.extents, i32, [&](const Dims &outer) -> Value {
      Value sum = buildReduce(
          b, arith::AtomicRMWKind::addi, depth, i32, [&](const Dims &inner) {
            Dims index = outer;
            index.append(inner);
            return Value(arith::ExtSIOp::create(
                b, i32, prim::LoadOp::create(b, weights.parts, index)));
          });
      return arith::MulIOp::create(b, sum,
                                   arith::ConstantIntOp::create(b, i32, 128));
    });
  }

  /// Products of the same inputs, such as attention's three, share a copy.
  NarrowCopy copyOfInputs(ImplicitLocOpBuilder &b, Product &product,
                          const Format &format) {
    auto &[load, rows] = product.inputs;
    const Nest &depth = product.contraction.depth;
    Dims loops = rows.indices, layout = rows.extents;
    loops.append(depth.indices);
    layout.append(depth.extents);
    Dims numbered = llvm::map_to_vector<4>(
        llvm::seq(loops.size()), [](int64_t i) { return Dim::variable(i); });
    layout.append({static_cast<int64_t>(rows.indices.size()),
                   substitute(load.getOffset(), loops, numbered)});
    auto &known = copies[{load.getSource(), b.getInsertionBlock()}];
    for (const Copy &each : known)
      if (each.layout == layout && each.format == format)
        return each.copy;
    known.push_back({layout, format, NarrowCopy(b, load, rows, depth, format)});
    return known.back().copy;
  }

  struct Copy {
    Dims layout;
    Format format;
    NarrowCopy copy;
  };
  DenseMap<std::pair<Value, Block *>, SmallVector<Copy, 1>> copies;
};

struct NarrowPass : impl::NarrowPassBase<NarrowPass> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Target> target = Target::named(isa, getOperation());
    if (failed(target))
      return signalPassFailure();
    try {
      if (Precision least = precisionNamed(precision.getValue());
          least >= Precision::BFloat16)
        for (auto function : getOperation().getOps<func::FuncOp>())
          narrow(function, least, *target);
    } catch (const Error &error) {
      emitError(getOperation().getLoc(), error.what());
      signalPassFailure();
    }
  }

  static void narrow(func::FuncOp function, Precision least,
                     const Target &target) {
    Invariance invariance(function);
    SmallVector<Product, 0> products;
    function.walk([&](prim::LoopsOp stage) {
      if (std::optional<Product> product = Product::match(stage, invariance))
        products.push_back(*product);
    });
    Narrower narrower;
    for (Product &product : products)
      if (std::optional<Formats> formats = product.chooseFormats(least, target))
        narrower.narrow(product, *formats);
  }
};

} // namespace
} // namespace kiln::codegen
