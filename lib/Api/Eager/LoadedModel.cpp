#include "kiln/SavedModel.h"
#include "lib/Api/Eager/LoadedObjects.h"
#include "lib/Api/Eager/Tape.h"
#include "lib/Api/Eager/ThreadState.h"
#include "lib/Api/Session/Engine.h"
#include "lib/Model/Formats/FileError.h"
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
    graph = std::dynamic_pointer_cast<const model::GraphModel>(model);
    if (graph && graph->metaGraph())
      signatures = model::signatureKeys(*graph->metaGraph());
    if (graph)
      loaded = shared ? shared->loaded
                      : std::make_shared<eager::LoadedObjects>(context, graph,
                                                               engine->state());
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

  /// Calls `use` with the model's objects. Any error names the model.
  template <typename Use> auto withObjects(Use use) const {
    context->gate.check();
    try {
      if (!loaded)
        throw Error(Code::Unimplemented, "a model in MLIR can only be run");
      return use(*loaded);
    } catch (const Error &error) {
      throw formats::locate(path, error);
    }
  }

  std::shared_ptr<eager::Context> context;
  std::string path;
  ModelOptions options;
  std::shared_ptr<const model::GraphModel> graph;
  /// It comes before `engine`, as dropping a handle empties its variable.
  std::shared_ptr<eager::LoadedObjects> loaded;
  mutable std::mutex mutex;
  mutable std::optional<ConcreteFunction> function;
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

ConcreteFunction LoadedModel::function() const {
  std::lock_guard lock(state->mutex);
  if (!state->function)
    state->function = state->withObjects(
        [&](auto &loaded) { return loaded.signatureOf(*state->graph); });
  return *state->function;
}

NamedVariables LoadedModel::variables() const {
  return state->withObjects([](auto &loaded) { return loaded.variables(); });
}

std::vector<Variable> LoadedModel::trainableVariables() const {
  std::vector<Variable> trainable;
  for (const auto &[key, variable] : variables())
    if (variable.trainable())
      trainable.push_back(variable);
  return trainable;
}

std::vector<ConcreteFunction>
LoadedModel::traces(const std::string &path) const {
  return state->withObjects([&](eager::LoadedObjects &loaded) {
    const auto &nodes = loaded.objects().nodes();
    const auto *object = nodes.empty() ? nullptr : &nodes[0];
    for (llvm::StringRef name : llvm::split(path, '/')) {
      const auto *parent = std::exchange(object, nullptr);
      if (parent)
        for (const auto &child : parent->children())
          if (child.local_name() == name)
            object = &nodes[child.node_id()];
    }
    if (!object || !object->has_function())
      throw Error(Code::NotFound, "there is no function at '" + path + "'");
    std::vector<ConcreteFunction> found;
    for (const std::string &name : object->function().concrete_functions())
      found.push_back(loaded.trace(name));
    return found;
  });
}

std::string LoadedModel::describeObjects() const {
  return state->withObjects([](eager::LoadedObjects &loaded) {
    return loaded.objects().nodes_size() ? model::toJson(loaded.objects()) : "";
  });
}

ConcreteFunction LoadedModel::trace(const std::string &name) const {
  return state->withObjects([&](auto &loaded) { return loaded.trace(name); });
}

Output LoadedModel::tensorAt(int object) const {
  return state->withObjects(
      [&](auto &loaded) { return loaded.tensorAt(object); });
}

Variable LoadedModel::variableAt(int object) const {
  return Variable::ofHandle(tensorAt(object));
}

LoadedModel::Tensors LoadedModel::operator()(const Tensors &inputs) const {
  // A model that cannot be a function still runs under a tape, until the tape
  // is asked for a gradient.
  std::optional<ConcreteFunction> traced;
  std::optional<Error> refusal;
  Outputs watched;
  if (isTracing() || eager::anyTapeRecords()) {
    try {
      if (inputs.size() != this->inputs().size() ||
          !llvm::all_of(this->inputs(), [&](const TensorSpec &spec) {
            return inputs.contains(spec.name);
          }))
        throw Error(Code::InvalidArgument,
                    state->path + ": it takes exactly the inputs " +
                        llvm::join(model::namesOf(this->inputs()), ", "));
      traced = function();
    } catch (const Error &error) {
      if (isTracing())
        throw;
      refusal = error;
      if (state->loaded)
        for (const Variable &variable : trainableVariables())
          watched.push_back(variable.handle());
    }
  }
  if (traced) {
    Outputs arguments;
    for (const TensorSpec &spec : this->inputs())
      arguments.push_back(inputs.at(spec.name));
    Tensors named;
    for (auto [spec, result] : llvm::zip(outputs(), traced->call(arguments)))
      named.emplace(spec.name, result);
    return named;
  }

  eager::Context &context = *state->context;
  eager::Gate::Pass pass(context.gate);
  context.synchronize();
  Feeds feeds;
  for (const auto &[name, input] : inputs) {
    context.own(watched.emplace_back(input));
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
  if (refusal)
    eager::recordOnTapes(
        watched, results,
        [refusal](auto &&...) -> SlicedGradients { throw Error(*refusal); });
  return named;
}

} // namespace kiln
