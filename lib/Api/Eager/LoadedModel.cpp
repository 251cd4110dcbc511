#include "kiln/SavedModel.h"
#include "lib/Api/Eager/Context.h"
#include "lib/Api/Eager/Tape.h"
#include "lib/Api/Eager/ThreadState.h"
#include "lib/Api/Session/Engine.h"
#include "lib/Model/GraphModel.h"
#include "runtime/Borrowed.h"

namespace kiln {

std::vector<std::string> listSignatures(const std::string &folder,
                                        const std::vector<std::string> &tags) {
  formats::ModelFile file = formats::readModelFile(folder);
  auto *saved = std::get_if<proto::SavedModel>(&file.content);
  if (!saved)
    throw Error(Code::InvalidArgument, file.path + ": it is not a SavedModel");
  return model::signatureKeys(model::chooseGraph(*saved, tags));
}

struct LoadedModel::State final : eager::Owned {
  /// With `shared`, the variables and tables are those that it has filled.
  State(std::shared_ptr<eager::Context> owner, std::string file,
        ModelOptions chosen, const State *shared)
      : context(std::move(owner)), path(std::move(file)),
        options(std::move(chosen)) {
    eager::Gate::Pass pass(context->gate);
    const EagerConfig &config = context->config;
    context->executor().withRunContext([&](runtime::RunContext &run) {
      engine = std::make_unique<session::Engine>(
          originOf(shared),
          SessionOptions{.model = options,
                         .timeout = config.timeout,
                         .allowRead = config.allowRead,
                         .allowWrite = config.allowWrite,
                         .device = config.device,
                         .precision = config.precision},
          session::Engine::Shared{
              shared ? shared->engine->state()
                     : std::make_shared<runtime::ResourceManager>(),
              context->executor().runner.threads},
          /*initializes=*/!shared, run.cancellation);
    });
    std::shared_ptr<const model::Model> model = engine->model();
    inputs = model->inputs();
    outputs = model->outputs();
    if (const auto *graph =
            dynamic_cast<const model::GraphModel *>(model.get());
        graph && graph->metaGraph())
      signatures = model::signatureKeys(*graph->metaGraph());
    context->roster.enter(*this);
  }
  State(const State &) = delete;
  State &operator=(const State &) = delete;
  ~State() { context->roster.leave(*this); }

  /// Another signature comes from what was read, for the file may have changed.
  session::ModelOrigin originOf(const State *shared) const {
    if (shared)
      if (auto loaded = std::dynamic_pointer_cast<const model::GraphModel>(
              shared->engine->model()))
        return model::loadGraphModel(loaded->original(), options);
    return path;
  }

  void release() override { engine.reset(); }

  std::shared_ptr<eager::Context> context;
  std::string path;
  ModelOptions options;
  std::unique_ptr<session::Engine> engine;
  std::vector<TensorSpec> inputs, outputs;
  std::vector<std::string> signatures;
};

LoadedModel::LoadedModel(EagerSession &session, const std::string &path,
                         const ModelOptions &options)
    : state(std::make_shared<State>(eager::Context::of(session), path, options,
                                    nullptr)) {}

const std::vector<TensorSpec> &LoadedModel::inputs() const {
  return state->inputs;
}
const std::vector<TensorSpec> &LoadedModel::outputs() const {
  return state->outputs;
}
const std::vector<std::string> &LoadedModel::signatures() const {
  return state->signatures;
}

LoadedModel LoadedModel::withSignature(const std::string &key) const {
  ModelOptions options = state->options;
  options.signature = key;
  return LoadedModel(std::make_shared<State>(state->context, state->path,
                                             std::move(options), state.get()));
}

LoadedModel::Tensors LoadedModel::operator()(const Tensors &inputs) const {
  if (isTracing())
    throw Error(
        Code::Unimplemented,
        state->path +
            ": a loaded model cannot be called while a function is traced");
  eager::Context &context = *state->context;
  eager::Gate::Pass pass(context.gate);
  context.synchronize();
  Feeds feeds;
  Outputs arguments;
  for (const auto &[name, input] : inputs) {
    context.own(arguments.emplace_back(input));
    feeds.emplace_back(name, input.tensor());
  }
  std::vector<std::string> names = model::namesOf(outputs());
  std::vector<Tensor> values;
  context.executor().withRunContext([&](runtime::RunContext &run) {
    values = state->engine->run(feeds, names, {}, run.cancellation);
  });

  Tensors named;
  Outputs results;
  llvm::for_each(values, runtime::stopBorrowing);
  for (auto [name, value] : llvm::zip(names, values))
    named.emplace(name,
                  results.emplace_back(context.wrap(std::move(value), name)));
  eager::recordOnTapes(
      arguments, results, [path = state->path](auto &&...) -> Gradients {
        throw Error(Code::Unimplemented,
                    path + ": a loaded model has no gradients");
      });
  return named;
}

} // namespace kiln
