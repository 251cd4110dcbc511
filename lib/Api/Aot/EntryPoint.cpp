#include "lib/Api/Aot/EntryPoint.h"

#include "dialects/exec/Exec.h"
#include "lib/Compiler/Import/EntryFunction.h"
#include "lib/Compiler/Lowering/EntryAttributes.h"
#include "lib/Compiler/Pipeline/Driver.h"
#include "lib/Compiler/Driver/Specialization.h"
#include "lib/Compiler/Driver/StateShapes.h"

using namespace mlir;

namespace kiln::aot {
namespace {

using import::entryOf;
using session::Guard;

/// One try at lowering.
class Attempt {
public:
  Attempt(const model::Request &request,
          const std::map<std::string, Tensor> &constants)
      : request(request) {
    // Unknown sizes that are equal in the example are taken to be equal where
    // they meet. No model is likely to have this size of its own.
    constexpr int64_t kExampleSize = 1009;
    for (auto [number, spec] : llvm::enumerate(request.feeds)) {
      if (auto found = constants.find(spec.name); found != constants.end())
        values.push_back({number, found->second});
      Shape example = shapes.emplace_back(spec.shape.value_or(Shape()));
      std::ranges::replace(example, -1, kExampleSize);
      examples.push_back(Tensor::wrap(*spec.dtype, example, nullptr));
    }
  }

  std::optional<Error> run(ModuleOp module, runtime::ResourceManager &resources,
                           const PipelineOptions &options, bool usesExample) {
    if (auto error = advance(module, Phase::Imported, Phase::Inlined, options))
      throw Error(*error);
    guard = session::specialize(
        entryOf(module),
        llvm::to_vector(llvm::make_pointer_range(std::as_const(examples))),
        shapes, values);
    for (const Guard::Argument &argument : guard.arguments)
      if (const TensorSpec &spec = request.feeds[argument.feed]; !spec.shape)
        throw Error(Code::InvalidArgument,
                    "the rank of input '" + spec.name +
                        "' is unknown; give it with --shape, as in '" +
                        spec.name + "=[?,3]'");
    if (!usesExample)
      entryOf(module)->removeAttr(lowering::kExampleAttr);
    session::declareStateShapes(module, resources);
    if (auto error = advance(module, Phase::Inlined, Phase::Planned, options))
      return explain(*error, entryOf(module));
    session::tighten(guard, entryOf(module));
    return std::nullopt;
  }

  /// Whether the code has assumed nothing but that some sizes are equal.
  bool isGeneral() const {
    return guard.assumptions.empty() &&
           llvm::all_of(guard.arguments, [&](const Guard::Argument &argument) {
             return llvm::equal(argument.shape, shapes[argument.feed],
                                [](const Dim &dim, int64_t size) {
                                  return dim.isConstant() == (size >= 0);
                                });
           });
  }

  EntryPoint finish(OwningOpRef<ModuleOp> module) const {
    EntryPoint entry{.unusedInputs = model::namesOf(request.feeds),
                     .numSymbols = guard.numSymbols};
    for (const auto &[feed, shape] : guard.arguments) {
      entry.inputs.push_back({request.feeds[feed]});
      std::erase(entry.unusedInputs, request.feeds[feed].name);
      for (const Dim &size : shape)
        entry.inputs.back().symbols.push_back(
            size.isConstant() ? -1 : size.asAtom()->id);
    }
    // A value for one of these would be ignored, so it must be refused.
    for (const Guard::Constant &value : values)
      std::erase(entry.unusedInputs, request.feeds[value.feed].name);
    for (auto [name, output] : llvm::zip_equal(
             request.fetches, entryOf(*module).getOps<exec::OutputOp>()))
      entry.outputs.push_back(import::specOf(name, output.getTensorType()));
    entry.module = std::move(module);
    return entry;
  }

private:
  /// The JIT would compile again when it had more to go on.
  Error explain(const Error &error, func::FuncOp entry) const {
    std::string advice;
    for (auto [i, argument] : llvm::enumerate(guard.arguments))
      if (entry.getArgAttr(i, lowering::kNeedsValueAttr))
        advice += "; fix the value of input '" +
                  request.feeds[argument.feed].name + "' with --constant";
    if (advice.empty() && llvm::any_of(entry.front(), [](Operation &op) {
          return op.hasAttr(lowering::kNeedsCutAttr);
        }))
      advice = guard.numSymbols
                   ? "; fix the inputs' sizes with --shape, or else use tf-run"
                   : "; it cannot be compiled ahead of time, so use tf-run";
    return {error.code(), error.what() + advice};
  }

  const model::Request &request;
  std::vector<Shape> shapes;
  /// They have no elements.
  std::vector<Tensor> examples;
  std::vector<Guard::Constant> values;
  Guard guard;
};

} // namespace

EntryPoint EntryPoint::lower(const model::Model &model,
                             const model::Request &request,
                             const std::map<std::string, Tensor> &constants,
                             runtime::ResourceManager &resources,
                             const PipelineOptions &options,
                             MLIRContext &context) {
  Attempt attempt(request, constants);
  OwningOpRef<ModuleOp> module = model.import(request, context);
  if (attempt.run(*module, resources, options, /*usesExample=*/true) ||
      !attempt.isGeneral()) {
    module = model.import(request, context);
    if (auto error =
            attempt.run(*module, resources, options, /*usesExample=*/false))
      throw Error(*error);
  }
  return attempt.finish(std::move(module));
}

} // namespace kiln::aot
