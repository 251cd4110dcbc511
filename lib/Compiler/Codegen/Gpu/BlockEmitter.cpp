#include "lib/Compiler/Codegen/Gpu/BlockEmitter.h"

#include "runtime/Gpu/Kernel.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace kiln::codegen::gpu {

BlockEmitter::BlockEmitter(Emitter &emitter, LLVM::LLVMFuncOp function,
                           int64_t threads, const Dim &blocks,
                           SmallVector<prim::CheckOp> checks)
    : TileEmitter(emitter, /*worker=*/nullptr), threads(threads),
      scratch(function.getArgument(runtime::kGpuScratch)), function(function),
      checks(std::move(checks)) {
  isThread = true;
  // Given the ranges of the thread and block numbers, LLVM does most index
  // arithmetic in 32 bits.
  auto below = [&](const Dim &count) {
    auto limit = static_cast<int64_t>(runtime::cuda::kMaxBlocks);
    return LLVM::ConstantRangeAttr::get(
        builder.getContext(), 32, 0,
        count.isConstant() ? std::clamp<int64_t>(count.constant(), 1, limit)
                           : limit);
  };
  Type narrow = builder.getI32Type(), wide = builder.getI64Type();
  thread = e.name(arith::ExtUIOp::create(builder, wide,
                                         NVVM::ThreadIdXOp::create(
                                             builder, narrow, below(threads))),
                  threads);
  block = e.name(arith::ExtUIOp::create(
                     builder, wide,
                     NVVM::BlockIdXOp::create(builder, narrow, below(blocks))),
                 blocks);
}

Dim BlockEmitter::within(const Dim &index, const Dim &extent) {
  return index.isConstant() ? index : e.name(e.emit(index), extent);
}

Dims BlockEmitter::split(const Dim &offset, ArrayRef<Dim> extents) {
  Dims index = delinearize(within(offset, product(extents)), extents);
  for (auto [position, extent] : llvm::zip(index, extents))
    position = within(position, extent);
  return index;
}

Point BlockEmitter::at(prim::LoopsOp loops, ArrayRef<Dim> index, Point point) {
  for (auto [loop, position] :
       llvm::zip(loops.getBlock().getArguments(), index))
    point.indices[loop] = position;
  return point;
}

SmallVector<Point, 0> BlockEmitter::neighbours(const Point &point,
                                               const transforms::Nest &nest,
                                               const Dim &position,
                                               int64_t count) {
  SmallVector<Point, 0> points(count, point);
  if (nest.indices.empty())
    return points;
  Dims extents = nest.extents;
  extents.back() = floorDiv(extents.back(), count);
  Dims index =
      split(min(floorDiv(position, count), product(extents) - 1), extents);
  index.back() *= count;
  for (Point &each : points) {
    for (auto [loop, value] : llvm::zip(nest.indices, index))
      each.indices[prim::valueOf(*loop.asAtom())] = value;
    index.back() += 1;
  }
  return points;
}

void BlockEmitter::evaluateAll(prim::LoopsOp stage,
                               MutableArrayRef<Point> points) {
  for (prim::LoadOp load : stage.getBlock().getOps<prim::LoadOp>())
    for (Point &point : points)
      valueAt(load, point);
  for (prim::ReduceOp reduce : stage.getBlock().getOps<prim::ReduceOp>())
    if (!points.front().values.contains(reduce))
      reduceTogether(reduce, points);
  for (Point &point : points)
    valueAt(stage.getBlock().back().getOperand(0), point);
}

BlockEmitter::Values
BlockEmitter::stride(const Dim &count, const Dim &part, int64_t parts,
                     ValueRange initial,
                     function_ref<Values(const Dim &, ValueRange)> body) {
  return e.loop(0, ceilDiv(count - part, parts), ceilDiv(count, parts), initial,
                [&](const Dim &step, ValueRange carried) {
                  return body(step * parts + part, carried);
                });
}

void BlockEmitter::keepRolled(Operation *loop) {
  MLIRContext *context = loop->getContext();
  auto never = LLVM::LoopUnrollAttr::get(context, BoolAttr::get(context, true),
                                         {}, {}, {}, {}, {}, {});
  loop->setAttr("loop_annotation", LLVM::LoopAnnotationAttr::get(
                                       context, {}, {}, {}, never, {}, {}, {},
                                       {}, {}, {}, {}, {}, {}, {}, {}));
}

Value BlockEmitter::addArray(Type element, int64_t count, unsigned space) {
  constexpr uint64_t kAlignment = 16;
  bool isShared = space == kSharedMemory;
  ImplicitLocOpBuilder outside(builder.getLoc(), function);
  auto array = LLVM::GlobalOp::create(
      outside, LLVM::LLVMArrayType::get(element, count), /*isConstant=*/false,
      LLVM::Linkage::Internal,
      (function.getName() + (isShared ? "_shared" : "_kept") +
       Twine(numArrays++))
          .str(),
      isShared ? Attribute() : builder.getAttr<LLVM::ZeroAttr>(), kAlignment,
      space);
  return LLVM::AddressOfOp::create(builder, array);
}

Value BlockEmitter::share(Type element, int64_t count) {
  return addArray(element, count, kSharedMemory);
}

Value BlockEmitter::keep(Type element, int64_t count) {
  return addArray(element, count, kGlobalMemory);
}

Value BlockEmitter::read(Value array, Type element, const Dim &index) {
  return LLVM::LoadOp::create(builder, element,
                              e.addressAt(array, element, index));
}

void BlockEmitter::write(Value array, const Dim &index, Value value) {
  LLVM::StoreOp::create(builder, value,
                        e.addressAt(array, value.getType(), index));
}

BlockEmitter::Values BlockEmitter::readTogether(Value array, Type element,
                                                const Dim &index,
                                                int64_t count) {
  if (count == 1)
    return {read(array, element, index)};
  Value all = LLVM::LoadOp::create(builder, VectorType::get(count, element),
                                   e.addressAt(array, element, index),
                                   count * prim::elementBytes(element));
  return llvm::map_to_vector(llvm::seq(count), [&](int64_t i) -> Value {
    return LLVM::ExtractElementOp::create(builder, all, e.integer(i));
  });
}

void BlockEmitter::writeTogether(Value array, const Dim &index,
                                 ValueRange values) {
  if (values.size() == 1)
    return write(array, index, values.front());
  Type element = values.front().getType();
  Value all = LLVM::PoisonOp::create(
      builder, VectorType::get(std::ssize(values), element));
  for (int64_t i = 0; i < std::ssize(values); ++i)
    all = LLVM::InsertElementOp::create(builder, all, values[i], e.integer(i));
  LLVM::StoreOp::create(builder, all, e.addressAt(array, element, index),
                        values.size() * prim::elementBytes(element));
}

void BlockEmitter::barrier() { NVVM::Barrier0Op::create(builder); }

Value BlockEmitter::shuffle(Value value, int64_t mask) {
  constexpr unsigned kWord = 32;
  auto constant = [&](Type type, int64_t number) -> Value {
    return arith::ConstantIntOp::create(builder, type, number);
  };
  auto resize = [&](Value x, Type type) -> Value {
    if (x.getType() == type)
      return x;
    if (x.getType().getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
      return arith::ExtUIOp::create(builder, type, x);
    return arith::TruncIOp::create(builder, type, x);
  };
  unsigned width = value.getType().getIntOrFloatBitWidth();
  Type bits = builder.getIntegerType(width), word = builder.getI32Type();
  Value mine = builder.createOrFold<arith::BitcastOp>(bits, value),
        theirs = constant(bits, 0);
  for (unsigned shift = 0; shift < width; shift += kWord) {
    Value part = resize(
        builder.createOrFold<arith::ShRUIOp>(mine, constant(bits, shift)),
        word);
    part = NVVM::ShflOp::create(builder, word, constant(word, -1), part,
                                constant(word, mask), constant(word, kWarp - 1),
                                NVVM::ShflKind::bfly, UnitAttr());
    theirs = builder.createOrFold<arith::OrIOp>(
        theirs, builder.createOrFold<arith::ShLIOp>(resize(part, bits),
                                                    constant(bits, shift)));
  }
  return builder.createOrFold<arith::BitcastOp>(value.getType(), theirs);
}

void BlockEmitter::reportFailure(prim::CheckOp check, ValueRange details) {
  using runtime::GpuFailure;
  auto slot = [](size_t offset) {
    return static_cast<int64_t>(offset / sizeof(int64_t));
  };
  Value record = function.getArgument(runtime::kGpuFailure);
  Value claim = LLVM::AtomicCmpXchgOp::create(
      builder, record, e.integer(0), function.getArgument(runtime::kGpuTicket),
      LLVM::AtomicOrdering::monotonic, LLVM::AtomicOrdering::monotonic,
      "device");
  e.branch(LLVM::ExtractValueOp::create(builder, claim, 1), [&] {
    write(record, slot(offsetof(GpuFailure, check)),
          e.integer(llvm::find(checks, check) - checks.begin()));
    for (auto [i, detail] : llvm::enumerate(details))
      write(record, slot(offsetof(GpuFailure, details) + i * sizeof(int64_t)),
            detail);
  });
}

} // namespace kiln::codegen::gpu
