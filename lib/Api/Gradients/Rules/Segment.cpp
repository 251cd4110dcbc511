// Reductions of the rows that share an id.

#include "lib/Api/Gradients/RuleBuilder.h"

namespace kiln::gradients {
namespace {

class Segments {
public:
  Segments(const Backward &b, const Output &ids, bool isSorted = true)
      : b(b), ids(ids), isSorted(isSorted) {}

  /// For each id, its row of `x`, which has the shape of the op's result. The
  /// unsorted ops drop a negative id, so that gets zeros.
  Output rows(const Output &x) const {
    if (isSorted)
      return b.ops.Gather(x, ids);
    Integers none = repeat(0, rankOf(b.output()));
    Output places = b.ops.Maximum(cast(b.ops, ids, DType::Int64) + 1,
                                  b.ops.constant<int64_t>(0));
    return b.ops.Gather(b.ops.Pad(x, columns(b.ops, none.with(0, 1), none)),
                        places);
  }
  Output totals(const Output &x) const {
    return b.ops.UnsortedSegmentSum(
        x, ids, shapeOf(b.output()).before(1).scalar(b.ops));
  }
  /// The number of rows in each segment, shaped to broadcast against the
  /// result.
  Output sizes() const {
    Output counts = totals(
        b.ops.Fill(shapeOf(ids).vector(b.ops), number(b.ops, 1, b.output())));
    return reshape(b.ops, counts, {-1, repeat(1, rankOf(b.output()) - 1)});
  }

private:
  const Backward &b;
  Output ids;
  bool isSorted;
};

/// Gives the gradient of each row that went into a segment.
using Share = Output (*)(const Backward &, const Segments &);

Output sum(const Backward &b, const Segments &segments) {
  return segments.rows(b.grad());
}

Output mean(const Backward &b, const Segments &segments) {
  return segments.rows(b.ops.DivNoNan(b.grad(), segments.sizes()));
}

Output overRoot(const Backward &b, const Segments &segments) {
  return segments.rows(b.ops.DivNoNan(b.grad(), b.ops.Sqrt(segments.sizes())));
}

/// Elements that tie share the gradient equally.
Output extremum(const Backward &b, const Segments &segments) {
  Output isChosen = b.input(0) == segments.rows(b.output());
  Output ties = segments.totals(b.ops.Cast(isChosen, *b.output().dtype()));
  return where(b.ops, isChosen, segments.rows(b.ops.DivNoNan(b.grad(), ties)));
}

Rule dense(Share share, bool isSorted = true) {
  return byInput([=](const Backward &b) {
    return share(b, Segments(b, b.input(1), isSorted));
  });
}

/// For an op that gathers its rows first.
Rule sparse(Share share) {
  return byInput([=](const Backward &b) {
    return b.ops.UnsortedSegmentSum(
        share(b, Segments(b, b.input(2))), b.input(1),
        shapeOf(b.input(0)).before(1).scalar(b.ops));
  });
}

} // namespace

void addSegmentRules(Rules &rules) {
  for (const auto &[name, share] : {std::pair<std::string, Share>("Sum", sum),
                                    {"Max", extremum},
                                    {"Min", extremum}}) {
    rules["Segment" + name] = rules["Segment" + name + "V2"] = dense(share);
    rules["UnsortedSegment" + name] = dense(share, /*isSorted=*/false);
  }
  rules["SegmentMean"] = dense(mean);
  for (const auto &[name, share] : {std::pair<std::string, Share>("Sum", sum),
                                    {"Mean", mean},
                                    {"SqrtN", overRoot}})
    rules["SparseSegment" + name] =
        rules["SparseSegment" + name + "WithNumSegments"] = sparse(share);
}

} // namespace kiln::gradients
