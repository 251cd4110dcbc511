// The loads and stores of a tile.

#include "lib/Compiler/Codegen/Cpu/TileEmitter.h"

#include "lib/Compiler/Codegen/Cpu/Schedule.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace kiln::codegen {
namespace {

/// Booleans are stored as bytes. The half types are moved as integers, which
/// every target can mask.
Type memoryTypeOf(Type element) {
  int64_t bytes = prim::elementBytes(element);
  return bytes > 2 ? element
                   : IntegerType::get(element.getContext(), 8 * bytes);
}

TypedAttr inMemory(TypedAttr element) {
  Type type = memoryTypeOf(element.getType());
  if (type == element.getType())
    return element;
  if (auto real = dyn_cast<FloatAttr>(element))
    return IntegerAttr::get(type, real.getValue().bitcastToAPInt());
  return IntegerAttr::get(type, cast<IntegerAttr>(element).getValue().zext(8));
}

/// A complex number is aligned only as its parts are.
uint32_t alignmentOf(Type element) {
  int64_t bytes = prim::elementBytes(element);
  return bytes > 4 && element.isInteger() ? bytes / 2 : bytes;
}

Type withLanes(Type element, int64_t lanes) {
  return lanes ? VectorType::get(lanes, element) : element;
}

/// Converts between an element type and its type in memory.
Value convert(ImplicitLocOpBuilder &builder, Value value, Type element) {
  Type from = getElementTypeOrSelf(value),
       to = withLanes(element, lanesOf(value));
  if (from == element)
    return value;
  if (from.isInteger(1))
    return arith::ExtUIOp::create(builder, to, value);
  if (element.isInteger(1))
    return arith::CmpIOp::create(
        builder, arith::CmpIPredicate::ne, value,
        arith::ConstantOp::create(builder,
                                  builder.getZeroAttr(value.getType())));
  return arith::BitcastOp::create(builder, to, value);
}

/// Transposes a square. Each round interleaves one half of the vectors with the
/// other.
void transpose(ImplicitLocOpBuilder &builder, SmallVector<Value> &vectors) {
  auto size = static_cast<int64_t>(vectors.size());
  for (int64_t done = 1; done < size; done *= 2) {
    SmallVector<Value> next;
    for (int64_t i = 0; i < size; ++i) {
      SmallVector<int64_t> mask;
      for (int64_t lane = 0; lane < size; ++lane)
        mask.push_back(lane % 2 * size + i % 2 * size / 2 + lane / 2);
      next.push_back(vector::ShuffleOp::create(builder, vectors[i / 2],
                                               vectors[(i + size) / 2], mask));
    }
    vectors = next;
  }
}

} // namespace

Value TileEmitter::maskOf(const Lanes &lanes) {
  static const char kKind = 0;
  if (!lanes.count || lanes.active == lanes.count)
    return nullptr;
  return e.reuse(&kKind, {lanes.count, lanes.active}, [&] {
    Type narrow = VectorType::get(lanes.count, builder.getI32Type());
    auto emitNarrow = [&](const Dim &dim) {
      return builder.createOrFold<arith::TruncIOp>(
          narrow, e.spread(e.emit(dim), lanes.count));
    };
    Value number = emitNarrow(lanes.number), active = emitNarrow(lanes.active);
    return builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::slt,
                                               number, active);
  });
}

Value TileEmitter::orAllLanes(Value mask, int64_t lanes) {
  return e.spread(
      mask ? mask
           : arith::ConstantOp::create(builder, builder.getBoolAttr(true)),
      lanes);
}

bool TileEmitter::isContiguous(const Dim &offset, const Lanes &lanes) const {
  return lanes.count && !e.isVector(offset - lanes.number);
}

/// The address for a padded load: the element's if `inside`, and otherwise one
/// in an array of fill values, so padding costs no branch and no mask. The
/// array spans the loops that the conditions do not depend on, so the choice
/// can be made outside the innermost loop and once for all the tile's rows.
Value TileEmitter::paddedAddress(prim::LoadOp op, Point &point, Value inside,
                                 const Dim &offset) {
  constexpr int64_t kMaxFill = 8192, kNearby = 2048;
  Dim within;
  int64_t span = 1;
  auto loops = op->getParentOfType<prim::LoopsOp>();
  Dims candidates = prim::enclosingStage(op).getLoopIndices();
  candidates.push_back(transforms::innermostIndex(loops));
  for (const Dim &index : candidates) {
    auto depends = [&](const Dim &expr) { return expr.dependsOn(index); };
    if (index == 0 || within.dependsOn(index) ||
        op.getOffset().coefficientOf(index) != 1 ||
        llvm::any_of(op.getConditions(), depends))
      continue;
    Dim extent = *index.asAtom()->extent;
    if (extent.isConstant() && extent.constant() <= kMaxFill) {
      within += index;
      span += extent.constant();
    }
  }
  within = resolve(within, point).substitute(point.lanes.number, 0);
  // Neighbouring pixels under the same conditions share the choice too.
  if (!prim::enclosingStage(op)->hasAttr(transforms::kUnrolledAttr) &&
      loops != prim::enclosingStage(op)) {
    within += llvm::mod((offset - within).constant(), kNearby);
    span += kNearby;
  }

  Type element = memoryTypeOf(op.getType());
  Value real =
      e.addressAt(storage.at(op.getSource()).base, element, offset - within);
  Value chosen = e.reuse(
      inside.getAsOpaquePointer(),
      {reinterpret_cast<intptr_t>(op.getOperation()), offset - within, 0}, [&] {
        Value fill = e.globals.repeat(builder, inMemory(op.getFillAttr()),
                                      span + point.lanes.count);
        return LLVM::SelectOp::create(builder, inside, real, fill);
      });
  return e.addressAt(chosen, element, within);
}

/// A GPU thread's padded load. Outside the tensor it reads a place near the
/// start instead, and ignores that. With no branch around them, the loads of
/// neighbours merge, and those of a window wait for memory together.
Value TileEmitter::loadPadded(prim::LoadOp op, Point &point,
                              ArrayRef<Dim> conditions, const Dim &offset) {
  const Storage &source = storage.at(op.getSource());
  auto readAt = [&](const Dim &place) {
    return read(e.addressAt(source.base, memoryTypeOf(op.getType()), place),
                op.getType(), 0, nullptr, {});
  };
  Dim size = product(prim::shapeOf(op.getSource().getType()));
  Value inside = e.allHold(conditions);
  // Of a stitched kernel's own tensor, only one row exists.
  if (!inside || !isNonNegative(size - 1) ||
      !isa<BlockArgument>(op.getSource()))
    return e.choose(
        conditions, [&] { return readAt(offset); }, op.getFillAttr());

  Dim within, index = transforms::innermostIndex(prim::enclosingStage(op));
  if (index != 0 && op.getOffset().coefficientOf(index) == 1 &&
      isNonNegative(size - 1 - index))
    within = resolve(index, point);
  Value start = e.reuse(inside.getAsOpaquePointer(), {offset - within}, [&] {
    return arith::SelectOp::create(builder, inside, e.emit(offset - within),
                                   e.integer(0));
  });
  return arith::SelectOp::create(
      builder, inside, readAt(e.name(start) + within),
      arith::ConstantOp::create(builder, op.getFillAttr()));
}

Value TileEmitter::load(prim::LoadOp op, Point &point) {
  const Storage &source = storage.at(op.getSource());
  const Lanes &lanes = point.lanes;
  Dim offset = resolve(op.getOffset(), point) - source.first;
  Dims conditions =
      llvm::map_to_vector<4>(op.getConditions(), [&](const Dim &each) {
        return resolve(each, point);
      });
  Dims key = conditions;
  key.push_back(offset);
  bool varies = llvm::any_of(key, [&](const Dim &x) { return e.isVector(x); });
  key.push_back(varies ? lanes.active : 0);

  return e.reuse(op, key, [&] {
    Type element = memoryTypeOf(op.getType());
    if (isThread && !conditions.empty())
      return loadPadded(op, point, conditions, offset);
    int64_t count = varies ? lanes.count : 0;
    Value inside = e.allHold(conditions);
    Value mask = varies ? maskOf(lanes) : nullptr;
    bool gathers = varies && !isContiguous(offset, lanes);
    Dim first = varies && !gathers ? offset - lanes.number : offset;
    if (inside && !gathers && !lanesOf(inside))
      return read(paddedAddress(op, point, inside, first), op.getType(), count,
                  mask, {});
    Value address = e.addressAt(source.base, element, first);
    return read(gathers ? e.spread(address, count) : address, op.getType(),
                count, e.both(mask, inside), op.getFillAttr());
  });
}

void TileEmitter::loadTransposed(prim::LoopsOp stage, size_t rowAxis,
                                 MutableArrayRef<Point> points) {
  Dims indices = stage.getLoopIndices();
  Point &first = points.front();
  const Lanes &lanes = first.lanes;
  Value rows = maskOf(makeLanes(lanes.count, std::ssize(points)));
  for (prim::LoadOp op : stage.getBlock().getOps<prim::LoadOp>()) {
    if (!readsAcross(op, indices[rowAxis], indices.back()))
      continue;
    const Storage &source = storage.at(op.getSource());
    Dims exprs = op.getConditions();
    exprs.push_back(op.getOffset());
    for (Dim &expr : exprs)
      expr = resolve(expr, first);
    TypedAttr fill = op.getFill().value_or(builder.getZeroAttr(op.getType()));

    SmallVector<Value> vectors;
    for (int64_t lane = 0; lane < lanes.count; ++lane) {
      // An inactive lane repeats the last active one, to stay in bounds.
      Dims own = llvm::map_to_vector<4>(exprs, [&](const Dim &expr) {
        return expr.substitute(lanes.number, min(lane, lanes.active - 1));
      });
      Value address = e.addressAt(source.base, op.getType(),
                                  own.pop_back_val() - source.first);
      if (Value inside = e.allHold(own))
        address = LLVM::SelectOp::create(
            builder, inside, address,
            e.globals.repeat(builder, fill, lanes.count));
      vectors.push_back(read(address, op.getType(), lanes.count, rows, {}));
    }
    transpose(builder, vectors);
    for (auto [point, vector] : llvm::zip(points, vectors))
      point.values[op] = vector;
  }
}

/// A prefetch never faults, so `offset` may lie outside the tensor.
void TileEmitter::prefetch(Value tensor, const Dim &offset) {
  constexpr int kRead = 0, kSecondLevel = 2, kData = 1;
  const Storage &memory = storage.at(tensor);
  Type element = memoryTypeOf(prim::scalarTypeOf(tensor.getType()));
  LLVM::Prefetch::create(
      builder, e.addressAt(memory.base, element, offset - memory.first), kRead,
      kSecondLevel, kData);
}

void TileEmitter::prefetchAhead(prim::ReduceOp reduce, Point point,
                                int64_t numSteps) {
  constexpr int64_t kLineBytes = 64;
  auto [load, start, stride, width] = *lookAhead;
  Dims steps = reduce.getLoopIndices();
  Dim offset = resolve(transforms::substitute(load.getOffset(), steps,
                                              Dims(steps.size())),
                       point)
                   .substitute(point.lanes.number, 0) +
               start +
               resolve(linearize(steps, reduce.getExtents()), point) * stride;
  if (e.isVector(offset))
    return;
  for (int64_t done = 0; done < width * numSteps;
       done += kLineBytes / prim::elementBytes(load.getType()))
    prefetch(load.getSource(), offset + done);
}

Value TileEmitter::loadCurrent(prim::CurrentOp op, Point &point) {
  const Storage &result = storage.at(prim::enclosingStage(op)->getResult(0));
  Dim offset = resolve(op.getOffset(), point) - result.first;
  bool varies = e.isVector(offset);
  if (isContiguous(offset, point.lanes))
    offset += -point.lanes.number;
  return read(e.addressAt(result.base, memoryTypeOf(op.getType()), offset),
              op.getType(), varies ? point.lanes.count : 0,
              varies ? maskOf(point.lanes) : nullptr, {});
}

Value TileEmitter::read(Value address, Type type, int64_t lanes, Value mask,
                        TypedAttr fill) {
  Type element = memoryTypeOf(type), whole = withLanes(element, lanes);
  if (!mask && !lanesOf(address))
    return convert(
        builder,
        LLVM::LoadOp::create(builder, whole, address, alignmentOf(element)),
        type);
  Value others = e.spread(
      arith::ConstantOp::create(builder, fill ? inMemory(fill)
                                              : builder.getZeroAttr(element)),
      lanes);
  mask = orAllLanes(mask, lanes);
  Value loaded;
  if (lanesOf(address))
    loaded =
        LLVM::masked_gather::create(builder, whole, address, mask,
                                    ValueRange(others), alignmentOf(element));
  else
    loaded = LLVM::MaskedLoadOp::create(builder, whole, address, mask, others,
                                        alignmentOf(element));
  return convert(builder, loaded, type);
}

void TileEmitter::store(Value tensor, const Dim &position, Value value,
                        const Lanes &lanes) {
  const Storage &destination = storage.at(tensor);
  Dim offset = position - destination.first;
  Type element = memoryTypeOf(getElementTypeOrSelf(value));
  uint32_t alignment = alignmentOf(element);
  value = e.spread(convert(builder, value, element), lanes.count);
  Value mask = maskOf(lanes);
  if (lanes.count && !isContiguous(offset, lanes)) {
    Value addresses =
        e.spread(e.addressAt(destination.base, element, offset), lanes.count);
    LLVM::masked_scatter::create(builder, value, addresses,
                                 orAllLanes(mask, lanes.count), alignment);
    return;
  }
  Value address = e.addressAt(destination.base, element, offset - lanes.number);
  // A masked store takes dozens of cycles on AMD's cores before AVX-512.
  if (mask && lanes.active.isConstant() && target && target->vectorBytes < 64)
    LLVM::StoreOp::create(
        builder,
        vector::ShuffleOp::create(
            builder, value, value,
            llvm::to_vector(llvm::seq(lanes.active.constant()))),
        address, alignment);
  else if (mask)
    LLVM::MaskedStoreOp::create(builder, value, address, mask, alignment);
  else
    LLVM::StoreOp::create(builder, value, address, alignment);
}

} // namespace kiln::codegen
