#include "lib/Execution/Compiled/Model.h"

#include "lib/Execution/Compiled/HostLibrary.h"
#include "lib/Model/Formats/FileError.h"
#include "lib/Model/Formats/Spool.h"
#include "runtime/Shapes.h"

#include <dlfcn.h>
#include <filesystem>
#include <set>
#include <sys/auxv.h>

namespace kiln::compiled {
namespace {

namespace fs = std::filesystem;

/// The instruction sets that this CPU has. The first is the best for float32.
std::vector<std::string> hostCpus() {
  std::vector<std::string> names;
  auto addIf = [&](bool has, const char *name) {
    if (has)
      names.emplace_back(name);
  };
#if defined(__x86_64__)
  bool hasAvx2 = __builtin_cpu_supports("x86-64-v3"),
       hasAvx512 = __builtin_cpu_supports("x86-64-v4"),
       hasVnni = hasAvx512 && __builtin_cpu_supports("avx512vnni");
  addIf(hasAvx512, "avx512");
  addIf(hasAvx2, "avx2");
  addIf(__builtin_cpu_supports("x86-64-v2"), "sse4");
  addIf(hasVnni && __builtin_cpu_supports("avx512bf16"), "avx512-bf16");
  addIf(hasVnni, "avx512-vnni");
  addIf(hasAvx2 && __builtin_cpu_supports("avxvnni"), "avx2-vnni");
#else
  addIf(true, "neon");
  addIf(getauxval(AT_HWCAP) & HWCAP_ASIMDDP, "neon-dot");
#endif
  return names;
}

Manifest readManifest(const std::string &folder) {
  std::string path = folder + "/" + kWeightsFile;
  if (std::error_code error; !std::filesystem::exists(path, error) && !error)
    throw Error(Code::NotFound,
                folder + ": there is no " + kWeightsFile +
                    " here; give a folder that tf-compile wrote");
  formats::InputFile file(path);
  formats::Bytes bytes = formats::Spool().read(file, 0, file.size());
  Manifest manifest;
  try {
    manifest = decode(bytes.view, bytes.owner);
  } catch (const Error &error) {
    throw formats::locate(path, error);
  }
  if (std::vector<std::string> cpus = hostCpus();
      !std::ranges::count(cpus, manifest.cpu))
    throw Error(
        Code::FailedPrecondition,
        folder + ": it was compiled for a CPU with " + manifest.cpu +
            ", which this one lacks" +
            (cpus.empty() ? "" : "; compile it with --cpu " + cpus.front()));
  return manifest;
}

std::shared_ptr<PrivateLibrary> openLibrary(const std::string &folder,
                                            const Manifest &manifest) {
  std::string path = folder + "/" + kLibraryFile;
  auto library = std::make_shared<PrivateLibrary>(path);
  if (static_cast<const char *>(library->addressOf(kBuildSymbol)) !=
      manifest.build)
    throw Error(Code::FailedPrecondition,
                path + ": it comes from another compilation than " +
                    kWeightsFile + "; copy the whole folder");
  return library;
}

std::shared_ptr<runtime::Gpu> openGpu(const Manifest &manifest,
                                      const runtime::cuda::Driver *driver) {
  if (!manifest.gpu)
    return nullptr;
  std::shared_ptr<runtime::Gpu> gpu =
      runtime::Gpu::open(driver ? *driver : runtime::cuda::loadDriver());
  if (gpu->capability() < manifest.gpu)
    throw Error(Code::FailedPrecondition,
                "the model was compiled for sm_" +
                    std::to_string(manifest.gpu) +
                    "; for this GPU, compile it with --sm " +
                    std::to_string(gpu->capability()));
  return gpu;
}

/// It and what it needs stand beside this library, and are never unloaded.
const PrivateLibrary &loadHostLibrary(const std::string &name) {
  static std::mutex mutex;
  static auto *loaded = new std::map<std::string, PrivateLibrary>;
  std::lock_guard lock(mutex);
  if (!loaded->contains(name))
    for (const std::string &each : withDependencies(kOwnFolder, name))
      if (each == name || !dlopen(each.c_str(), RTLD_NOW | RTLD_NOLOAD))
        loaded->try_emplace(each, kOwnFolder / each);
  return loaded->at(name);
}

/// Tries the families that the model's folder has before an installation's
/// others.
runtime::HostCallSite bindHostCall(const fs::path &folder,
                                   const HostRequest &request) try {
  std::set<std::pair<bool, std::string>> names;
  std::error_code ignored;
  for (const fs::path &file : fs::directory_iterator(kOwnFolder, ignored))
    if (std::string name = file.filename();
        name.starts_with(kHostLibraryPrefix) && name.ends_with(".so.0"))
      names.emplace(!fs::exists(folder / name, ignored), name);
  runtime::HostCallSite bound;
  for (const auto &[isOther, name] : names)
    if (reinterpret_cast<decltype(&kilnBindHostCall)>(
            loadHostLibrary(name).addressOf("kilnBindHostCall"))(request,
                                                                 bound))
      return bound;
  throw Error(Code::NotFound,
              "no " + std::string(kHostLibraryPrefix) + "*.so.0 in " +
                  kOwnFolder.native() +
                  " has it; keep the model's libraries together");
} catch (const Error &error) {
  throw formats::locate("the host call " + request.site.callee, error);
}

std::vector<const Tensor *>
valuesOf(std::span<const std::pair<std::string, Tensor>> feeds) {
  std::vector<const Tensor *> values;
  values.reserve(feeds.size());
  for (const auto &[name, value] : feeds)
    values.push_back(&value);
  return values;
}

} // namespace

Model::Model(const std::string &folder, Options chosen)
    : options(std::move(chosen)), manifest(readManifest(folder)),
      library(openLibrary(folder, manifest)),
      runner(runtime::Runner::startThreads(options.threads),
             openGpu(manifest, options.driver),
             std::make_shared<runtime::ResourceManager>(), options.timeout) {
  options.allowRead.push_back(folder);
  for (const auto &[name, value] : manifest.variables) {
    std::shared_ptr<runtime::Variable> variable =
        runner.resources()->variable(name);
    std::unique_lock lock = variable->lock();
    variable->assign(value);
  }
  for (const auto &[program, paths] : manifest.initializers) {
    std::vector<std::pair<std::string, Tensor>> feeds;
    feeds.reserve(paths.size());
    for (const std::string &path : paths)
      feeds.emplace_back(path,
                         Tensor::of<std::string>(
                             {}, {std::filesystem::absolute(folder) / path}));
    try {
      runtime::Executable(instantiate(program, folder))
          .run(valuesOf(feeds), {}, runner.begin());
    } catch (const Error &error) {
      throw formats::locate("cannot run the model's init op", error);
    }
  }
  main.emplace(instantiate(manifest.main, folder));
}

runtime::Program Model::instantiate(const runtime::ProgramImage &image,
                                    const std::string &folder) {
  auto addressOf = [&](const std::string &symbol) {
    return library->addressOf(symbol.c_str());
  };
  auto bind = [&](const runtime::HostSite &site) {
    return bindHostCall(folder, {site, *runner.resources(), options.allowRead,
                                 options.allowWrite});
  };
  return runtime::instantiate(
      image, {library, addressOf, bind, *runner.resources(), runner.gpu});
}

std::vector<int64_t>
Model::bindSymbols(std::span<const Tensor *const> inputs) const {
  std::vector<int64_t> values(manifest.numSymbols, -1);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto &[spec, symbols] = manifest.inputs[i];
    runtime::checkFeed(spec, *inputs[i]);
    for (size_t axis = 0; axis < symbols.size(); ++axis) {
      if (symbols[axis] < 0)
        continue;
      int64_t size = inputs[i]->shape()[axis], &known = values[symbols[axis]];
      if (known >= 0 && known != size)
        throw Error(Code::InvalidArgument,
                    "input '" + spec.name + "' has shape " +
                        toString(inputs[i]->shape()) + ", but its axis " +
                        std::to_string(axis) +
                        " must match an earlier one of " +
                        std::to_string(known));
      known = size;
    }
  }
  return values;
}

std::vector<Tensor>
Model::run(std::span<const std::pair<std::string, Tensor>> feeds) {
  std::vector<const Tensor *> inputs = valuesOf(feeds);
  runtime::RunContext context = runner.begin();
  context.feeds = feeds;
  return main->run(inputs, bindSymbols(inputs), context);
}

} // namespace kiln::compiled
