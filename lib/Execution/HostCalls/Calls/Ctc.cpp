#include "lib/Execution/HostCalls/Arguments.h"
#include "lib/Execution/HostCalls/Widening.h"

#include <cmath>
#include <numeric>
#include <set>

namespace kiln::host {
namespace {

constexpr double kNever = -HUGE_VAL;
using Numbers = std::vector<double>;
using Labels = std::vector<int64_t>;

double logSum(double x, double y) {
  return x == kNever ? y
                     : std::max(x, y) + std::log1p(std::exp(-std::abs(x - y)));
}

/// The first input, and the lengths in input `lengths`.
struct Logits {
  Logits(const Call &call, size_t input)
      : tensor(call.input(0)), steps(tensor.shape()[0]),
        batch(tensor.shape()[1]), classes(tensor.shape()[2]),
        lengths(integersOf(call.input(input))) {
    if (steps == 0 || classes == 0)
      fail("inputs of shape ", toString(tensor.shape()),
           " have no steps or no classes");
    for (int64_t item = 0; item < batch; ++item)
      if (lengths[item] > steps)
        failWith(input == 1 ? Code::FailedPrecondition : Code::InvalidArgument,
                 "sequence ", item, " has length ", lengths[item],
                 ", but there are ", steps, " steps");
  }

  int64_t offset(int64_t step, int64_t item) const {
    return (step * batch + item) * classes;
  }
  Numbers at(int64_t step, int64_t item) const {
    Numbers row(classes);
    widen<double>(tensor, offset(step, item), row);
    return row;
  }
  Numbers logSoftmax(int64_t step, int64_t item) const {
    Numbers row = at(step, item);
    double total = std::accumulate(row.begin(), row.end(), kNever, logSum);
    for (double &each : row)
      each -= total;
    return row;
  }

  const Tensor &tensor;
  int64_t steps, batch, classes;
  std::vector<int64_t> lengths;
};

struct Path {
  Labels labels;
  double score = 0;
};

/// The results of a decoder, which gives as many paths for each item as it is
/// asked for.
template <typename Decode>
Tensors decodeAll(const Call &call, const Logits &logits, Decode decode) {
  int64_t count = std::ssize(call.resultTypes) / 3;
  std::vector<Labels> labels(count), splits(count, {0});
  Numbers scores;
  for (int64_t item = 0; item < logits.batch; ++item)
    for (int64_t i = 0; const Path &path : decode(item, count)) {
      labels[i].insert(labels[i].end(), path.labels.begin(), path.labels.end());
      splits[i].push_back(std::ssize(labels[i]));
      scores.push_back(path.score);
      ++i;
    }
  Tensors results(3 * count);
  for (int64_t i = 0; i < count; ++i)
    for (int64_t part = 0;
         const Tensor &tensor : sparseRows(splits[i], vectorOf(labels[i])))
      results[part++ * count + i] = tensor;
  narrow<double>(
      scores,
      results.emplace_back(logits.tensor.dtype(), Shape{logits.batch, count}),
      0);
  return results;
}

Tensors decodeGreedily(const Call &call) {
  Logits logits(call, 1);
  int64_t classes = logits.classes;
  int64_t blank =
      (integerIn(call, "blank_index", -classes, classes - 1) + classes) %
      classes;
  bool merges = call.attributes.flag("merge_repeated");
  return decodeAll(call, logits, [&](int64_t item, int64_t) {
    Path path;
    for (int64_t step = 0, previous = -1; step < logits.lengths[item]; ++step) {
      Numbers row = logits.at(step, item);
      int64_t best = std::ranges::max_element(row) - row.begin();
      path.score -= row[best];
      if (best != blank && !(merges && best == previous))
        path.labels.push_back(best);
      previous = best;
    }
    return std::array{path};
  });
}

/// Prefix beam search. The labellings seen so far form a tree.
class Beam {
public:
  explicit Beam(size_t width) : width(width) {}

  /// The last class is the blank.
  void advance(const Numbers &logs) {
    std::map<Prefix, size_t> places;
    for (const Entry &entry : entries)
      places.emplace(entry.prefix, places.size());
    // The candidates start with the old entries. `kept` has the best, worst
    // first.
    std::vector<Entry> next;
    std::set<std::pair<double, size_t>> kept;
    auto keyOf = [&](size_t place) {
      return std::pair(std::fmax(next[place].total(), kNever), place);
    };
    for (const Entry &entry : entries) {
      Entry &same =
          next.emplace_back(Entry{entry.prefix, entry.total() + logs.back()});
      if (auto [parent, label] = entry.prefix; parent != kNone) {
        auto source = places.find(prefixes[parent]);
        double arriving = source == places.end()
                              ? kNever
                              : entries[source->second].leadTo(label);
        same.inLabel = logs[label] + logSum(entry.inLabel, arriving);
      }
      kept.insert(keyOf(next.size() - 1));
    }
    auto isGoodEnough = [&](double score) {
      return score > (kept.size() < width ? kNever : kept.begin()->first);
    };
    // As in TensorFlow, an entry that has been pushed out by its parent's turn
    // does not grow.
    std::vector<bool> grows(entries.size(), true);
    for (size_t place = 0; place < entries.size(); ++place) {
      if (!grows[place] || !isGoodEnough(entries[place].total()))
        continue;
      int64_t number = numberOf(entries[place].prefix);
      for (int64_t label = 0; label + 1 < std::ssize(logs); ++label) {
        double score = entries[place].leadTo(label) + logs[label];
        if (auto old = places.find({number, label}); old != places.end()) {
          grows[old->second] = kept.contains(keyOf(old->second));
        } else if (isGoodEnough(score)) {
          next.push_back({{number, label}, kNever, score});
          kept.insert(keyOf(next.size() - 1));
          if (kept.size() > width)
            kept.erase(kept.begin());
        }
      }
    }
    entries.clear();
    for (auto each = kept.rbegin(); each != kept.rend(); ++each)
      entries.push_back(next[each->second]);
  }

  std::vector<Path> paths(size_t count, bool merges) const {
    if (count > entries.size())
      fail("it is asked for ", count, " paths, but the beam has ",
           entries.size());
    std::vector<Path> result;
    for (const Entry &entry : std::span(entries).first(count)) {
      Labels labels;
      for (Prefix at = entry.prefix; at.first != kNone; at = prefixes[at.first])
        if (!merges || labels.empty() || labels.back() != at.second)
          labels.push_back(at.second);
      result.push_back({{labels.rbegin(), labels.rend()}, entry.total()});
    }
    return result;
  }

private:
  static constexpr int64_t kNone = -1;
  /// The number of a shorter prefix, and one more label.
  using Prefix = std::pair<int64_t, int64_t>;

  /// The log-probabilities of the alignments that end in a blank, and in a
  /// label.
  struct Entry {
    double total() const { return logSum(inBlank, inLabel); }
    double leadTo(int64_t label) const {
      return label == prefix.second ? inBlank : total();
    }

    Prefix prefix;
    double inBlank, inLabel = kNever;
  };

  int64_t numberOf(const Prefix &prefix) {
    auto [found, isNew] = numbers.try_emplace(prefix, prefixes.size());
    if (isNew)
      prefixes.push_back(prefix);
    return found->second;
  }

  size_t width;
  std::vector<Prefix> prefixes;
  std::map<Prefix, int64_t> numbers;
  std::vector<Entry> entries{{{kNone, kNone}, 0}};
};

Tensors searchBeam(const Call &call) {
  Logits logits(call, 1);
  return decodeAll(call, logits, [&](int64_t item, int64_t count) {
    Beam beam(integerIn(call, "beam_width", count));
    for (int64_t step = 0; step < logits.lengths[item]; ++step)
      beam.advance(logits.logSoftmax(step, item));
    return beam.paths(count, call.attributes.flag("merge_repeated"));
  });
}

/// A labelling may be followed by blanks, which are padding.
std::vector<Labels> labelsOf(const Call &call, const Logits &logits) {
  std::vector<Labels> all(logits.batch);
  std::span indices = call.input(1).values<int64_t>();
  int64_t blank = logits.classes - 1;
  for (int64_t i = 0; int32_t label : call.input(2).values<int32_t>()) {
    int64_t item = indices[2 * i];
    if (item < 0 || item >= logits.batch || indices[2 * i + 1] < 0 ||
        (i > 0 && std::pair(item, indices[2 * i + 1]) <=
                      std::pair(indices[2 * i - 2], indices[2 * i - 1])))
      fail("label index ", i,
           " is outside the batch, repeated or out of order");
    if (label < 0 || label > blank ||
        (label != blank && !all[item].empty() && all[item].back() == blank))
      fail("label ", label, " of sequence ", item, " is outside [0, ", blank,
           "), or follows a blank");
    all[item].push_back(label);
    ++i;
  }
  return all;
}

/// For each step and state, the log-probability of reaching that state, before
/// the step's own factor. The states are the labels with blanks around each.
std::vector<Numbers> reach(const std::vector<Numbers> &logs,
                           const Labels &states, bool merges) {
  std::vector<Numbers> table(logs.size(), Numbers(states.size(), kNever));
  std::fill_n(table[0].begin(), std::min<size_t>(states.size(), 2), 0);
  for (size_t t = 1; t < logs.size(); ++t)
    for (size_t s = 0; s < states.size(); ++s) {
      auto from = [&](size_t state) {
        return table[t - 1][state] + logs[t - 1][states[state]];
      };
      bool isBlank = s % 2 == 0;
      double sum = merges || isBlank ? from(s) : kNever;
      if (s > 0)
        sum = logSum(sum, from(s - 1));
      if (s > 1 && !isBlank && !(merges && states[s] == states[s - 2]))
        sum = logSum(sum, from(s - 2));
      table[t][s] = sum;
    }
  return table;
}

/// Returns the loss of one item, and writes its gradient.
double align(const Logits &logits, int64_t item, const Labels &labels,
             bool merges, Tensor &gradient) {
  Labels states(2 * labels.size() + 1, logits.classes - 1);
  for (size_t i = 0; i < labels.size(); ++i)
    states[2 * i + 1] = labels[i];
  std::vector<Numbers> logs(logits.lengths[item]);
  for (size_t step = 0; step < logs.size(); ++step)
    logs[step] = logits.logSoftmax(step, item);
  std::vector<Numbers> forward = reach(logs, states, merges);
  std::vector<Numbers> backward = reach(
      {logs.rbegin(), logs.rend()}, {states.rbegin(), states.rend()}, merges);
  auto through = [&](size_t t, size_t s) {
    return forward[t][s] + logs[t][states[s]] +
           backward.rbegin()[t].rbegin()[s];
  };
  double total = kNever;
  for (size_t s = 0; s < states.size(); ++s)
    total = logSum(total, through(0, s));
  for (size_t t = 0; t < logs.size(); ++t) {
    Numbers row = logs[t];
    for (double &each : row)
      each = std::exp(each);
    for (size_t s = 0; s < states.size() && total != kNever; ++s)
      row[states[s]] -= std::exp(through(t, s) - total);
    narrow<double>(row, gradient, logits.offset(t, item));
  }
  return -total;
}

Tensors loss(const Call &call) {
  Logits logits(call, 3);
  Numbers losses(logits.batch);
  Tensor result(logits.tensor.dtype(), {logits.batch}),
      gradient(result.dtype(), logits.tensor.shape());
  std::vector<Labels> labels = labelsOf(call, logits);
  for (int64_t item = 0; item < logits.batch; ++item) {
    int64_t length = logits.lengths[item], count = std::ssize(labels[item]);
    if (call.attributes.flag("preprocess_collapse_repeated"))
      labels[item].erase(std::ranges::unique(labels[item]).begin(),
                         labels[item].end());
    std::erase(labels[item], logits.classes - 1);
    if (length < 0 ||
        (length > 0 && count > length &&
         !call.attributes.flag("ignore_longer_outputs_than_inputs")))
      fail("sequence ", item, " has ", count, " labels, but only ", length,
           " steps");
    if (length > 0 && count <= length)
      losses[item] =
          align(logits, item, labels[item],
                call.attributes.flag("ctc_merge_repeated"), gradient);
  }
  narrow<double>(losses, result, 0);
  return {result, gradient};
}

} // namespace

void addCtcCalls(Registry &registry) {
  registry["CTCGreedyDecoder"] = decodeGreedily;
  registry["CTCBeamSearchDecoder"] = searchBeam;
  registry["CTCLoss"] = loss;
}

} // namespace kiln::host
