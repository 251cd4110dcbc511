#include "lib/Api/Ops/Plugins.h"

#include "kiln/UserOps.h"
#include "lib/Execution/Compiled/PrivateLibrary.h"
#include "lib/Model/Formats/FileError.h"

#include "llvm/Support/SaveAndRestore.h"

#include <dlfcn.h>

namespace kiln {
namespace {

struct Plugin {
  bool needsKernels() const {
    return served.empty() || !llvm::all_of(ops, [&](const std::string &op) {
             return served.contains(op);
           });
  }

  std::vector<std::string> ops;
  std::optional<Error> error;
  /// The ops that it has given kernels through the C API.
  std::set<std::string> served;
};

thread_local Plugin *loading = nullptr;

} // namespace

void ops::registerUserOp(const std::string &name,
                         llvm::function_ref<model::UserOp()> make) {
  try {
    model::addUserOp(make());
  } catch (const Error &cause) {
    Error error = formats::locate("cannot register '" + name + "'", cause);
    if (loading && !loading->error)
      loading->error = error;
    throw Error(error);
  }
  if (loading)
    loading->ops.push_back(name);
}

void ops::noteKernel(const std::string &op) {
  if (loading)
    loading->served.insert(op);
}

bool ops::isLoadingPlugin() { return loading; }

std::vector<std::string> loadOpLibrary(const std::string &path) {
  static std::recursive_mutex mutex;
  static auto &plugins = *new std::map<void *, Plugin>;
  std::lock_guard lock(mutex);
  // A plug-in for TensorFlow expects its host to have the C API, and one in C++
  // needs this library's symbols, which a host may have loaded privately.
  for (const char *name : {"libtensorflow.so.2", "libtfkiln.so.0"})
    dlopen((compiled::kOwnFolder / name).c_str(), RTLD_NOW | RTLD_GLOBAL);

  Plugin added;
  llvm::SaveAndRestore outer(loading, &added);
  void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library)
    throw Error(Code::NotFound,
                std::string("cannot load an op library: ") + dlerror());
  // TensorFlow's other way for a plug-in to register, unless a constructor has
  // taken it.
  if (void *init = dlsym(library, "TF_InitKernel");
      init && added.needsKernels() && !added.error &&
      !plugins.contains(library))
    reinterpret_cast<void (*)()>(init)();
  const Plugin &plugin =
      plugins.try_emplace(library, std::move(added)).first->second;
  if (plugin.error)
    throw formats::locate(path, *plugin.error);
  return plugin.ops;
}

} // namespace kiln
