#include "lib/Api/Eager/ControlFlow.h"
#include "lib/Api/Eager/ControlFlowGradients.h"
#include "lib/Api/Eager/Reverse.h"
#include "lib/Api/Gradients/RuleBuilder.h"

namespace kiln::eager {
namespace {

/// Gives, in the backward loop, what belongs to one trip.
using Reader = std::function<Output(const Output &trip)>;

class LoopGradient {
public:
  explicit LoopGradient(const Forward &forward)
      : forward(forward), body(*forward.step().bodies[1]), ops(*body.context),
        count(forward.step().numValues()),
        arguments(argumentsOf(body, forward.inputs.size())) {}

  SlicedGradients compute();

private:
  std::vector<bool> findActive() const;
  std::vector<bool> findInvariant() const;
  Output keep(const Output &tensor, Kept form) const;
  /// Reads `whole`, which is laid out as the loop keeps the tensor `each`.
  Reader readerOf(const Output &whole, Kept form, const Output &each) const;
  Reader history(const Output &tensor, bool isInvariant) const;

  const Forward &forward;
  Trace &body;
  Ops ops;
  size_t count;
  std::vector<std::optional<Output>> arguments;
};

/// For each input, whether it may depend on a wanted one in some trip.
std::vector<bool> LoopGradient::findActive() const {
  std::vector<bool> active = forward.wanted;
  for (bool changes = true; std::exchange(changes, false);) {
    std::vector<bool> reached;
    reached.reserve(body.steps.size());
    for (const Step &step : body.steps)
      reached.push_back(
          step.argument
              ? active[*step.argument]
              : llvm::any_of(step.kind->results.types, isDifferentiable) &&
                    llvm::any_of(step.inputs, [&](Port input) {
                      return reached[input.step];
                    }));
    for (size_t i = 0; i < count; ++i)
      if (!active[i] && reached[body.results[i].step] &&
          isDifferentiable(dataTypeOf(forward.inputs[i])))
        active[i] = changes = true;
  }
  return active;
}

/// For each step of the body, whether it gives the same in every trip.
std::vector<bool> LoopGradient::findInvariant() const {
  std::vector<bool> invariant(body.steps.size(), true);
  for (const Step &step : body.steps)
    for (Port input : step.inputs)
      if (step.kind->effect == Effect::Other &&
          body.steps[input.step].type(input.index) == proto::DT_RESOURCE)
        invariant[input.step] = false;
  for (auto [number, step] : llvm::enumerate(body.steps))
    invariant[number] =
        invariant[number] &&
        (step.isOp() ? step.kind->effect != Effect::Other &&
                           llvm::all_of(step.inputs,
                                        [&](Port input) {
                                          return invariant[input.step];
                                        })
                     : step.argument.value_or(count) >= count);
  return invariant;
}

Output LoopGradient::keep(const Output &tensor, Kept form) const {
  Port port = Trace::portOf(tensor);
  for (auto [i, result, other] : llvm::enumerate(
           llvm::drop_begin(body.results, count), forward.step().kept))
    if (result.step == port.step && result.index == port.index && other == form)
      return forward.output(count + 1 + i);
  Output output = addOutput(forward.trace, forward.number, dataTypeOf(tensor),
                            shapeOfKept(form, tensor.shape()));
  body.results.push_back(port);
  forward.step().kept.push_back(form);
  recordControlFlow({output});
  return output;
}

Reader LoopGradient::readerOf(const Output &whole, Kept form,
                              const Output &each) const {
  if (form == Kept::Stacked)
    return [whole](const Output &trip) { return whole[trip]; };
  Output sizes =
      keep(body.extend([&] { return ops.Size(each); }), Kept::Stacked);
  Output starts = ops.Cumsum(sizes, 0, {.exclusive = true});
  return [=, this](const Output &trip) {
    return ops.Slice(whole, ops.Pack({starts[trip]}), ops.Pack({sizes[trip]}));
  };
}

Reader LoopGradient::history(const Output &tensor, bool isInvariant) const {
  PartialShape shape = forward.sizesToKeep(tensor);
  if (isInvariant)
    return [last = keep(tensor, Kept::Last)](const Output &) { return last; };
  if (shape.isStatic())
    return readerOf(keep(tensor, Kept::Stacked), Kept::Stacked, tensor);
  Output flat = body.extend([&] { return ops.Reshape(tensor, {-1}); });
  Reader values = readerOf(keep(flat, Kept::Joined), Kept::Joined, flat);
  Reader sizes = history(body.extend([&] { return ops.Shape(tensor); }), false);
  return [=, this](const Output &trip) {
    return ops.EnsureShape(ops.Reshape(values(trip), sizes(trip)), shape);
  };
}

/// The state of the backward loop is the number of trips that are left, the
/// gradient of each value that has one, and the sum so far for each capture.
SlicedGradients LoopGradient::compute() {
  std::vector<size_t> active;
  Outputs sources;
  for (auto [i, isActive] : llvm::enumerate(findActive()))
    if (isActive && arguments[i]) {
      active.push_back(i);
      sources.push_back(*arguments[i]);
    }

  std::vector<Reverse::Seed> seeds(body.results.size());
  Gradients initial(forward.inputs.size());
  std::vector<Reader> ofKept;
  for (size_t i = 0; i < seeds.size(); ++i) {
    std::optional<Output> gradient = forward.upstream[i < count ? i : i + 1];
    if (!gradient)
      continue;
    Output result = body.tensorAt(body.results[i]);
    seeds[i] = Reverse::seedFor(result, *gradient->dtype(), gradient->shape());
    if (i < count)
      initial[i] = gradient;
    else if (Kept form = forward.step().kept[i - count]; form != Kept::Last)
      ofKept.push_back(readerOf(*gradient, form, result));
    else
      ofKept.emplace_back([=, this](const Output &trip) {
        return gradients::where(ops, trip == 0, *gradient);
      });
  }

  // A value that the body's reverse gives a gradient has one in the trip
  // before.
  std::optional<Reverse> reverse;
  for (bool changes = true; std::exchange(changes, false);) {
    reverse.emplace(body, seeds, sources, /*isInLoop=*/true);
    for (auto [i, gradient] : llvm::zip(active, reverse->recorded)) {
      if (!gradient || initial[i])
        continue;
      initial[i] = forward.zerosFor(
          i < count ? forward.output(i) : forward.inputs[i], gradient->values);
      if (i < count) {
        seeds[i] = Reverse::seedFor(body.tensorAt(body.results[i]),
                                    *initial[i]->dtype(), initial[i]->shape());
        changes = true;
      }
    }
  }

  std::vector<Reader> readers = ofKept;
  std::vector<bool> invariant = findInvariant();
  for (const Output &residual : reverse->residuals) {
    size_t argument = argumentOf(residual).value_or(0);
    if (Trace::of(residual) && argument < count)
      readers.push_back(
          history(residual, invariant[Trace::portOf(residual).step]));
    else
      readers.emplace_back(
          [same = Trace::of(residual) ? forward.inputs[argument] : residual](
              const Output &) { return same; });
  }

  // Zeros for a value have the shape that it had as that trip began.
  std::vector<Reader> shapes(count);
  for (size_t i = 0; i < count; ++i) {
    if (initial[i] && arguments[i]->dtype() &&
        !arguments[i]->shape().isStatic())
      shapes[i] =
          history(body.extend([&] { return ops.Shape(*arguments[i]); }), false);
  }

  Outputs state{forward.output(count)};
  std::vector<size_t> places(initial.size());
  for (auto [place, gradient] : llvm::zip(places, initial))
    if (gradient) {
      place = state.size();
      state.push_back(*gradient);
    }
  auto stepBack = [&](Outputs now) {
    Output trip = now[0] = now[0] - 1;
    Outputs given;
    for (size_t i = 0; i < count; ++i)
      if (seeds[i])
        given.push_back(now[places[i]]);
    for (const Reader &read : readers)
      given.push_back(read(trip));
    SlicedGradients found(initial.size());
    for (auto [i, gradient] : llvm::zip(active, reverse->apply(given)))
      found[i] = gradient;
    Outputs next = now;
    for (size_t i = 0; i < initial.size(); ++i) {
      if (!places[i])
        continue;
      std::optional<SlicedGradient> sum;
      if (i >= count)
        sum = {now[places[i]]};
      else if (!found[i] || found[i]->rows)
        sum = {shapes[i] ? ops.Fill(shapes[i](trip),
                                    gradients::number(ops, 0, *initial[i]))
                         : ops.ZerosLike(now[places[i]])};
      if (found[i])
        addTo(sum, *found[i], forward.inputs[i]);
      next[places[i]] = sum->values;
    }
    return next;
  };
  state = loop(
      {.test = [](const Outputs &now) { return now[0] > 0; }, .body = stepBack},
      state);
  SlicedGradients gradients(initial.size());
  for (auto [gradient, place] : llvm::zip(gradients, places))
    if (place)
      gradient = {state[place]};
  return gradients;
}

} // namespace

SlicedGradients loopGradients(const Forward &forward) {
  return LoopGradient(forward).compute();
}

} // namespace kiln::eager
