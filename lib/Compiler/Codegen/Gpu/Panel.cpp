#include "lib/Compiler/Codegen/Gpu/Panel.h"

#include "lib/Compiler/Passes/Prim/Stages.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace kiln::codegen::gpu {
namespace {

/// Whether each `width` steps of `index` read an aligned run of elements, or
/// else only zeros.
bool readsChunks(prim::LoadOp load, const Dim &index, int64_t width) {
  Dim offset = load.getOffset();
  return offset.coefficientOf(index) == 1 && !transforms::readsData(offset) &&
         mod(offset - index, width) == 0 &&
         llvm::none_of(load.getConditions(),
                       [&](const Dim &each) {
                         return each.dependsOn(index) ||
                                transforms::readsData(each);
                       }) &&
         (!load.getNumConditions() ||
          matchPattern(load.getFillAttr(), m_PosZeroFloat()));
}

} // namespace

Value narrowFormOf(Value factor) {
  auto widening = factor.getDefiningOp<arith::ExtFOp>();
  return widening ? widening.getIn() : factor;
}

Panel::Panel(const transforms::Contraction &product,
             const transforms::Contraction::Operand &operand, int64_t size,
             const Tuning &tuning)
    : type(tuning.operandType(operand.factor.getContext())), size(size),
      depth(tuning.tile.depth), factor(operand.factor), loads(operand.loads),
      axis(operand.loops), terms(product.depth) {
  if (narrowFormOf(factor).getType() == type)
    factor = narrowFormOf(factor);
  runsAlongDepth =
      loads.empty() || llvm::any_of(loads, [&](prim::LoadOp load) {
        return load.getOffset().coefficientOf(terms.indices.back()) == 1;
      });
  const transforms::Nest &inner = runsAlongDepth ? terms : axis;
  width = kChunkBytes / elementBytes();
  // The padding puts the eight rows of a fragment in different banks.
  pitch = runsAlongDepth ? depth + width : size + 8;
  if (mod(inner.extents.back(), width) != 0)
    width = 1;
  if (auto load = factor.getDefiningOp<prim::LoadOp>();
      tuning.copiesAsynchronously && width > 1 && load &&
      load.getType() == type && readsChunks(load, inner.indices.back(), width))
    copied = load;
}

std::vector<Panel::Arrival> Panel::start(BlockEmitter &b, Value array,
                                         const Origin &origin) const {
  int64_t across = (runsAlongDepth ? depth : size) / width;
  std::vector<Arrival> arrivals;
  for (int64_t done = 0; done < chunks(); done += b.threads) {
    Dim position = floorDiv(b.thread + done, across),
        step = mod(b.thread + done, across) * width;
    if (!runsAlongDepth)
      std::swap(position, step);
    // Past an edge of the result, a thread repeats the last chunk.
    auto [outer, inner] =
        std::pair(std::pair(&axis, origin.position + position),
                  std::pair(&terms, origin.step + step));
    if (!runsAlongDepth)
      std::swap(outer, inner);
    Arrival chunk{
        b.neighbours(b.along(origin.point, *outer.first, outer.second),
                     *inner.first, inner.second, width),
        offsetOf(position, step), origin.end - 1 - origin.step - step};
    if (copied) {
      copy(b, array, chunk);
      continue;
    }
    for (prim::LoadOp load : loads)
      for (Point &point : chunk.points)
        b.valueAt(load, point);
    arrivals.push_back(std::move(chunk));
  }
  return arrivals;
}

void Panel::copy(BlockEmitter &b, Value array, Arrival &chunk) const {
  ImplicitLocOpBuilder &builder = b.builder;
  prim::LoadOp load = copied;
  Point &point = chunk.points.front();
  Dims conditions{chunk.remaining};
  for (const Dim &condition : load.getConditions())
    conditions.push_back(b.resolve(condition, point));
  Value base = b.storage.at(load.getSource()).base;
  Value source = b.e.addressAt(base, type, b.resolve(load.getOffset(), point));
  Value bytes = arith::ConstantIntOp::create(builder, kChunkBytes, 32);
  // What is not copied is filled with zeros.
  if (Value isReal = b.e.allHold(conditions)) {
    source = LLVM::SelectOp::create(builder, isReal, source, base);
    bytes = arith::SelectOp::create(
        builder, isReal, bytes, arith::ConstantIntOp::create(builder, 0, 32));
  }
  NVVM::CpAsyncOp::create(
      builder, b.e.addressAt(array, type, chunk.offset),
      LLVM::AddrSpaceCastOp::create(
          builder, builder.getType<LLVM::LLVMPointerType>(kGlobalMemory),
          source),
      kChunkBytes, NVVM::LoadCacheModifierKind::CG, bytes);
}

void Panel::finish(BlockEmitter &b, Value array,
                   MutableArrayRef<Arrival> arrivals) const {
  ImplicitLocOpBuilder &builder = b.builder;
  Type bits = builder.getIntegerType(8 * elementBytes());
  for (Arrival &chunk : arrivals) {
    Emitter::Values elements;
    for (Point &point : chunk.points) {
      Value element = b.valueAt(factor, point);
      if (element.getType() != type)
        element = arith::TruncFOp::create(builder, type, element);
      element = arith::BitcastOp::create(builder, bits, element);
      // Past the end of the sum both factors are zero, so no NaN is made.
      if (Value isReal = b.e.allHold(chunk.remaining))
        element = arith::SelectOp::create(
            builder, isReal, element,
            arith::ConstantIntOp::create(builder, bits, 0));
      elements.push_back(element);
    }
    b.writeTogether(array, chunk.offset, elements);
  }
}

} // namespace kiln::codegen::gpu
