#include "lib/Api/Eager/Tape.h"

#include "lib/Api/Eager/Context.h"
#include "lib/Api/Eager/ThreadState.h"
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
    return {isDifferentiable(dataTypeOf(tensor))};
  Gate::Pass pass(node->context->gate);
  const Resource &resource = *node->resource;
  bool isVariable = resource.variable != nullptr;
  return {isVariable && isDifferentiable(formats::toProto(resource.dtype)),
          isVariable, resource.isTrainable};
}

void addTo(std::optional<Output> &sum, const Output &term) {
  sum = sum ? *sum + term : term;
}

Output seedFor(const Output &target, const std::optional<Output> &weight) {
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

/// Lists count, so that a gradient through one is refused rather than lost.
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
  Gradients upstream;
  for (const Output &output : entry.outputs) {
    upstream.push_back(sums.lookup(idOf(output)));
    if (!sources.contains(idOf(output)))
      sums.erase(idOf(output));
  }
  if (!llvm::is_contained(wanted, true) ||
      llvm::none_of(upstream, std::mem_fn(&std::optional<Output>::has_value)))
    return;
  for (auto [input, isWanted, gradient] :
       llvm::zip(entry.inputs, wanted,
                 entry.backward(entry.inputs, upstream, wanted)))
    if (isWanted && gradient)
      addTo(sums[idOf(input)], *gradient);
}

Gradients Tape::gradient(const std::vector<Output> &targets,
                         const Gradients &weights,
                         const std::vector<Output> &sources) {
  if (isFinished)
    throw Error(Code::FailedPrecondition,
                "a tape gives gradients once, unless it is persistent");
  if (weights.size() > targets.size())
    throw Error(Code::InvalidArgument, "there are more weights than targets");
  llvm::scope_exit finishing([&] {
    if (!options.persistent)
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
        if (isDifferentiable(dataTypeOf(output)))
          useful.insert(idOf(output));

  Sums sums;
  for (auto [i, target] : llvm::enumerate(targets))
    if (useful.contains(idOf(target)))
      addTo(sums[idOf(target)],
            seedFor(target, i < weights.size() ? weights[i] : std::nullopt));
  while (count--) {
    propagate(entries[count], useful, sourceIds, sums);
    if (!options.persistent)
      entries[count] = {};
  }
  Gradients gradients;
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
  recordOnTapes(
      inputs, outputsOf(op),
      [op, kind](std::span<const Output> inputs, const Gradients &upstream,
                 const std::vector<bool> &wanted) {
        try {
          const gradients::Rule *rule = gradients::findRule(op.type());
          if (!rule)
            throw Error(
                Code::Unimplemented,
                kind->yields(proto::DT_VARIANT) ||
                        llvm::is_contained(llvm::map_range(inputs, dataTypeOf),
                                           proto::DT_VARIANT)
                    ? kNoListGradient
                    : "ops of this type have none; cut it off with "
                      "StopGradient");
          return (*rule)({Ops(op.environment()), op, kind->attrs, inputs,
                          upstream, wanted});
        } catch (const Error &error) {
          throw Error(error.code(), "the gradient of '" + op.name() + "' (" +
                                        op.type() + "): " + error.what());
        }
      });
}

} // namespace kiln::eager
