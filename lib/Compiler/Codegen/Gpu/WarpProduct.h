#pragma once

#include "lib/Compiler/Codegen/Gpu/Panel.h"

namespace kiln::codegen::gpu {

/// A warp's part of a tile: some rows and columns, and a slice of each round's
/// depth. Its lanes are an 8x4 grid, as in the fragments of `mma.sync`.
class WarpProduct {
public:
  using Values = Emitter::Values;

  WarpProduct(BlockEmitter &b, const Tuning &tuning,
              const std::array<Panel, 2> &panels);

  /// How many sums each thread has.
  int64_t size() const { return counts[0] * counts[1]; }
  /// The terms that a round adds to each, as far as their rounding goes.
  int64_t termsPerRound() const { return math == Math::Fma ? depth : 1; }
  /// The row and the column of one of them in the tile.
  std::array<Dim, 2> placeOf(int64_t sum) const;

  /// `sums`, plus the round whose panels are in `arrays`.
  Values add(const std::array<mlir::Value, 2> &arrays, mlir::ValueRange sums);

  /// Which of the tile's slices it has.
  Dim slice;

private:
  /// 16 rows or columns by 32 bytes of depth, as the four registers of an A
  /// operand: the first 8 and the others, and then the same further on.
  using Fragment = std::array<mlir::Value, 4>;

  /// One of the rows (`side` 0) or columns that this thread has sums for.
  Dim positionOf(size_t side, int64_t number) const;
  /// For each of a few steps, the elements at all this thread's positions.
  std::vector<Values> readSteps(size_t side, mlir::Value array,
                                const Dim &step);
  Values addByThread(const std::array<mlir::Value, 2> &arrays,
                     mlir::ValueRange sums);

  Fragment readFragment(size_t side, mlir::Value array, const Dim &position,
                        const Dim &step);
  /// The parts into which `math` cuts each element, the largest first.
  llvm::SmallVector<Fragment, 2> partsOf(const Fragment &whole);
  /// Adds a product of 16 rows and 8 columns to four sums.
  void multiply(mlir::ValueRange rows, mlir::ValueRange columns,
                llvm::ArrayRef<mlir::Value *> sums);
  void addFragments(const Fragment &rows, const Fragment &columns,
                    int64_t firstRow, int64_t firstColumn, Values &sums);
  Values repair(const std::array<mlir::Value, 2> &arrays, const Values &round);
  Values addByMatrices(const std::array<mlir::Value, 2> &arrays,
                       mlir::ValueRange sums);

  BlockEmitter &b;
  Math math;
  const std::array<Panel, 2> &panels;
  int64_t depth;
  Dim lane;
  /// For the rows and the columns: the warp's first, this thread's place in the
  /// grid of lanes, and how many it has.
  std::array<Dim, 2> first, place;
  std::array<int64_t, 2> counts;
};

} // namespace kiln::codegen::gpu
