#include "lib/Api/C/Buffer.h"
#include "lib/Api/C/Config.h"
#include "lib/Api/C/Devices.h"
#include "lib/Api/C/Graph.h"
#include "lib/Api/C/Tensor.h"
#include "lib/Api/Eager/Context.h"
#include "lib/Api/Session/Engine.h"
#include "lib/Model/GraphModel.h"

using namespace kiln;
using namespace kiln::c;

struct TF_Session {
  TF_Session(TF_Graph &graph, const SessionOptions &options,
             const TF_SessionOptions *given)
      : graph(graph.shared_from_this()), session(graph.graph, options),
        devices(session.devices(),
                given ? given->config : proto::ConfigProto()) {}

  const std::shared_ptr<TF_Graph> graph;
  Session session;
  const TF_DeviceList devices;
  std::atomic<bool> isClosed = false;
};

namespace {

SessionOptions optionsFrom(const TF_SessionOptions *given) {
  if (given && !given->target.empty())
    throw Error(given->target.starts_with("grpc://") ? Code::Unimplemented
                                                     : Code::NotFound,
                "a session runs in its own process, so its target cannot be '" +
                    given->target + "'");
  return toOptions(given ? given->config : proto::ConfigProto());
}

formats::ModelFile readSavedModel(const std::string &folder) {
  namespace fs = std::filesystem;
  std::error_code unreadable;
  for (const char *name : {"saved_model.pb", "saved_model.pbtxt"})
    if (fs::exists(fs::path(folder) / name, unreadable) || unreadable) {
      formats::ModelFile file = formats::readModelFile(folder);
      if (!std::holds_alternative<proto::SavedModel>(file.content))
        throw Error(Code::DataLoss, file.path + ": it is not a SavedModel");
      return file;
    }
  throw Error(Code::NotFound,
              folder + ": this is not a folder that has a saved_model.pb");
}

/// Gives the variables and the tables of a SavedModel's graph their values.
void initialize(formats::ModelFile file, proto::MetaGraphDef &chosen,
                SessionOptions options) {
  // The caller may use any of the signatures, so none is to be checked.
  for (const std::string &key : model::signatureKeys(chosen))
    chosen.mutable_signature_def()->erase(key);
  options.model.tags.assign(chosen.meta_info_def().tags().begin(),
                            chosen.meta_info_def().tags().end());
  std::shared_ptr<const model::Model> model =
      model::loadGraphModel(std::move(file), options.model);
  session::Engine loader(model, options,
                         {eager::Context::managerOf(*options.resources)});
}

std::vector<Tensor> run(TF_Session &session, const Feeds &feeds,
                        const std::vector<std::string> &fetches,
                        const RunOptions &options) {
  try {
    return session.session.run(feeds, fetches, options);
  } catch (const Error &error) {
    if (session.isClosed)
      throw Error(Code::Cancelled, "the session is closed");
    throw;
  }
}

} // namespace

TF_Session *TF_NewSession(TF_Graph *graph, const TF_SessionOptions *options,
                          TF_Status *status) {
  return guard(status, [&] {
    if (!graph)
      refuse("the graph is null");
    return new TF_Session(*graph, optionsFrom(options), options);
  });
}

TF_Session *TF_LoadSessionFromSavedModel(const TF_SessionOptions *given,
                                         const TF_Buffer *runOptions,
                                         const char *folder,
                                         const char *const *tags, int numTags,
                                         TF_Graph *graph, TF_Buffer *metaGraph,
                                         TF_Status *status) {
  return guard(status, [&] {
    SessionOptions options = optionsFrom(given), loading;
    std::optional<Milliseconds> timeout =
        toTimeout(parse<proto::RunOptions>(runOptions).timeout_in_ms());
    std::lock_guard lock(graph->mutex);
    if (!graph->ops.empty())
      refuse("a SavedModel can only be loaded into an empty graph");
    formats::ModelFile file = readSavedModel(folder);
    proto::MetaGraphDef &chosen =
        model::chooseGraph(std::get<proto::SavedModel>(file.content),
                           {tags, tags + std::max(numTags, 0)});
    if (numTags <= 0 && !chosen.meta_info_def().tags().empty())
      throw Error(
          Code::NotFound,
          file.path +
              ": no graph is without tags; name those of one, such as 'serve'");
    proto::MetaGraphDef whole = chosen;

    // The devices in a file are those of the machine that wrote it.
    options.allowSoftPlacement = true;
    options.allowRead.push_back(file.folder);
    options.resources.emplace();
    loading = options;
    loading.timeout = timeout ? timeout : options.timeout;
    initialize(std::move(file), chosen, loading);
    if (metaGraph)
      fill(metaGraph, whole);
    importGraph(*graph, std::move(*whole.mutable_graph_def()));
    return new TF_Session(*graph, options, given);
  });
}

void TF_CloseSession(TF_Session *session, TF_Status *status) {
  guard(status, [&] {
    if (!session)
      refuse("the session is null");
    session->isClosed = true;
    session->session.close();
  });
}

void TF_DeleteSession(TF_Session *session, TF_Status *status) {
  guard(status, [&] { delete session; });
}

void TF_SessionRun(TF_Session *session, const TF_Buffer *runOptions,
                   const TF_Output *inputs, TF_Tensor *const *values,
                   int numInputs, const TF_Output *outputs, TF_Tensor **results,
                   int numOutputs, const TF_Operation *const *targets,
                   int numTargets, TF_Buffer *metadata, TF_Status *status) {
  std::fill_n(results, numOutputs, nullptr);
  guard(status, [&] {
    if (!session)
      refuse("the session is null");
    const TF_Graph &graph = *session->graph;
    graph.checkWhole();
    if (metadata && metadata->data)
      refuse("the buffer for the run's metadata must be an empty one");
    RunOptions options{.unsharesResults = true};
    if (runOptions)
      options.timeout =
          toTimeout(parse<proto::RunOptions>(runOptions).timeout_in_ms());
    Feeds feeds;
    for (auto [input, value] :
         llvm::zip(arrayOf(inputs, numInputs), arrayOf(values, numInputs)))
      feeds.emplace_back(graph.own(input).name(), fromC(value));
    std::vector<std::string> fetches;
    for (TF_Output output : arrayOf(outputs, numOutputs))
      fetches.push_back(graph.own(output).name());
    for (const auto &[name, value] : feeds)
      if (llvm::is_contained(fetches, name))
        refuse("'" + name + "' is both fed and fetched");
    for (const TF_Operation *target : arrayOf(targets, numTargets))
      options.targets.push_back(graph.own(target).node.name());

    llvm::SmallVector<std::unique_ptr<TF_Tensor>> made;
    for (auto [i, tensor] :
         llvm::enumerate(run(*session, feeds, fetches, options)))
      made.push_back(std::make_unique<TF_Tensor>(
          toC(tensor, dataTypeOf(graph.own(outputs[i])))));
    for (auto [i, tensor] : llvm::enumerate(made))
      results[i] = tensor.release();
  });
}

void TF_ExtendSession(TF_Session *session, TF_Status *status) {
  guard(status, [&] { session->graph->checkWhole(); });
}

TF_DeviceList *TF_SessionListDevices(TF_Session *session, TF_Status *status) {
  return guard(status, [&] { return new TF_DeviceList{session->devices}; });
}
