#include "lib/Compiler/Codegen/Gpu/WarpProduct.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace kiln::codegen::gpu {
namespace {

/// The grid of lanes.
constexpr std::array<int64_t, 2> kLanes{8, 4};
/// The float32 elements of a chunk.
constexpr int64_t kRun = 4;
constexpr int64_t kFragmentSide = 16;

Emitter::Values fieldsOf(ImplicitLocOpBuilder &builder, Value structure) {
  Emitter::Values fields;
  for (int64_t i = 0; i < 4; ++i)
    fields.push_back(LLVM::ExtractValueOp::create(builder, structure, i));
  return fields;
}

Type fourOf(Type type) {
  return LLVM::LLVMStructType::getLiteral(type.getContext(),
                                          {type, type, type, type});
}

} // namespace

WarpProduct::WarpProduct(BlockEmitter &b, const Tuning &tuning,
                         const std::array<Panel, 2> &panels)
    : b(b), math(tuning.math), panels(panels),
      depth(tuning.tile.depth / tuning.tile.slices),
      lane(mod(b.thread, kWarp)) {
  const Tile &tile = tuning.tile;
  Dims warp = b.split(floorDiv(b.thread, kWarp),
                      {tile.slices, tile.rows / tile.warpRows(),
                       tile.columns / tile.warpColumns()});
  slice = warp[0];
  first = {warp[1] * tile.warpRows(), warp[2] * tile.warpColumns()};
  place = {floorDiv(lane, kLanes[1]), mod(lane, kLanes[1])};
  counts = {tile.warpRows() / kLanes[0], tile.warpColumns() / kLanes[1]};
}

/// Lanes take turns, each with a run of neighbours. Tensor cores decide the
/// runs. Without them, a run is what one read of the panel gives.
Dim WarpProduct::positionOf(size_t side, int64_t number) const {
  int64_t run = math != Math::Fma             ? 1 + static_cast<int64_t>(side)
                : panels[side].runsAlongDepth ? 1
                                              : std::min(counts[side], kRun);
  return first[side] + (number / run * kLanes[side] + place[side]) * run +
         number % run;
}

std::array<Dim, 2> WarpProduct::placeOf(int64_t sum) const {
  return {positionOf(0, sum / counts[1]), positionOf(1, sum % counts[1])};
}

WarpProduct::Values WarpProduct::add(const std::array<Value, 2> &arrays,
                                     ValueRange sums) {
  return math == Math::Fma ? addByThread(arrays, sums)
                           : addByMatrices(arrays, sums);
}

std::vector<WarpProduct::Values>
WarpProduct::readSteps(size_t side, Value array, const Dim &step) {
  const Panel &panel = panels[side];
  std::vector<Values> steps(kRun);
  auto read = [&](int64_t number, int64_t further, int64_t count) {
    return b.readTogether(
        array, panel.type,
        panel.offsetOf(positionOf(side, number), step + further), count);
  };
  if (panel.runsAlongDepth) {
    for (int64_t i = 0; i < counts[side]; ++i)
      for (auto [elements, element] : llvm::zip(steps, read(i, 0, kRun)))
        elements.push_back(element);
    return steps;
  }
  int64_t run = std::min(counts[side], kRun);
  for (int64_t further = 0; further < kRun; ++further)
    for (int64_t i = 0; i < counts[side]; i += run)
      steps[further].append(read(i, further, run));
  return steps;
}

WarpProduct::Values WarpProduct::addByThread(const std::array<Value, 2> &arrays,
                                             ValueRange sums) {
  return b.e.loop(0, depth / kRun, depth / kRun, sums,
                  [&](const Dim &i, Values next) {
                    Dim step = slice * depth + i * kRun;
                    std::vector<Values> rows = readSteps(0, arrays[0], step),
                                        columns = readSteps(1, arrays[1], step);
                    for (int64_t further = 0; further < kRun; ++further)
                      for (auto [number, sum] : llvm::enumerate(next))
                        sum = math::FmaOp::create(
                            b.builder, rows[further][number / counts[1]],
                            columns[further][number % counts[1]], sum);
                    return next;
                  });
}

WarpProduct::Fragment WarpProduct::readFragment(size_t side, Value array,
                                                const Dim &position,
                                                const Dim &step) {
  ImplicitLocOpBuilder &builder = b.builder;
  const Panel &panel = panels[side];
  Type word = builder.getI32Type();
  int64_t chunk = kChunkBytes / panel.elementBytes();
  Fragment fragment;
  // `ldmatrix` transposes only elements of 16 bits.
  if (!panel.runsAlongDepth && chunk == kRun) {
    for (int64_t i = 0; i < 4; ++i)
      fragment[i] =
          b.read(array, word,
                 panel.offsetOf(position + i % 2 * kLanes[0] + place[0],
                                step + i / 2 * chunk + place[1]));
    return fragment;
  }
  // Each eight lanes give the rows of one register's matrix.
  Dim matrix = floorDiv(lane, kLanes[0]), row = mod(lane, kLanes[0]);
  Dim offset = panel.offsetOf(
      position + mod(matrix, 2) * kLanes[0] + (panel.runsAlongDepth ? row : 0),
      step + floorDiv(matrix, 2) * chunk + (panel.runsAlongDepth ? 0 : row));
  Value loaded = NVVM::LdMatrixOp::create(
      builder, fourOf(word), b.e.addressAt(array, panel.type, offset), 4,
      panel.runsAlongDepth ? NVVM::MMALayout::row : NVVM::MMALayout::col,
      builder.getAttr<NVVM::LdStMatrixShapeAttr>(8, 8),
      NVVM::LdStMatrixEltType::B16);
  llvm::copy(fieldsOf(builder, loaded), fragment.begin());
  return fragment;
}

SmallVector<WarpProduct::Fragment, 2>
WarpProduct::partsOf(const Fragment &whole) {
  // Half of TF32's last place, and the bits that it has.
  constexpr int64_t kHalfPlace = 0x1000, kKept = -0x2000;
  if (math != Math::SplitTf32 && math != Math::Tf32)
    return {whole};
  ImplicitLocOpBuilder &builder = b.builder;
  auto bitcast = [&](Type type, Value value) -> Value {
    return arith::BitcastOp::create(builder, type, value);
  };
  Type word = builder.getI32Type(), real = builder.getF32Type();
  Value half = arith::ConstantIntOp::create(builder, word, kHalfPlace),
        kept = arith::ConstantIntOp::create(builder, word, kKept);
  SmallVector<Fragment, 2> parts(math == Math::Tf32 ? 1 : 2);
  for (auto [i, bits] : llvm::enumerate(whole)) {
    // Rounding may turn a NaN into zero. It is then kept whole, or in the rest.
    Value rounded = arith::AndIOp::create(
        builder, arith::AddIOp::create(builder, bits, half), kept);
    Value element = bitcast(real, bits);
    if (math == Math::Tf32) {
      parts[0][i] = arith::SelectOp::create(
          builder,
          arith::CmpFOp::create(builder, arith::CmpFPredicate::UNO, element,
                                element),
          bits, rounded);
    } else {
      parts[0][i] = rounded;
      parts[1][i] =
          bitcast(word, arith::SubFOp::create(builder, element,
                                              bitcast(real, rounded)));
    }
  }
  return parts;
}

void WarpProduct::multiply(ValueRange rows, ValueRange columns,
                           ArrayRef<Value *> sums) {
  using NVVM::MMALayout;
  using NVVM::MMATypes;
  ImplicitLocOpBuilder &builder = b.builder;
  Type element = panels[0].type;
  MMATypes type = element.isF32()   ? MMATypes::tf32
                  : element.isF16() ? MMATypes::f16
                                    : MMATypes::bf16;
  auto typed = [&](ValueRange words) {
    return llvm::map_to_vector(words, [&](Value word) -> Value {
      if (type != MMATypes::f16)
        return word;
      return LLVM::BitcastOp::create(builder, VectorType::get(2, element),
                                     word);
    });
  };
  int64_t steps = std::ssize(columns) * kChunkBytes / panels[0].elementBytes();
  Values a = typed(rows), c = llvm::to_vector(llvm::make_pointee_range(sums));
  Value result = NVVM::MmaOp::create(
      builder, fourOf(builder.getF32Type()), a, typed(columns), c,
      {kFragmentSide, kLanes[0], steps}, std::nullopt, std::nullopt,
      std::array{type, type}, std::array{MMALayout::row, MMALayout::col});
  for (auto [sum, field] : llvm::zip(sums, fieldsOf(builder, result)))
    *sum = field;
}

/// `firstRow` and `firstColumn` count those that this thread has.
void WarpProduct::addFragments(const Fragment &rows, const Fragment &columns,
                               int64_t firstRow, int64_t firstColumn,
                               Values &sums) {
  for (int64_t half = 0; half < 2; ++half) {
    Value *upper = &sums[firstRow * counts[1] + firstColumn + 2 * half],
          *lower = upper + counts[1];
    std::array own{upper, upper + 1, lower, lower + 1};
    if (math != Math::ShortFloat16) {
      multiply(rows, {columns[half], columns[half + 2]}, own);
    } else {
      multiply({rows[0], rows[1]}, columns[half], own);
      multiply({rows[2], rows[3]}, columns[half + 2], own);
    }
  }
}

/// An infinity has no parts that add up to it, and the parts of a product that
/// overflows may do so in both directions. So a thread that finds a round's
/// sums not finite does that round again, term by term.
WarpProduct::Values WarpProduct::repair(const std::array<Value, 2> &arrays,
                                        const Values &round) {
  ImplicitLocOpBuilder &builder = b.builder;
  Values parts = round;
  for (size_t half = parts.size() / 2; half; half /= 2)
    for (size_t i = 0; i < half; ++i)
      parts[i] = arith::AddFOp::create(builder, parts[i], parts[i + half]);
  auto constant = [&](float value) -> Value {
    return arith::ConstantOp::create(builder, builder.getF32FloatAttr(value));
  };
  Value isNeeded = arith::CmpFOp::create(
      builder, arith::CmpFPredicate::UEQ,
      math::AbsFOp::create(builder, parts.front()), constant(INFINITY));
  return b.e.replaceIf(isNeeded, round, [&] {
    Values sums = b.e.loop(
        0, depth, depth, Values(round.size(), constant(0)),
        [&](const Dim &step, Values next) {
          std::array<Values, 2> sides;
          for (size_t side : {0, 1})
            for (int64_t i = 0; i < counts[side]; ++i)
              sides[side].push_back(
                  b.read(arrays[side], panels[side].type,
                         panels[side].offsetOf(positionOf(side, i),
                                               slice * depth + step)));
          for (auto [number, sum] : llvm::enumerate(next))
            sum = math::FmaOp::create(builder, sides[0][number / counts[1]],
                                      sides[1][number % counts[1]], sum);
          return next;
        });
    BlockEmitter::keepRolled(sums.front().getDefiningOp());
    return sums;
  });
}

/// Tensor cores round their sums towards zero, which would add up over a long
/// sum. So each round starts from zero, and is added to `sums` as usual.
WarpProduct::Values
WarpProduct::addByMatrices(const std::array<Value, 2> &arrays,
                           ValueRange sums) {
  ImplicitLocOpBuilder &builder = b.builder;
  Values round(sums.size(),
               arith::ConstantOp::create(builder, builder.getF32FloatAttr(0)));
  for (int64_t step = 0; step < depth;
       step += 2 * kChunkBytes / panels[0].elementBytes()) {
    std::array<std::vector<SmallVector<Fragment, 2>>, 2> sides;
    for (size_t side : {0, 1})
      for (int64_t done = 0; done < counts[side] * kLanes[side];
           done += kFragmentSide)
        sides[side].push_back(partsOf(readFragment(
            side, arrays[side], first[side] + done, slice * depth + step)));
    auto addParts = [&](size_t ofRows, size_t ofColumns) {
      for (int64_t i = 0; i < std::ssize(sides[0]); ++i)
        for (int64_t j = 0; j < std::ssize(sides[1]); ++j)
          addFragments(sides[0][i][ofRows], sides[1][j][ofColumns],
                       i * kFragmentSide / kLanes[0],
                       j * kFragmentSide / kLanes[1], round);
    };
    if (math == Math::SplitTf32) {
      addParts(1, 0);
      addParts(0, 1);
    }
    addParts(0, 0);
  }
  if (math == Math::SplitTf32)
    round = repair(arrays, round);
  for (auto [term, sum] : llvm::zip(round, sums))
    term = arith::AddFOp::create(builder, sum, term);
  return round;
}

} // namespace kiln::codegen::gpu
