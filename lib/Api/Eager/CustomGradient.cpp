#include "lib/Api/Eager/CustomGradient.h"

#include "lib/Api/Eager/Replay.h"
#include "lib/Api/Eager/ThreadState.h"
#include "lib/Api/Graph/Calls.h"

namespace kiln {
namespace eager {
namespace {

Outputs orZeros(const Gradients &upstream, const Outputs &outputs) {
  Outputs whole;
  for (auto [gradient, output] : llvm::zip(upstream, outputs))
    whole.push_back(gradient ? *gradient : Ops(output).ZerosLike(output));
  return whole;
}

Outputs copiesOf(llvm::ArrayRef<Output> results) {
  RecorderScope unrecorded(nullptr);
  Outputs copies;
  for (const Output &result : results)
    copies.push_back(Ops(result).Identity(result));
  return copies;
}

Gradients checked(Gradients gradients, llvm::ArrayRef<Output> sources) {
  if (gradients.size() != sources.size())
    throw Error(Code::InvalidArgument,
                "a custom gradient gives " + std::to_string(gradients.size()) +
                    " gradients for " + std::to_string(sources.size()) +
                    " inputs");
  return gradients;
}

} // namespace

BackwardFunction backwardOf(std::shared_ptr<const CustomGradient> gradient,
                            Outputs outputs) {
  return [gradient = std::move(gradient), outputs = std::move(outputs)](
             std::span<const Output> inputs, const Gradients &upstream,
             const std::vector<bool> &) {
    Outputs arguments = orZeros(upstream, outputs);
    llvm::append_range(
        arguments, inputs.subspan(outputs.size() + gradient->isGiven.size()));
    Outputs given = replay(*gradient->backward, arguments);
    SlicedGradients gradients(outputs.size());
    auto next = given.begin();
    for (bool isGiven : gradient->isGiven)
      gradients.push_back(isGiven ? std::optional(SlicedGradient{*next++})
                                  : std::nullopt);
    return gradients;
  };
}

Outputs applyCustom(const std::shared_ptr<const CustomGradient> &gradient,
                    const Outputs &inputs, size_t count) {
  llvm::ArrayRef<Output> results = llvm::ArrayRef(inputs).take_front(count);
  Outputs copies;
  if (Trace *trace = thisThread().trace) {
    proto::NodeDef node;
    node.set_op("IdentityN");
    // A file has no form for it, and loaders must not take the forward ops'.
    (*node.mutable_attr())[kGradientTypeAttr].set_s("CustomGradient-unsaved");
    Step step{
        .name = "custom_gradient", .gradient = gradient, .isOpaque = true};
    for (const Output &result : results) {
      (*node.mutable_attr())["T"].mutable_list()->add_type(dataTypeOf(result));
      step.shapes.push_back(result.shape());
    }
    step.kind = std::make_shared<OpKind>(std::move(node));
    copies = outputsOf(trace->record(std::move(step), inputs));
  } else {
    copies = copiesOf(results);
  }
  recordOnTapes(inputs, copies, backwardOf(gradient, copies));
  return copies;
}

} // namespace eager

Outputs withGradient(const Outputs &results, const Outputs &sources,
                     GradientFunction backward) {
  using namespace eager;
  if (results.empty())
    return {};
  Trace *trace = thisThread().trace;
  if (!trace && isOfGraph(results.front()))
    return graph::addCall(results.front(), "custom_gradient", [&] {
      return withGradient(results, sources, backward);
    });
  if (!trace) {
    Outputs copies = copiesOf(results);
    recordOnTapes(sources, copies,
                  [copies, backward = std::move(backward)](
                      std::span<const Output> inputs, const Gradients &upstream,
                      const std::vector<bool> &) {
                    return asSliced(checked(backward(orZeros(upstream, copies)),
                                            {inputs.data(), inputs.size()}));
                  });
    return copies;
  }

  std::vector<Trace::Parameter> parameters;
  for (const Output &result : results)
    parameters.push_back({"upstream", dataTypeOf(result), result.shape()});
  auto gradient = std::make_shared<CustomGradient>();
  Captures captures;
  gradient->backward =
      trace->ofPart(captures, parameters, [&](const Outputs &upstream) {
        Outputs given;
        for (const auto &each : checked(backward(upstream), sources)) {
          gradient->isGiven.push_back(each.has_value());
          if (each)
            given.push_back(*each);
        }
        return given;
      });
  Outputs inputs = results;
  llvm::append_range(inputs, sources);
  llvm::append_range(inputs, captures.tensors);
  return applyCustom(gradient, inputs, results.size());
}

} // namespace kiln
