// Nothing is run here, so the result may be for any machine.

#include "lib/Api/Aot/Build.h"

#include "kiln/TensorFiles.h"
#include "lib/Api/Aot/EntryPoint.h"
#include "lib/Api/Aot/Header.h"
#include "lib/Api/Aot/Library.h"
#include "lib/Api/Session/ModelSource.h"
#include "lib/Compiler/Platform.h"
#include "lib/Execution/Compiled/HostLibrary.h"
#include "lib/Execution/Compiled/PrivateLibrary.h"
#include "lib/Model/Formats/AtomicFile.h"
#include "lib/Model/Formats/CheckpointPath.h"
#include "lib/Model/Formats/Folder.h"
#include "lib/Model/Formats/InputNames.h"
#include "runtime/Shapes.h"

#include <filesystem>
#include <set>

namespace kiln::aot {
namespace {

namespace fs = std::filesystem;
using compiled::Manifest;

constexpr const char *kRuntimeLibrary = "libkiln-runtime.so";

class Builder {
public:
  explicit Builder(const Options &options)
      : options(options),
        model(session::loadModel(options.modelPath, options.model)),
        target{.cpu = compiler::resolveCpu(options.cpu, options.precision),
               .gpu = options.gpu,
               .isSimulated = options.isSimulated,
               .threads = runtime::threadCount(options.threads),
               .precision = options.precision},
        platform(target), library(target),
        staging(options.folder, compiled::kWeightsFile) {
    model->restore(resources);
  }

  std::vector<std::string> run() {
    manifest.cpu = platform.instructionSet;
    manifest.gpu = options.gpu;
    for (const model::Initializer &initializer : model->initializers())
      addInitializer(initializer);
    for (const std::string &node : options.inits)
      addInitializer({node});
    addMain();
    addVariables();
    manifest.build = library.buildId();

    library.link(staging);
    formats::AtomicFile weights(staging.place(compiled::kWeightsFile));
    encode(manifest, [&](std::string_view bytes) { weights.write(bytes); });
    weights.commit();
    formats::writeFile(staging.place("model.h"),
                       headerFor(manifest, options.name));
    addRuntime();
    staging.commit();
    return notes;
  }

private:
  /// Moves an entry point's code into the library.
  runtime::ProgramImage add(runtime::Artifact &artifact) {
    library.add(std::move(artifact.code));
    const runtime::ProgramImage &image = artifact.image;
    variables.insert(image.variables.begin(), image.variables.end());
    for (const runtime::HostSite &site : image.hostCalls)
      hostCalls.insert(site.callee);
    return image;
  }

  /// Copies a file, or a checkpoint, and returns its path in the folder.
  std::string addAsset(const std::string &path, bool isCallers) {
    host::FileAccess access(options.allowRead, {}, model->folder());
    std::string folder = "assets/" + std::to_string(numAssets++) + "/";
    std::vector<std::string> files = formats::checkpointFiles(path);
    for (const std::string &file : files.empty() ? std::vector{path} : files) {
      if (!isCallers && !access.mayRead(file))
        throw host::denied("read", file);
      staging.copy(file, folder + fs::path(file).filename().native());
    }
    return folder + fs::path(path).filename().native();
  }

  void addInitializer(const model::Initializer &initializer) {
    model::Request request{.targets = {initializer.target}};
    std::map<std::string, std::string> paths;
    for (const auto &[name, path] : initializer.feeds) {
      request.feeds.push_back({name, DType::String, Shape()});
      paths[name] = path.values<std::string>().front();
    }
    EntryPoint entry(*model, request, {}, resources, target);
    Manifest::Initializer &added = manifest.initializers.emplace_back(
        Manifest::Initializer{add(entry.artifact)});
    for (const Manifest::Input &input : entry.inputs)
      added.paths.push_back(
          addAsset(paths.at(input.spec.name), initializer.feedsAreCallers));
  }

  /// The feed that has this name, which is added if need be.
  TensorSpec &feedNamed(const std::string &name,
                        model::Request &request) const {
    auto found = llvm::find_if(request.feeds, [&](const TensorSpec &each) {
      return formats::namesSameTensor(each.name, name);
    });
    return found != request.feeds.end()
               ? *found
               : request.feeds.emplace_back(model->describeInput(name));
  }

  void addMain() {
    model::Request request{model->inputs(), options.outputs, options.targets};
    if (request.fetches.empty())
      request.fetches = model::namesOf(model->outputs());
    if (request.fetches.empty() && request.targets.empty())
      throw Error(Code::InvalidArgument,
                  options.modelPath +
                      ": the model has no evident outputs; give "
                      "--output NAME or --target NODE");
    for (const auto &[name, shape] : options.shapes) {
      TensorSpec &spec = feedNamed(name, request);
      if (spec.shape && !runtime::admits(*spec.shape, shape))
        throw Error(Code::InvalidArgument,
                    "input '" + name + "' cannot have shape " +
                        toString(shape) + ", for the model takes " +
                        toString(*spec.shape));
      spec.shape = shape;
    }
    std::map<std::string, Tensor> constants;
    for (const auto &[name, given] : options.constants) {
      const TensorSpec &spec = feedNamed(name, request);
      constants[spec.name] = formats::forInput(
          name, [&] { return convertInput(given, *spec.dtype); });
      runtime::checkFeed(spec, constants[spec.name]);
    }

    EntryPoint entry(*model, request, constants, resources, target);
    manifest.main = add(entry.artifact);
    manifest.inputs = entry.inputs;
    manifest.unusedInputs = entry.unusedInputs;
    manifest.numSymbols = entry.artifact.guard.numSymbols;
    manifest.outputs = entry.outputs;
    manifest.keepsInputs =
        !manifest.main.hostCalls.empty() ||
        manifest.main.variables.size() > manifest.main.preparedVariables;
  }

  void addVariables() {
    for (const auto &variable : resources.variables()) {
      std::unique_lock lock = variable->lock();
      // A host call may name a variable that no kernel does.
      if (variable->hasValue() &&
          (!hostCalls.empty() || variables.contains(variable->name())))
        manifest.variables.push_back({variable->name(), variable->value()});
      else if (variables.contains(variable->name()) &&
               manifest.initializers.empty() && notes.empty())
        notes.push_back("variable '" + variable->name() +
                        "' has no value to start with; if it needs one, give "
                        "--checkpoint or --init");
    }
  }

  void addRuntime() {
    const std::string &from = options.installation;
    staging.copy(from + "/include/kiln/compiled.h", "kiln/compiled.h");
    if (!platform.isNative) {
      notes.emplace_back(
          "this installation's runtime is for another CPU; build "
          "one with -DKILN_RUNTIME_ONLY=ON");
      return;
    }
    std::string runtime = kRuntimeLibrary + std::string(".0");
    fs::path folder = from + "/lib";
    std::set<std::string> libraries{runtime};
    for (const std::string &callee : hostCalls)
      for (const std::string &name : compiled::withDependencies(
               folder, std::string(compiled::kHostLibraryPrefix) +
                           host::familyOf(callee) + ".so.0"))
        libraries.insert(name);
    for (const std::string &name : libraries)
      staging.copy(folder / name, name);
    fs::create_symlink(runtime, staging.place(kRuntimeLibrary));
  }

  const Options &options;
  std::shared_ptr<const model::Model> model;
  runtime::ResourceManager resources;
  compiler::Target target;
  compiler::Platform platform;
  Library library;
  formats::FolderUpdate staging;
  Manifest manifest;
  /// Those that the programs name.
  std::set<std::string> variables, hostCalls;
  int numAssets = 0;
  std::vector<std::string> notes;
};

} // namespace

std::vector<std::string> build(const Options &options) {
  if (!isIdentifier(options.name))
    throw Error(Code::InvalidArgument,
                "'" + options.name + "' cannot start a C identifier");
  return Builder(options).run();
}

} // namespace kiln::aot
