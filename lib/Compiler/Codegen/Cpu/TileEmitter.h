// Emits the body of a stage for a tile: a few iterations at once, which go
// through each reduction together. Every CPU and GPU schedule is some nest of
// loops around this.

#pragma once

#include "lib/Compiler/Codegen/Common/BlockedSums.h"
#include "lib/Compiler/Codegen/Common/Target.h"

namespace kiln::codegen {

/// The lanes of a vector. Only the first `active` hold elements; the rest are
/// masked off.
struct Lanes {
  /// Zero if there is no vector.
  int64_t count = 0;
  Dim active;
  /// The variable that is each lane's number.
  Dim number;
};

/// One iteration of a stage, or as many neighbours as a vector holds.
struct Point {
  /// The position in each enclosing loop, in the emitter's variables.
  llvm::SmallDenseMap<mlir::Value, Dim, 8> indices;
  Lanes lanes;
  /// The emitted value for each value of the stage's body. A value that is the
  /// same in every lane stays a scalar.
  llvm::DenseMap<mlir::Value, mlir::Value> values;
};

/// Where the elements of a tensor are.
struct Storage {
  mlir::Value base;
  /// The offset of the element at `base`.
  Dim first;
};

class TileEmitter {
public:
  /// `worker` is a `KilnWorker`, to which failed checks are reported.
  TileEmitter(Emitter &emitter, mlir::Value worker)
      : e(emitter), builder(emitter.builder), worker(worker) {}
  TileEmitter(const TileEmitter &) = delete;
  TileEmitter &operator=(const TileEmitter &) = delete;
  virtual ~TileEmitter() = default;

  /// What each step of a reduction prefetches: `width` elements, which are
  /// `start + step * stride` after the first that the tile loads.
  struct LookAhead {
    prim::LoadOp load;
    Dim start, stride;
    int64_t width;
  };

  llvm::DenseMap<mlir::Value, Storage> storage;
  std::optional<LookAhead> lookAhead;
  /// Tensors of the stage's shape to prefetch, each with a distance: a point
  /// prefetches the element at its own offset plus that distance.
  llvm::SmallVector<std::pair<mlir::Value, Dim>, 2> companions;
  /// If not zero, reductions run along vectors of this many lanes.
  int64_t reductionLanes = 0;
  /// The CPU whose instructions may be used, if it is for one.
  const Target *target = nullptr;

  Lanes makeLanes(int64_t count, const Dim &active);
  /// Computes and stores the points, which are rows of `width` points each. A
  /// reduction that is already in the points' `values` is not computed again.
  void emitTile(prim::LoopsOp stage, llvm::MutableArrayRef<Point> points,
                size_t width);

  /// Emits the loads for which `readsAcross` holds as vectors along `rowAxis`,
  /// transposes them, and puts the results in the points' `values`. There is
  /// one point for each row of the tile.
  void loadTransposed(prim::LoopsOp stage, size_t rowAxis,
                      llvm::MutableArrayRef<Point> points);

  /// Calls `emit`, under a branch if the stage has a `prim.only_if`.
  void guard(prim::LoopsOp stage, llvm::function_ref<void()> emit);

  mlir::Value valueAt(mlir::Value value, Point &point);
  /// An expression of the body, in the emitter's variables.
  Dim resolve(const Dim &expr, Point &point);
  /// Combines `sum` with the reduction's term at `point`.
  mlir::Value accumulate(prim::ReduceOp reduce, mlir::Value sum, Point point);
  mlir::Value identityOf(prim::ReduceOp reduce, int64_t lanes);

  Emitter &e;
  mlir::ImplicitLocOpBuilder &builder;

protected:
  using Values = Emitter::Values;

  virtual void reportFailure(prim::CheckOp check, mlir::ValueRange details);
  void reduceTogether(prim::ReduceOp reduce,
                      llvm::MutableArrayRef<Point> points);

  /// Whether this is a thread of a GPU, which pads in its own way, and on which
  /// a scalar has a fused multiply-add.
  bool isThread = false;

private:
  mlir::Value evaluate(mlir::Operation *op, Point &point);
  mlir::Value evaluateArithmetic(mlir::Operation *op, Point &point);
  /// Applies a function to the points' vectors as one long vector, which LLVM
  /// splits again instruction by instruction.
  void evaluateTogether(mlir::Operation *function,
                        llvm::ArrayRef<Point *> points);
  mlir::Value evaluateCheck(prim::CheckOp check, Point &point);

  /// The outer loops of a reduction, and what goes inside them.
  struct Nest {
    prim::ReduceOp reduce;
    llvm::ArrayRef<Dim> extents;
    BlockedSums &blocks;
    /// How many terms `innermost` adds to each sum.
    Dim terms;
    llvm::function_ref<Values(llvm::ArrayRef<Point>, mlir::ValueRange)>
        innermost;
  };

  /// Emits the loops from `axis` inwards.
  Values emitNest(const Nest &nest, size_t axis, llvm::ArrayRef<Point> points,
                  mlir::ValueRange sums);
  mlir::Value reduceAlongVectors(prim::ReduceOp reduce, const Point &point);

  // In TileAccess.cpp.
  mlir::Value load(prim::LoadOp op, Point &point);
  mlir::Value loadPadded(prim::LoadOp op, Point &point,
                         llvm::ArrayRef<Dim> conditions, const Dim &offset);
  mlir::Value loadCurrent(prim::CurrentOp op, Point &point);
  /// Reads elements, from one address or from a vector of them. A lane that is
  /// masked off gets `fill`, or zero. `lanes` is zero for a scalar.
  mlir::Value read(mlir::Value address, mlir::Type type, int64_t lanes,
                   mlir::Value mask, mlir::TypedAttr fill);
  mlir::Value paddedAddress(prim::LoadOp op, Point &point, mlir::Value inside,
                            const Dim &offset);
  void store(mlir::Value tensor, const Dim &offset, mlir::Value value,
             const Lanes &lanes);
  void prefetch(mlir::Value tensor, const Dim &offset);
  void prefetchAhead(prim::ReduceOp reduce, Point point, int64_t numSteps);
  /// Which lanes are active. Null if all are.
  mlir::Value maskOf(const Lanes &lanes);
  mlir::Value orAllLanes(mlir::Value mask, int64_t lanes);
  bool isContiguous(const Dim &offset, const Lanes &lanes) const;

  mlir::Value worker;
};

} // namespace kiln::codegen
