// The calls take the messages, the sparse, dense and ragged keys of the context
// and of the lists, which dense lists may be absent, and the context's
// defaults.

#include "lib/Execution/HostCalls/Features.h"

namespace kiln::host {
namespace {

/// The steps of one feature list, for all the messages.
class Steps {
public:
  Steps(std::span<const proto::SequenceExample> messages,
        const std::string &key, Shape batch)
      : key(key), batch(std::move(batch)) {
    for (const proto::SequenceExample &message : messages) {
      const auto &lists = message.feature_lists().feature_list();
      auto found = std::find_if(lists.rbegin(), lists.rend(), [&](auto &entry) {
        return entry.key() == key;
      });
      isAbsent |= found == lists.rend();
      if (found != lists.rend())
        for (const Feature &step : found->value().feature())
          column.push_back(step.kind_case() ? &step : nullptr);
      splits.push_back(std::ssize(column));
    }
  }

  Tensors sparse(DType dtype) const {
    return withRows(key, column, dtype, [&](const auto &rows) {
      std::vector<int64_t> indices;
      forEach([&](int64_t message, int64_t step, int64_t row) {
        for (int64_t i = 0; i < std::ssize(rows.row(row)); ++i) {
          indices.insert(indices.end(), batch.size(), message);
          indices.insert(indices.end(), {step, i});
        }
      });
      Shape shape = inBatch({longestRow(splits), longestRow(rows.splits)});
      return Tensors{
          Tensor::of({std::ssize(rows.values), std::ssize(shape)}, indices),
          vectorOf(rows.values), vectorOf(shape)};
    });
  }

  /// The values, padded with zeros, and the lengths.
  Tensors dense(DType dtype, Shape shape, bool mayBeAbsent) const {
    return withRows(key, column, dtype, [&]<typename T>(const Rows<T> &rows) {
      if (isAbsent && !mayBeAbsent)
        fail("an example lacks it, and allow_missing is not set");
      int64_t size = elementCount(shape), longest = longestRow(splits);
      shape.insert(shape.begin(), longest);
      Tensor values(dtype, inBatch(shape)), lengths(DType::Int64, batch);
      forEach([&](int64_t message, int64_t step, int64_t row) {
        if (std::ssize(rows.row(row)) != size)
          fail("step ", step, " of example ", message, " has ",
               rows.row(row).size(), " values, not ", size);
        std::ranges::copy(rows.row(row), values.mutableValues<T>().begin() +
                                             (message * longest + step) * size);
        ++lengths.mutableValues<int64_t>()[message];
      });
      return Tensors{values, lengths};
    });
  }

  Tensors ragged(DType dtype, DType splitType) const {
    return withRows(key, column, dtype, [&](const auto &rows) {
      return Tensors{vectorOf(rows.values),
                     batch.empty() ? Tensor(splitType, {})
                                   : integerVector(splitType, splits),
                     integerVector(splitType, rows.splits)};
    });
  }

private:
  template <typename Visit> void forEach(Visit visit) const {
    for (int64_t message = 0; message + 1 < std::ssize(splits); ++message)
      for (int64_t row = splits[message]; row < splits[message + 1]; ++row)
        visit(message, row - splits[message], row);
  }

  Shape inBatch(Shape shape) const {
    shape.insert(shape.begin(), batch.begin(), batch.end());
    return shape;
  }

  const std::string &key;
  Shape batch;
  Column column;
  std::vector<int64_t> splits{0};
  bool isAbsent = false;
};

Tensors parse(const Call &call) {
  constexpr size_t kMayBeAbsent = 7;
  auto keys = [&](size_t input) {
    return call.input(input).values<std::string>();
  };
  auto shapes = [&](const char *name) {
    return call.attributes.list<std::optional<Shape>>(name);
  };
  std::vector<proto::SequenceExample> messages(call.input(0).size());
  for (size_t i = 0; i < messages.size(); ++i)
    if (!messages[i].ParseFromString(keys(0)[i]))
      fail("example ", i, " is not a serialised SequenceExample");
  // On the wire, the context is what an Example holds.
  Tensors results =
      parseExamples(call.input(0), {keys(1), keys(2), keys(3)},
                    shapes("context_dense_shapes"),
                    call.inputs.subspan(kMayBeAbsent + 1), call.resultTypes);
  if (call.input(0).rank() == 0)
    for (Tensor &splits : std::span(results).last(keys(3).size()))
      splits = Tensor(splits.dtype(), {});
  auto addAll = [&](Strings names, size_t parts, auto read) {
    size_t first = results.size();
    results.resize(first + parts * names.size());
    for (size_t i = 0; i < names.size(); ++i) {
      Tensors own =
          read(Steps(messages, names[i], call.input(0).shape()), i,
               [&](size_t part) {
                 return call.resultTypes[first + part * names.size() + i];
               });
      own.resize(parts);
      place(own, results, first, i, names.size());
    }
  };
  // The older op names the lists that may be absent, and gives no lengths.
  const Tensor &optional = call.input(kMayBeAbsent);
  bool isV2 = optional.dtype() == DType::Bool;
  addAll(keys(4), 3, [](const Steps &steps, size_t, auto dtype) {
    return steps.sparse(dtype(1));
  });
  addAll(keys(5), isV2 ? 2 : 1, [&](const Steps &steps, size_t i, auto dtype) {
    return steps.dense(
        dtype(0), *shapes("feature_list_dense_shapes")[i],
        isV2 ? optional.values<bool>()[i]
             : std::ranges::count(keys(kMayBeAbsent), keys(5)[i]) > 0);
  });
  addAll(keys(6), 3, [](const Steps &steps, size_t, auto dtype) {
    return steps.ragged(dtype(0), dtype(1));
  });
  return results;
}

} // namespace

void addSequenceExampleCalls(Registry &registry) {
  registry["ParseSequenceExampleV2"] = registry["ParseSingleSequenceExample"] =
      parse;
}

} // namespace kiln::host
