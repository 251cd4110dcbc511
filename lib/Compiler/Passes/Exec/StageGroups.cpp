#include "lib/Compiler/Passes/Exec/StageGroups.h"

#include "dialects/exec/Exec.h"
#include "lib/Compiler/Passes/Prim/Contraction.h"
#include "lib/Compiler/Passes/Prim/Stages.h"

using namespace mlir;

namespace kiln::transforms {
namespace {

constexpr size_t kMaxStages = 16;
/// One worker takes a whole row, so a few long rows are better left unstitched.
constexpr int64_t kMinRows = 8;
constexpr int64_t kShortRow = 16384;

/// The extents of the loops along which other stages may be stitched to the
/// reduction `stage`. Empty if none may be.
ArrayRef<Dim> rowsOf(prim::LoopsOp stage) {
  if (!isa<prim::MapOp>(stage) || !reducesAlongMemory(stage) ||
      isContraction(stage) || bandedLoopsOf(stage) ||
      stage->hasAttr(kAttentionAttr))
    return {};
  ArrayRef<Dim> rows = stage.getExtents();
  while (rows.size() > 1 && rows.back() == 1)
    rows = rows.drop_back();
  if (estimate(product(rows), stage) < kMinRows &&
      estimate(product(reductionOf(stage).getExtents()), stage) > kShortRow)
    return {};
  return rows;
}

bool runsByRow(prim::LoopsOp stage, ArrayRef<Dim> rows) {
  return isa<prim::MapOp>(stage) && !isContraction(stage) &&
         !stage->hasAttr(kUnrolledAttr) && !stage->hasAttr(kAttentionAttr) &&
         !bandedLoopsOf(stage) &&
         (!reductionOf(stage) || reducesAlongMemory(stage)) &&
         stage.getExtents().take_front(rows.size()) == rows;
}

/// Whether `load` stays within the row that its stage is working on.
bool staysInRow(prim::LoadOp load, prim::LoopsOp producer, size_t rows) {
  prim::LoopsOp consumer = prim::enclosingStage(load);
  Dims row = consumer.getLoopIndices();
  row.truncate(rows);
  Dim length = product(producer.getExtents().drop_front(rows));
  Dim within =
      load.getOffset() - linearize(row, consumer.getExtents()) * length;
  return llvm::none_of(row,
                       [&](const Dim &i) { return within.dependsOn(i); }) &&
         isNonNegative(within) && isNonNegative(length - 1 - within);
}

/// Whether neighbouring stages can run row by row as one kernel, which stands
/// where the last of them is.
bool canStitch(ArrayRef<prim::LoopsOp> stages, ArrayRef<Dim> rows) {
  if (stages.size() > kMaxStages ||
      !llvm::all_of(stages, [&](prim::LoopsOp stage) {
        return runsByRow(stage, rows) &&
               exec::isOnGpu(stage) == exec::isOnGpu(stages.front());
      }))
    return false;
  Operation *last = stages.back();
  for (prim::LoopsOp stage : stages) {
    for (Operation *user : stage->getUsers()) {
      if (last->isBeforeInBlock(last->getBlock()->findAncestorOpInBlock(*user)))
        continue;
      if (!llvm::is_contained(stages, prim::enclosingStage(user)) ||
          !staysInRow(cast<prim::LoadOp>(user), stage, rows.size()))
        return false;
    }
  }
  return true;
}

/// Groups the banded stages among `run`, which are consecutive stages. An inner
/// member of a chain joins the group of the stages that read it.
void groupBands(ArrayRef<prim::LoopsOp> run,
                SmallVectorImpl<StageGroup> &groups) {
  size_t first = groups.size();
  for (prim::LoopsOp stage : llvm::reverse(run)) {
    size_t rows = bandedLoopsOf(stage);
    if (!rows)
      continue;
    auto takes = [&](StageGroup &group) {
      return group.rows == rows && stage->hasAttr(kInnerBandAttr) &&
             group.stages.back().getExtents().take_front(rows) ==
                 stage.getExtents().take_front(rows) &&
             llvm::all_of(stage->getUsers(), [&](Operation *user) {
               return llvm::is_contained(group.stages,
                                         prim::enclosingStage(user));
             });
    };
    auto *group = std::find_if(groups.begin() + first, groups.end(), takes);
    if (group == groups.end())
      groups.push_back({{stage}, rows});
    else
      group->stages.insert(group->stages.begin(), stage);
  }
}

void groupRun(ArrayRef<prim::LoopsOp> run,
              SmallVectorImpl<StageGroup> &groups) {
  groupBands(run, groups);
  size_t done = 0;
  auto leaveAloneUpTo = [&](size_t end) {
    for (; done < end; ++done)
      if (!bandedLoopsOf(run[done]))
        groups.push_back({{run[done]}});
  };
  for (size_t anchor = 0; anchor < run.size();
       anchor = std::max(anchor + 1, done)) {
    ArrayRef<Dim> rows = rowsOf(run[anchor]);
    if (rows.empty())
      continue;
    size_t begin = anchor, end = anchor + 1;
    while (end < run.size() &&
           canStitch(run.slice(begin, end + 1 - begin), rows))
      ++end;
    while (begin > done &&
           canStitch(run.slice(begin - 1, end + 1 - begin), rows))
      --begin;
    if (end - begin == 1)
      continue;
    leaveAloneUpTo(begin);
    groups.push_back({{run.begin() + begin, run.begin() + end}, rows.size()});
    done = end;
  }
  leaveAloneUpTo(run.size());
}

} // namespace

SmallVector<StageGroup> groupStages(Block &block) {
  SmallVector<StageGroup> groups;
  SmallVector<prim::LoopsOp> run;
  for (Operation &op : block) {
    if (prim::isStage(&op)) {
      run.push_back(cast<prim::LoopsOp>(op));
    } else if (op.getNumRegions() ||
               isa<exec::SetDimsOp, exec::WriteVariableOp, exec::HostCallOp>(
                   op)) {
      // No group may span this op: its stages run where the last of them is,
      // and none may move past a change of its symbols, or fail after a later
      // write.
      groupRun(run, groups);
      run.clear();
    }
  }
  groupRun(run, groups);
  return groups;
}

} // namespace kiln::transforms
