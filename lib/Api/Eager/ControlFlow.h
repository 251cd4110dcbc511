#pragma once

#include "lib/Api/Eager/Trace.h"

namespace kiln::eager {

struct Loop {
  std::function<Output(const Outputs &)> test;
  /// Gives the next values, and then one tensor for each of `kept`.
  Function::Body body;
  std::vector<Kept> kept;
  /// What each value must fit. If it is empty, the body is traced again until
  /// the values' shapes hold, so it must bear that.
  std::vector<PartialShape> shapes;
  /// What a kept tensor is in a loop of no trips, if that is run eagerly.
  std::function<Output(size_t kept)> placeholder;
};

/// Runs or records a loop. Gives the values, the number of trips as int32, and
/// what is kept.
Outputs loop(const Loop &parts, Outputs values);

/// Gives a recorded branch or loop one more output, which no tape knows of yet.
Output addOutput(Trace &trace, int step, proto::DataType type,
                 PartialShape shape);

/// The shape of a loop's output that keeps tensors of `shape`.
PartialShape shapeOfKept(Kept form, const PartialShape &shape);

/// Zeros with the rank of `shape`, and its sizes or else `unknown`.
Output zerosOf(const Ops &ops, DType dtype, Shape shape, int64_t unknown);

} // namespace kiln::eager
