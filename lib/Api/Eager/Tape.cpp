#include "lib/Api/Eager/Tape.h"

#include "lib/Api/Eager/Context.h"
#include "lib/Api/Eager/ThreadState.h"
#include "lib/Api/Eager/Trace.h"
#include "lib/Api/Gradients/Gradients.h"
#include "lib/Model/Formats/TensorProto.h"

#include "llvm/ADT/ScopeExit.h"

namespace kiln::eager {
namespace {

struct Traits {
  bool isDifferentiable, isVariable = false, isTrainable = false;
};

Traits traitsOf(const Output &tensor) {
  const Node *node =
      dataTypeOf(tensor) == proto::DT_RESOURCE ? nodeOf(tensor) : nullptr;
  if (!node)
    return {isDifferentiable(dataTypeOf(tensor)) ||
            (dataTypeOf(tensor) == proto::DT_RESOURCE && isOfGraph(tensor))};
  Gate::Pass pass(node->context->gate);
  const Resource &resource = *node->resource;
  bool isVariable = resource.variable != nullptr;
  return {isVariable && isDifferentiable(formats::toProto(resource.dtype)),
          isVariable, resource.isTrainable};
}

bool isList(const Output &tensor) {
  return dataTypeOf(tensor) == proto::DT_VARIANT;
}

Output seedFor(const Output &target, const std::optional<Output> &weight) {
  if (isList(target) && weight)
    return *weight;
  if (!target.dtype())
    throw Error(Code::InvalidArgument, "the target '" + target.name() +
                                           "' is a handle; read its value");
  if (!weight)
    return Ops(target).OnesLike(target);
  if (weight->dtype() != target.dtype() ||
      !weight->shape().isCompatibleWith(target.shape()))
    throw Error(Code::InvalidArgument,
                "the weight of '" + target.name() +
                    "' must have its dtype and its shape " +
                    toString(target.shape()));
  return *weight;
}

} // namespace

SlicedGradients asSliced(const Gradients &gradients) {
  SlicedGradients sliced(gradients.size());
  for (auto [each, gradient] : llvm::zip(sliced, gradients))
    if (gradient)
      each = {*gradient};
  return sliced;
}

void addTo(std::optional<SlicedGradient> &sum, const SlicedGradient &term,
           const Output &source) {
  if (!sum) {
    sum = term;
    return;
  }
  Ops ops(term.values);
  if (sum->rows && term.rows) {
    auto wide = [&](const Output &rows) {
      return sum->rows->dtype() == term.rows->dtype()
                 ? rows
                 : ops.Cast(rows, DType::Int64);
    };
    sum = {ops.ConcatV2({sum->values, term.values}, 0),
           ops.ConcatV2({wide(*sum->rows), wide(*term.rows)}, 0)};
  } else if (sum->rows || term.rows) {
    const auto &[whole, part] = term.rows ? std::tie(std::as_const(*sum), term)
                                          : std::tie(term, std::as_const(*sum));
    sum = {ops.TensorScatterAdd(whole.values, ops.ExpandDims(*part.rows, 1),
                                part.values)};
  } else if (isList(source)) {
    sum = {gradients::rowsFor(source, sum->values) +
           gradients::rowsFor(source, term.values)};
  } else {
    sum = {sum->values + term.values};
  }
}

bool isDifferentiable(proto::DataType type) {
  return llvm::is_contained({proto::DT_FLOAT, proto::DT_DOUBLE, proto::DT_HALF,
                             proto::DT_BFLOAT16, proto::DT_COMPLEX64,
                             proto::DT_COMPLEX128, proto::DT_VARIANT},
                            type);
}

std::vector<Output> outputsOf(const Operation &op) {
  std::vector<Output> outputs;
  outputs.reserve(op.numOutputs());
  for (int i = 0; i < op.numOutputs(); ++i)
    outputs.push_back(op.output(i));
  return outputs;
}

Output contentsOf(const Output &tensor) {
  if (!traitsOf(tensor).isVariable)
    return tensor;
  Gate::Pass pass(nodeOf(tensor)->context->gate);
  return Ops(tensor).ReadVariableOp(tensor, resourceOf(tensor)->dtype);
}

void Tape::watch(const Output &tensor) {
  Traits traits = traitsOf(tensor);
  if (traits.isDifferentiable && watched.insert(idOf(tensor)).second)
    (traits.isVariable ? variables : roots).push_back(tensor);
}

bool Tape::follows(const Output &input) const {
  if (watched.contains(idOf(input)))
    return true;
  Traits traits = traitsOf(input);
  return options.watchVariables && traits.isTrainable &&
         traits.isDifferentiable;
}

void Tape::record(const std::vector<Output> &inputs,
                  const std::vector<Output> &outputs,
                  const BackwardFunction &backward) {
  std::vector<bool> followed;
  followed.reserve(inputs.size());
  for (const Output &input : inputs) {
    followed.push_back(follows(input));
    if (followed.back())
      watch(input);
  }
  if (!llvm::is_contained(followed, true))
    return;
  for (const Output &output : outputs)
    if (isDifferentiable(dataTypeOf(output)))
      watched.insert(idOf(output));
  entries.push_back({inputs, outputs, std::move(followed), backward});
}

void Tape::propagate(const Entry &entry, const llvm::DenseSet<TensorId> &useful,
                     const llvm::DenseSet<TensorId> &sources,
                     Sums &sums) const {
  std::vector<bool> wanted;
  for (auto [input, followed] : llvm::zip(entry.inputs, entry.followed))
    wanted.push_back(followed && useful.contains(idOf(input)));
  SlicedGradients arrived;
  for (const Output &output : entry.outputs) {
    arrived.push_back(sums.lookup(idOf(output)));
    if (!sources.contains(idOf(output)))
      sums.erase(idOf(output));
  }
  if (!llvm::is_contained(wanted, true) ||
      llvm::none_of(arrived, [](const auto &each) { return each.has_value(); }))
    return;
  if (entry.backward) {
    Gradients upstream;
    for (auto [gradient, output] : llvm::zip(arrived, entry.outputs))
      upstream.push_back(gradient ? std::optional(gradient->dense(output))
                                  : std::nullopt);
    arrived = entry.backward(entry.inputs, upstream, wanted);
  }
  for (auto [input, isWanted, gradient] :
       llvm::zip(entry.inputs, wanted, arrived))
    if (isWanted && gradient)
      addTo(sums[idOf(input)], *gradient, input);
}

SlicedGradients Tape::gradient(const std::vector<Output> &targets,
                               const Gradients &weights,
                               const std::vector<Output> &sources, bool keeps) {
  if (isFinished)
    throw Error(Code::FailedPrecondition,
                "a tape gives gradients once, unless it is persistent");
  if (weights.size() > targets.size())
    throw Error(Code::InvalidArgument, "there are more weights than targets");
  keeps |= options.persistent;
  llvm::scope_exit finishing([&] {
    if (!keeps)
      finish();
  });

  isPaused |= !options.persistent;
  size_t count = entries.size();

  llvm::DenseSet<TensorId> sourceIds;
  for (const Output &source : sources)
    if (watched.contains(idOf(source)))
      sourceIds.insert(idOf(source));
  // The tensors that depend on a source.
  llvm::DenseSet<TensorId> useful = sourceIds;
  for (const Entry &entry : entries)
    if (llvm::any_of(entry.inputs, [&](const Output &input) {
          return useful.contains(idOf(input));
        }))
      for (const Output &output : entry.outputs)
        if (watched.contains(idOf(output)))
          useful.insert(idOf(output));

  Sums sums;
  for (auto [i, target] : llvm::enumerate(targets))
    if (useful.contains(idOf(target)))
      addTo(sums[idOf(target)],
            {seedFor(target, i < weights.size() ? weights[i] : std::nullopt)},
            target);
  while (count--) {
    propagate(entries[count], useful, sourceIds, sums);
    if (!keeps)
      entries[count] = {};
  }
  SlicedGradients gradients;
  for (const Output &source : sources)
    gradients.push_back(sourceIds.contains(idOf(source))
                            ? sums.lookup(idOf(source))
                            : std::nullopt);
  return gradients;
}

void Tape::finish() {
  isFinished = true;
  entries.clear();
  watched.clear();
  roots.clear();
}

bool isOnTape(llvm::ArrayRef<Output> inputs) {
  return llvm::any_of(thisThread().tapes,
                      [&](const std::shared_ptr<Tape> &tape) {
                        return tape->isRecording() &&
                               llvm::any_of(inputs, [&](const Output &input) {
                                 return tape->follows(input);
                               });
                      });
}

bool isOnOneTapeOnce(llvm::ArrayRef<Output> inputs) {
  int count = 0;
  for (const std::shared_ptr<Tape> &tape : thisThread().tapes)
    if (tape->isRecording() && llvm::any_of(inputs, [&](const Output &input) {
          return tape->follows(input);
        }))
      count += tape->options.persistent ? 2 : 1;
  return count == 1;
}

bool anyTapeRecords() {
  return llvm::any_of(thisThread().tapes, std::mem_fn(&Tape::isRecording));
}

void recordOnTapes(const std::vector<Output> &inputs,
                   const std::vector<Output> &outputs,
                   const BackwardFunction &backward) {
  std::vector<std::shared_ptr<Tape>> &tapes = thisThread().tapes;
  std::erase_if(tapes, [](const std::shared_ptr<Tape> &tape) {
    return tape->isFinished.load();
  });
  if (llvm::none_of(llvm::map_range(outputs, dataTypeOf), isDifferentiable))
    return;
  for (const std::shared_ptr<Tape> &tape : tapes)
    if (tape->isRecording())
      tape->record(inputs, outputs, backward);
}

void recordOnTapes(const Operation &op,
                   const std::shared_ptr<const OpKind> &kind,
                   const std::vector<Output> &inputs) {
  recordOnTapes(inputs, outputsOf(op), backwardOf(op, {kind, &kind->attrs}));
}

BackwardFunction
backwardOf(const Operation &op,
           std::shared_ptr<const std::map<std::string, AttrValue>> attrs,
           bool isInLoop) {
  if (op.type() == "Identity" || op.type() == "ReadVariableOp")
    return nullptr;
  return [op, attrs = std::move(attrs),
          isInLoop](std::span<const Output> inputs, const Gradients &upstream,
                    const std::vector<bool> &wanted) -> SlicedGradients {
    try {
      Ops ops(op.environment());
      gradients::Backward step{ops, op, *attrs, inputs, upstream, wanted};
      if (std::optional<SlicedGradient> rows =
              gradients::gatheredRows(step, isInLoop))
        return {rows};
      const gradients::Rule *rule = gradients::findRule(op.type());
      if (!rule)
        throw Error(Code::Unimplemented,
                    "ops of this type have none; cut it off with StopGradient");
      return asSliced((*rule)(step));
    } catch (const Error &error) {
      throw Error(error.code(), "the gradient of '" + op.name() + "' (" +
                                    op.type() + "): " + error.what());
    }
  };
}

} // namespace kiln::eager
