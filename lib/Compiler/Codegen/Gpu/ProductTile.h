#pragma once

#include "lib/Compiler/Codegen/Gpu/TunedProduct.h"
#include "lib/Compiler/Codegen/Gpu/WarpProduct.h"

namespace kiln::codegen::gpu {

/// Emits the steps of one block's tile of a tuned product.
class ProductTile {
public:
  using Values = Emitter::Values;
  /// Gives the sum to use at a point, in place of the one that was found.
  using Amend = llvm::function_ref<mlir::Value(const Point &, mlir::Value)>;

  struct Place {
    /// In the batch.
    Point origin;
    /// The first row and column.
    std::array<Dim, 2> first;
    /// The tile's number, and which part of its sums the block has.
    Dim group = 0, part = 0;
  };

  /// `shared` has the plan's `sharedBytes`: two pairs of panels, and later the
  /// sums of each slice.
  ProductTile(const TunedProduct &plan, BlockEmitter &b, mlir::Value shared,
              Place place);

  /// This thread's sums.
  Values multiply();
  /// Puts those where all the threads can read them.
  void spread(mlir::ValueRange sums);
  /// The block's sums at `count` neighbouring places in the tile.
  Values addSlices(const Dim &row, const Dim &column, int64_t count);
  /// Takes the sums that have been spread through the epilogue, and stores
  /// them.
  void finish(Amend amend = {});

  WarpProduct warp;

private:
  std::array<mlir::Value, 2> arraysOf(const Dim &round);
  Dim offsetOf(const Dim &slice, const Dim &row, const Dim &column) const;
  /// The row and the first column of one of this thread's chunks of results.
  std::array<Dim, 2> placeOf(const Dim &chunk) const;
  Dim scratchOffsetOf(const Dim &block, const Dim &chunk) const;
  Values plus(Values sums, mlir::ValueRange terms);
  Values addSlices(const Dim &chunk);
  /// The whole sums of `count` chunks.
  Values gather(const Dim &firstChunk, int64_t count);
  void finishChunks(const Dim &firstChunk, int64_t count, Amend amend);

  const TunedProduct &plan;
  transforms::Contraction product;
  const Tile &tile;
  BlockEmitter &b;
  Emitter &e;
  mlir::Value shared;
  Place place;
  /// How many neighbouring results make a chunk.
  int64_t width = 1;
};

} // namespace kiln::codegen::gpu
