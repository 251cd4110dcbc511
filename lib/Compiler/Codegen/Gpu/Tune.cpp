// Chooses tuned schedules with a rough model of their cycles. The simulator's
// estimate is finer, and a real device has the last word.

#include "kiln/Error.h"
#include "kiln/Precision.h"
#include "lib/Compiler/Codegen/Common/LoopMerging.h"
#include "lib/Compiler/Codegen/Gpu/Attention.h"
#include "lib/Compiler/Codegen/Gpu/Device.h"
#include "lib/Compiler/Codegen/Gpu/Schedule.h"
#include "lib/Compiler/Codegen/Passes.h"
#include "lib/Compiler/Passes/Prim/Stages.h"
#include "runtime/StopScope.h"

using namespace mlir;

namespace kiln::codegen {

#define GEN_PASS_DEF_TUNEGPUPASS
#include "lib/Compiler/Codegen/Passes.h.inc"

namespace gpu {
namespace {

using transforms::Contraction;
using transforms::estimate;

constexpr double kMemoryLatency = 450, kSplitLatency = 1500;
/// What the second-level cache gives a multiprocessor in a cycle: alone, and
/// when all of them ask.
constexpr double kBytesAlone = 48, kBytesTogether = 16;

Math float32MathFor(const Device &device, Precision precision) {
  if (device.tf32Rate && precision != Precision::Float32)
    return Math::Tf32;
  return device.tf32Rate > 3 * device.float32Rate ? Math::SplitTf32 : Math::Fma;
}

Math mathFor(const Contraction &product, const Device &device,
             Precision precision) {
  Type type = narrowFormOf(product.rows.factor).getType();
  bool isNarrow = type == narrowFormOf(product.columns.factor).getType();
  if (isNarrow && type.isF16() && device.halfRate)
    return device.tf32Rate ? Math::Float16 : Math::ShortFloat16;
  if (!device.tf32Rate)
    return Math::Fma;
  if ((isNarrow && type.isBF16()) || precision == Precision::BFloat16 ||
      precision == Precision::Int8)
    return Math::BFloat16;
  return float32MathFor(device, precision);
}

/// What one round takes.
struct Round {
  Round(const TunedProduct &plan, const Device &device) {
    // Instructions of a thread: to find a chunk, and for each of its elements.
    constexpr double kChunkCost = 14, kElementCost = 4;
    const Tile &tile = plan.tuning.tile;
    Math math = plan.tuning.math;
    auto terms = static_cast<double>(tile.rows * tile.columns * tile.depth);
    auto threads = static_cast<double>(plan.threads());
    // What a thread reads from the panels, in words.
    int64_t sliceBytes =
        tile.depth / tile.slices * plan.panels[0].elementBytes();
    double words = static_cast<double>((tile.warpRows() + tile.warpColumns()) *
                                       sliceBytes) /
                   (4 * kWarp);
    auto rate =
        static_cast<double>(math == Math::Fma             ? device.float32Rate
                            : plan.panels[0].type.isF32() ? device.tf32Rate
                                                          : device.halfRate);
    if (math == Math::SplitTf32)
      rate /= 3;
    double instructions = math == Math::Fma
                              ? terms / threads + 1.5 * words
                              : words * (plan.panels[0].type.isF32() ? 5 : 1) +
                                    static_cast<double>(2 * tile.warpRows() *
                                                        tile.warpColumns()) /
                                        kWarp;
    for (const Panel &panel : plan.panels) {
      instructions += static_cast<double>(panel.chunks()) / threads *
                      (kChunkCost +
                       (panel.isCopied()
                            ? 0
                            : kElementCost * static_cast<double>(panel.width)));
      bytes +=
          static_cast<double>(panel.size * panel.depth * panel.elementBytes());
    }
    busy = std::max(terms / rate, instructions * threads / (4 * kWarp));
    latency = std::max(kMemoryLatency, instructions) + 50;
  }

  /// The cycles for which it occupies a multiprocessor, and those that it takes
  /// at the least.
  double busy, latency;
  double bytes = 0;
};

/// `groups` tiles, each of which has `rounds` in all.
double cyclesOf(const TunedProduct &plan, const Round &round,
                const Device &device, int64_t groups, int64_t rounds,
                int64_t splits) {
  constexpr int64_t kRegisters = 64 << 10, kRegistersPerThread = 128;
  constexpr double kResultCost = 10;
  const Tile &tile = plan.tuning.tile;
  int64_t blocks = groups * splits;
  int64_t share = llvm::divideCeilSigned(blocks, device.multiprocessors);
  int64_t resident =
      std::min(device.sharedBytes / plan.sharedBytes(),
               kRegisters / kRegistersPerThread / plan.threads());
  auto steps = static_cast<double>(llvm::divideCeilSigned(rounds, splits));
  auto results = static_cast<double>(tile.rows * tile.columns);
  double perThread = results / static_cast<double>(plan.threads());
  double bytes = steps * round.bytes + results * (splits > 1 ? 8 : 4);
  double busy =
      std::max(static_cast<double>(share) *
                   std::max(steps * round.busy +
                                results *
                                    (kResultCost +
                                     2 * static_cast<double>(tile.slices)) /
                                    (4 * kWarp),
                            bytes / kBytesAlone),
               static_cast<double>(blocks) * bytes / kBytesTogether /
                   static_cast<double>(device.multiprocessors));
  // A batch of sixteen results waits for memory once.
  double batches = std::ceil(perThread / 16);
  double latency = steps * round.latency + (1 + batches) * kMemoryLatency +
                   perThread * kResultCost;
  if (splits > 1)
    latency += kSplitLatency + batches * kMemoryLatency *
                                   std::ceil(static_cast<double>(splits) / 4);
  return std::hypot(
      busy,
      static_cast<double>(llvm::divideCeilSigned(share, resident)) * latency);
}

std::vector<Tile> candidateTiles() {
  constexpr int64_t kMinWarps = 4;
  std::vector<Tile> tiles;
  for (int64_t rows : {16, 32, 64, 128})
    for (int64_t columns : {16, 32, 64, 128})
      for (int64_t depth : {16, 32, 64, 128})
        for (int64_t slices : {1, 2, 4, 8})
          if (Tile tile{rows, columns, depth, slices};
              tile.warps() >= kMinWarps)
            tiles.push_back(tile);
  return tiles;
}

std::optional<Tuning> tuneProduct(const Contraction &product,
                                  const Device &device, Precision precision) {
  constexpr int64_t kMaxSplits = 256;
  auto typical = [&](const Dim &dim) { return estimate(dim, product.stage); };
  Tuning tuning{.math = mathFor(product, device, precision),
                .copiesAsynchronously = device.copiesAsynchronously()};
  std::optional<Tuning> best;
  double least = INFINITY;
  for (const Tile &tile : candidateTiles()) {
    tuning.tile = tile;
    std::optional<TunedProduct> plan = TunedProduct::create(product, tuning);
    if (!plan)
      continue;
    Round round(*plan, device);
    int64_t groups = std::max<int64_t>(typical(plan->split.groups), 1),
            rounds = typical(ceilDiv(product.depth.size(), tile.depth));
    int64_t most = std::clamp<int64_t>(
        std::min(rounds, kMaxSplitBlocks / groups), 1, kMaxSplits);
    for (int64_t splits = 1; splits <= most; ++splits)
      if (double cycles =
              cyclesOf(*plan, round, device, groups, rounds, splits);
          cycles < least) {
        least = cycles;
        best.emplace(tuning).splits = splits;
      }
  }
  return best;
}

std::optional<Tuning> tune(exec::KernelOp original, const Device &device,
                           Precision precision) {
  OwningOpRef<exec::KernelOp> copy = original.clone();
  prim::LoopsOp stage = *copy->getOps<prim::LoopsOp>().begin();
  if (stage->hasAttr(transforms::kAttentionAttr)) {
    if (!device.copiesAsynchronously())
      return std::nullopt;
    return Tuning{.tile = Attention::kTile,
                  .math = float32MathFor(device, precision),
                  .copiesAsynchronously = true};
  }
  mergeLoops(stage, 0);
  if (std::optional<Contraction> product = matchTiledProduct(stage))
    return tuneProduct(*product, device, precision);
  return tuneReduction(stage, device);
}

} // namespace
} // namespace gpu

namespace {

struct TuneGpuPass : impl::TuneGpuPassBase<TuneGpuPass> {
  using Base::Base;

  void runOnOperation() override {
    Precision least = Precision::Float32;
    try {
      least = precisionNamed(precision.getValue());
    } catch (const Error &error) {
      emitError(getOperation().getLoc(), error.what());
      return signalPassFailure();
    }
    for (exec::KernelOp kernel : getOperation().getOps<exec::KernelOp>()) {
      runtime::StopScope::poll();
      auto stages = kernel.getOps<prim::LoopsOp>();
      if (!exec::isOnGpu(kernel) || kernel.getRows() ||
          !llvm::hasSingleElement(stages))
        continue;
      Operation *stage = *stages.begin();
      if (isa<prim::MapOp>(stage) && !stage->hasAttr(gpu::kTuningAttr))
        if (std::optional<gpu::Tuning> tuning =
                gpu::tune(kernel, gpu::Device::of(capability), least))
          tuning->attachTo(stage);
    }
  }
};

} // namespace
} // namespace kiln::codegen
