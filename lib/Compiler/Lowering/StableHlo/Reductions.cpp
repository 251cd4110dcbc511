// Ops that combine or order elements by a region of scalars.

#include "lib/Compiler/Lowering/Shared/ControlFlow.h"
#include "lib/Compiler/Lowering/Shared/Sequences.h"
#include "lib/Compiler/Lowering/StableHlo/Slides.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

namespace kiln::lowering::hlo {
namespace {

/// The combiner that `body` amounts to, if there is one.
std::optional<Combiner> combinerOf(Region &body, Type dtype) {
  if (!body.hasOneBlock() || body.getNumArguments() != 2 ||
      !llvm::hasNItems(body.front(), 2) || isa<ComplexType>(dtype))
    return std::nullopt;
  Operation &op = body.front().front();
  if (!llvm::equal(op.getOperands(), body.getArguments()) ||
      !llvm::equal(op.getResults(), body.front().back().getOperands()))
    return std::nullopt;
  llvm::StringSwitch<std::optional<Combiner>> kind(kindOf(&op));
  if (dtype.isInteger(1))
    return kind.Cases({"or", "maximum"}, Combiner::Max)
        .Cases({"and", "minimum"}, Combiner::Min)
        .Default(std::nullopt);
  return kind.Case("add", Combiner::Sum)
      .Case("multiply", Combiner::Product)
      .Case("maximum", Combiner::Max)
      .Case("minimum", Combiner::Min)
      .Default(std::nullopt);
}

/// The first inputs of an op, the values that their reductions start from, and
/// the region that combines them.
class Reduction {
public:
  Reduction(const Node &n, Region &body) : n(n), b(n.b), body(body) {
    size_t count = n.op->getNumResults();
    n.expect(count > 0);
    for (size_t i = 0; i < count; ++i) {
      Dims shape = n.expectShape(n.input(0).shape(), n.input(i).shape());
      inputs.push_back(b.cast(b.reshape(n.input(i), shape), n.dtype(i)));
      starts.push_back(b.cast(n.input(count + i, 0), n.dtype(i)));
    }
    combiner = combinerOf(body, n.dtype());
  }

  /// For each index of `shape`, combines `element(input, index, inner)` over
  /// every `inner` of `extents`.
  Tensors over(const Dims &shape, const Dims &extents,
               function_ref<Scalar(size_t, Index, Index)> element) const {
    if (combiner && inputs.size() == 1)
      return {b.map(shape, n.dtype(), [&](Index index) {
        Scalar total = b.reduce(*combiner, extents, [&](Index inner) {
          return element(0, index, inner);
        });
        return startsFromIdentity() ? total
                                    : n.apply(body, {starts[0](), total});
      })};
    Values rows;
    for (size_t i = 0; i < inputs.size(); ++i)
      rows.push_back(b.reshape(b.map(chain({shape, extents}), n.dtype(i),
                                     [&](Index index) {
                                       return element(
                                           i, index.take_front(shape.size()),
                                           index.drop_front(shape.size()));
                                     }),
                               {product(shape), product(extents)}));
    return finish(halveUntilOne(rows), shape);
  }

  /// Inside an `ElementFn`.
  bool startsFromIdentity() const {
    if (!combiner)
      return false;
    Scalar identity(
        b.builder,
        arith::ConstantOp::create(b.builder, b.identity(*combiner, n.dtype())),
        n.dtype());
    return starts[0]().constant() == identity.constant();
  }

  const Node &n;
  TensorBuilder &b;
  Region &body;
  Tensors inputs, starts;
  std::optional<Combiner> combiner;

private:
  /// Result `which` of the body for `left` and a column of `rows`, or that of
  /// `left` if there is no such column.
  Scalar combine(size_t which, Scalars left, const Tensors &rows,
                 const Dim &row, const Dim &column) const {
    Dim beyond = rows[0].dim(1) - 1 - column;
    for (const Tensor &each : rows)
      left.push_back(
          each.padded({row, column}, beyond, numberAttr(each.dtype(), 0)));
    Scalars results = evaluate(n.frame, body, left);
    n.expect(results.size() == rows.size() &&
             results[which].dtype() == left[which].dtype());
    return select(b.scalar(beyond, b.builder.getI64Type()) < 0, left[which],
                  results[which]);
  }

  /// Combines neighbouring columns, which is parallel whatever the body does.
  Tensors halveUntilOne(const Values &all) const {
    auto hasMore = [](const Values &rows) {
      return min(max(std::get<Tensor>(rows[0]).dim(1) - 1, 0), 1);
    };
    return tensorsOf(lowerLoop(b, all, hasMore, [&](const Values &carried) {
      Tensors rows = tensorsOf(carried);
      Values halves;
      for (size_t i = 0; i < rows.size(); ++i)
        halves.push_back(b.map(
            {rows[0].dim(0), ceilDiv(rows[0].dim(1), 2)}, n.dtype(i),
            [&](Index at) {
              auto left = llvm::map_to_vector(rows, [&](const Tensor &each) {
                return each({at[0], 2 * at[1]});
              });
              return combine(i, left, rows, at[0], 2 * at[1] + 1);
            }));
      return halves;
    }));
  }

  Tensors finish(const Tensors &rows, const Dims &shape) const {
    Tensors results;
    for (size_t i = 0; i < rows.size(); ++i)
      results.push_back(b.map(shape, n.dtype(i), [&](Index index) {
        auto left = llvm::map_to_vector(
            starts, [](const Tensor &start) { return start(); });
        return combine(i, left, rows, linearize(index, shape), 0);
      }));
    return results;
  }
};

Tensors lowerReduce(const Node &n) {
  Reduction r(n, n.region(0));
  const Dims &shape = r.inputs[0].shape();
  Axes reduced = n.axes("dimensions", std::ssize(shape));
  llvm::sort(reduced);
  Axes kept = otherAxes(std::ssize(shape), {reduced});
  return r.over(pick(shape, kept), pick(shape, reduced),
                [&](size_t i, Index outer, Index inner) {
                  Dims index(shape.size());
                  for (auto [axis, position] :
                       llvm::zip(llvm::concat<int64_t>(kept, reduced),
                                 chain({outer, inner})))
                    index[axis] = position;
                  return r.inputs[i](index);
                });
}

/// JAX writes a running total as windows that are as long as their axis.
/// Returns null unless the windows are such.
Tensor lowerAsScan(const Reduction &r, const Slides &slides) {
  std::optional<int64_t> axis;
  for (auto [i, slide] : llvm::enumerate(slides.axes)) {
    if (slide.stride != 1 || slide.dilation != 1 ||
        slide.outputSize != slide.inputSize)
      return {};
    if (slide.taps == 1 && slide.padBefore == 0)
      continue;
    if (axis || slide.taps != slide.inputSize ||
        (slide.padBefore != 0 && slide.padBefore != slide.taps - 1))
      return {};
    axis = i;
  }
  if (!axis || r.inputs.size() > 1)
    return {};
  TensorBuilder &b = r.b;
  ScanOptions options{.reverse = slides.axes[*axis].padBefore == 0};
  auto combine = [&](const Scalar &x, const Scalar &y) {
    return r.n.apply(r.body, {x, y});
  };
  Tensor x = b.widen(r.inputs[0]);
  Tensor totals = r.combiner == Combiner::Sum
                      ? runningSum(x, *axis, options)
                      : cumulate(x, *axis, combine, options);
  return b.map(x.shape(), r.n.dtype(),
               [&](Index i) { return combine(r.starts[0](), totals(i)); });
}

/// The dynamic form is a custom call, whose last inputs are the plain one's
/// attributes.
Tensors lowerReduceWindow(const Node &n) {
  bool isDynamic = kindOf(n.op) == "custom_call";
  ArrayAttr callees =
      isDynamic ? n.attribute<ArrayAttr>("called_computations") : nullptr;
  n.expect(!callees || callees.size() == 1);
  Reduction r(n, callees ? n.function(callees[0]) : n.region(0));
  SmallVector<Dims> given;
  for (StringRef name : {"window_dimensions", "window_strides",
                         "base_dilations", "window_dilations", "padding"})
    given.push_back(isDynamic
                        ? n.b.dims(n.input(2 * r.inputs.size() + given.size()))
                        : llvm::to_vector_of<Dim, 4>(n.integers(name)));
  for (auto [input, start] : llvm::zip(r.inputs, r.starts))
    input = dilate(input, start, given[2]);
  Slides slides(n, r.inputs[0].shape(), given[0], given[1], given[3], given[4]);
  if (Tensor totals = lowerAsScan(r, slides))
    return {totals};
  return r.over(
      slides.outputSizes(), slides.taps(),
      [&](size_t i, Index output, Index tap) {
        auto [position, bounds] = slides.locate(output, tap);
        return r.startsFromIdentity()
                   ? r.inputs[i].padded(position, bounds,
                                        n.b.identity(*r.combiner, n.dtype()))
                   : elementOr(r.inputs[i], position, bounds, r.starts[i]());
      });
}

Tensor lowerSelectAndScatter(const Node &n) {
  TensorBuilder &b = n.b;
  const Tensor &x = n.input(0), &source = n.input(1);
  size_t rank = x.rank();
  Slides slides(n, x.shape(), n.sizes("window_dimensions", rank),
                n.sizes("window_strides", rank), Dims(rank, 1),
                n.sizes("padding", 2 * rank));
  Dims shape = n.expectShape(source.shape(), slides.outputSizes());
  Type i64 = b.builder.getI64Type();
  Tensor flat = flatten(x), none = b.full(shape, i64, -1);
  auto at = [&](const Scalar &offset) {
    return flat.padded(b.indexFrom(offset), b.indexFrom(offset),
                       numberAttr(x.dtype(), 0));
  };
  Tensor chosen = b.scan(
      none, chain({product(slides.taps()), shape}),
      [&](Index i, ElementFn soFar) {
        auto [position, bounds] =
            slides.locate(i.drop_front(), delinearize(i[0], slides.taps()));
        Scalar best = soFar(i.drop_front()),
               next = b.scalar(linearize(position, x.shape()), i64);
        for (const Dim &bound : bounds)
          next = select(b.scalar(bound, i64) < 0, -1, next);
        Scalar prefersBest = convert(n.apply(n.region(0), {at(best), at(next)}),
                                     b.builder.getI1Type());
        return Update{
            Dims(i.drop_front()),
            select((next < 0) | ((best >= 0) & prefersBest), best, next)};
      });
  Tensor result = scatterRows(
      b, b.broadcast(b.cast(n.input(2, 0), n.dtype()), flat.shape()), chosen,
      b.reshape(source, shape),
      [&](const Scalar &old, const Scalar &update) {
        return n.apply(n.region(1), {old, update});
      },
      BadIndices::Ignore);
  return b.reshape(result, x.shape());
}

/// Merges each pair of sorted runs of `width` columns. An element's new place
/// comes from a binary search of the other run.
Values mergeRuns(const Node &n, const Tensors &rows, const Dim &width) {
  TensorBuilder &b = n.b;
  Type i64 = b.builder.getI64Type();
  Dims shape = rows[0].shape();
  auto isSecond = [&](const Dim &column) {
    return mod(floorDiv(column, width), 2);
  };
  auto pairStart = [&](const Dim &column) {
    return column - mod(column, 2 * width);
  };
  Tensor ahead =
      partitionPoint(b, shape, width, [&](Index at, const Dim &offset) {
        Dim other = pairStart(at[1]) + (1 - isSecond(at[1])) * width + offset;
        Scalar ownIsSecond = b.scalar(isSecond(at[1]), i64) != 0;
        // Of equal elements, that of the first run stays first.
        Scalars arguments;
        for (const Tensor &each : rows) {
          Scalar own = each(at),
                 theirs = each({at[0], min(other, shape[1] - 1)});
          arguments.append({select(ownIsSecond, own, theirs),
                            select(ownIsSecond, theirs, own)});
        }
        Scalar secondLeads =
            convert(n.apply(n.region(0), arguments), ownIsSecond.dtype());
        return (b.scalar(shape[1] - other, i64) > 0) &
               (secondLeads != ownIsSecond);
      });
  Values merged;
  for (const Tensor &each : rows)
    merged.push_back(
        b.scatter(b.full(shape, each.dtype(), 0), shape, [&](Index at) {
          return Update{{at[0], pairStart(at[1]) + mod(at[1], width) +
                                    b.indexFrom(ahead(at))},
                        each(at)};
        }));
  return merged;
}

Tensors lowerSort(const Node &n) {
  TensorBuilder &b = n.b;
  int64_t rank = n.input(0).rank(), axis = b.axis(n.integer("dimension"), rank);
  Axes order = otherAxes(rank, {axis});
  Dims matrix{product(pick(n.input(0).shape(), order)), n.input(0).dim(axis)};
  order.push_back(axis);
  Type i64 = b.builder.getI64Type();
  Values state{b.fromDims({1}, {}, i64)};
  for (const Tensor &input : n.inputs) {
    n.expectShape(input.shape(), n.input(0).shape());
    state.push_back(b.reshape(b.transpose(input, order), matrix));
  }
  auto widthOf = [&](const Values &carried) {
    return b.toSize(b.dim(std::get<Tensor>(carried[0]), "a width"));
  };
  state = lowerLoop(
      b, state,
      [&](const Values &carried) {
        return min(max(matrix[1] - widthOf(carried), 0), 1);
      },
      [&](const Values &carried) {
        Dim width = widthOf(carried);
        Values next =
            mergeRuns(n, tensorsOf(ArrayRef(carried).drop_front()), width);
        next.insert(next.begin(), b.fromDims({2 * width}, {}, i64));
        return next;
      });
  Tensors results = tensorsOf(ArrayRef(state).drop_front());
  for (Tensor &result : results)
    result = transposeBack(b.reshape(result, pick(n.input(0).shape(), order)),
                           order);
  return results;
}

Tensors lowerTopK(const Node &n) {
  n.expect(n.type().getRank() > 0);
  Dim k = n.inputs.size() > 1 ? n.b.dim(n.input(1), "k")
                              : n.type().getShape().back();
  if (auto options = n.op->getAttrOfType<DictionaryAttr>("mhlo.attributes"))
    if (auto largest = options.getAs<IntegerAttr>("largest");
        largest && largest.getValue().isZero())
      n.b.unsupported("a top_k of the smallest elements is not supported");
  return n.b.lowerAs(
      "TopKV2", {n.input(0), n.b.fromDims({k}, {}, n.b.builder.getI64Type())},
      {n.dtype(0), n.dtype(1)});
}

} // namespace

void addReductionRules(Rules &rules) {
  rules.add({"reduce"}, lowerReduce);
  rules.add({"reduce_window", "stablehlo.dynamic_reduce_window"},
            lowerReduceWindow);
  rules.add({"select_and_scatter"}, lowerSelectAndScatter);
  rules.add({"sort"}, lowerSort);
  rules.add({"mhlo.topk", "stablehlo.dynamic_top_k"}, lowerTopK);
}

} // namespace kiln::lowering::hlo
