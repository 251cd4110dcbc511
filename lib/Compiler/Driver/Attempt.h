#pragma once

#include "lib/Compiler/Compile.h"
#include "lib/Compiler/Driver/Contexts.h"
#include "lib/Compiler/Driver/PlacementLog.h"
#include "lib/Compiler/Driver/Slicing.h"
#include "lib/Compiler/Pipeline/Pipelines.h"

namespace kiln::compiler {

/// Takes a request from import to planned memory. If the lowering needs more
/// to go on, the caller can see what, give that, and run it again.
class Attempt {
public:
  Attempt(const model::Model &model, const model::Request &request,
          const Specialization &specialization, const Target &target,
          const Workspace &workspace);

  /// Starts anew. Returns the error of a failed lowering, and throws any other.
  /// With `usesExample`, the lowering may assume what holds for the examples.
  std::optional<Error> run(bool usesExample);

  // After a failure:

  /// The feeds whose values the lowering asked for.
  std::vector<runtime::Guard::Constant> neededValues() const;
  std::optional<size_t> requestedCut() const { return slicer->requestedCut(); }
  /// What a user of tf-compile can do about either.
  std::string advice() const;

  // After a success:

  /// Whether the code has assumed nothing but that some sizes are equal.
  bool isGeneral() const;
  /// All of the artifact but its code and tables.
  runtime::Artifact describe() const;
  mlir::ModuleOp module() const { return *current; }

  /// The feeds that the next run compiles in, and the cut at which it stops.
  std::vector<runtime::Guard::Constant> constants;
  std::optional<size_t> end;

private:
  std::optional<Error> advanceTo(Phase last);
  void dump(Phase phase) const;
  std::vector<size_t> neededFeeds() const;

  const model::Model &model;
  const model::Request &request;
  const Specialization &specialization;
  const Target &target;
  const Workspace &workspace;

  BorrowedContext context;
  mlir::OwningOpRef<mlir::ModuleOp> current;
  Phase phase = Phase::Imported;
  std::optional<Slicer> slicer;
  std::optional<PlacementLog> log;
  runtime::Guard guard;
  std::vector<runtime::StateShape> observed;
};

} // namespace kiln::compiler
