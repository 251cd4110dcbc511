#include "lib/Compiler/Driver/Attempt.h"

#include "dialects/exec/Exec.h"
#include "lib/Compiler/Driver/Specialization.h"
#include "lib/Compiler/Driver/StateShapes.h"
#include "lib/Compiler/Import/EntryFunction.h"
#include "lib/Compiler/Import/Import.h"
#include "lib/Compiler/Lowering/EntryAttributes.h"
#include "lib/Compiler/Pipeline/Driver.h"
#include "runtime/Borrowed.h"
#include "runtime/Gpu/Gpu.h"

using namespace mlir;

namespace kiln::compiler {

using import::entryOf;
using runtime::Guard;

Attempt::Attempt(const model::Model &model, const model::Request &request,
                 const Specialization &specialization, const Target &target,
                 const Workspace &workspace)
    : model(model), request(request), specialization(specialization),
      target(target), workspace(workspace) {
  for (auto [number, feed] : llvm::enumerate(specialization.feeds))
    if (feed.isConstant)
      constants.push_back({number, *feed.example});
}

void Attempt::dump(Phase reached) const {
  if (!workspace.dump)
    return;
  std::string ir;
  llvm::raw_string_ostream stream(ir);
  module().print(stream, OpPrintingFlags().enableDebugInfo());
  workspace.dump(nameOf(reached).str(), ir);
}

std::optional<Error> Attempt::advanceTo(Phase last) {
  PipelineOptions options{
      target.gpu,          target.isSoft,
      target.isResident,   target.cpu.empty() ? "host" : target.cpu,
      target.threads,      target.precision,
      target.isGpuOptional};
  while (phase < last) {
    Phase next = workspace.dump ? after(phase) : last;
    if (std::optional<Error> error = advance(module(), phase, next, options))
      return error;
    dump(phase = next);
  }
  return std::nullopt;
}

std::optional<Error> Attempt::run(bool usesExample) {
  current = import::importRequest(model, request, *context);
  context.note(module());
  dump(phase = Phase::Imported);
  if (std::optional<Error> error = advanceTo(Phase::Inlined))
    throw Error(*error);

  func::FuncOp entry = entryOf(module());
  slicer.emplace(entry);
  if (specialization.begin)
    slicer->dropBefore(specialization.begin);
  if (end)
    slicer->dropFrom(*end);
  guard = specialize(entry, specialization.feeds, constants);
  if (!constants.empty())
    context.note(module());
  if (!usesExample)
    entry->removeAttr(lowering::kExampleAttr);
  observed = declareStateShapes(module(), specialization.state, guard);
  if (target.logsPlacement)
    log.emplace(module(), target.gpu != 0);

  if (std::optional<Error> error = advanceTo(Phase::Planned))
    return error;
  tighten(guard, entryOf(module()));
  return std::nullopt;
}

std::vector<size_t> Attempt::neededFeeds() const {
  func::FuncOp entry = entryOf(module());
  std::vector<size_t> feeds;
  for (auto [i, argument] : llvm::enumerate(guard.arguments))
    if (entry.getArgAttr(i, lowering::kNeedsValueAttr))
      feeds.push_back(argument.feed);
  return feeds;
}

std::vector<Guard::Constant> Attempt::neededValues() const {
  std::vector<Guard::Constant> needed;
  for (size_t feed : neededFeeds()) {
    needed.push_back(
        {feed, runtime::toHost(*specialization.feeds[feed].example)});
    runtime::stopBorrowing(needed.back().value);
  }
  return needed;
}

std::string Attempt::advice() const {
  std::string advice;
  for (size_t feed : neededFeeds())
    advice += "; fix the value of input '" + request.feeds[feed].name +
              "' with --constant";
  if (advice.empty() &&
      llvm::any_of(entryOf(module()).front(), [](Operation &op) {
        return op.hasAttr(lowering::kNeedsCutAttr);
      }))
    advice = guard.numSymbols
                 ? "; fix the inputs' sizes with --shape, or else use tf-run"
                 : "; it cannot be compiled ahead of time, so use tf-run";
  return advice;
}

bool Attempt::isGeneral() const {
  return guard.assumptions.empty() &&
         llvm::all_of(guard.arguments, [&](const Guard::Argument &argument) {
           return llvm::equal(argument.sizes,
                              *specialization.feeds[argument.feed].shape,
                              [](int64_t got, int64_t asked) {
                                return (got < 0) == (asked < 0);
                              });
         });
}

runtime::Artifact Attempt::describe() const {
  runtime::Artifact artifact{.guard = guard, .observed = observed, .cut = end};
  for (exec::OutputOp output : entryOf(module()).getOps<exec::OutputOp>())
    artifact.outputs.push_back(import::specOf("", output.getTensorType()));
  if (log)
    artifact.placement = log->lines(module());
  return artifact;
}

} // namespace kiln::compiler
