#include "lib/Execution/Devices.h"

#include "lib/Compiler/Compile.h"

#include "llvm/ADT/STLExtras.h"

#include <dlfcn.h>

namespace kiln::execution {
namespace {

std::shared_ptr<runtime::Gpu> openHardware() {
  const runtime::cuda::Driver &driver = runtime::cuda::loadDriver();
  if (!compiler::hasLibdevice())
    throw Error(Code::Unavailable,
                "this build lacks libdevice, so the GPU needs the CUDA "
                "toolkit; set CUDA_HOME unless that is in /usr/local/cuda");
  return runtime::Gpu::open(driver);
}

} // namespace

const sim::Simulator &simulator() {
  static const sim::Simulator *loaded = [] {
    void *library = dlopen(sim::kLibrary, RTLD_NOW | RTLD_LOCAL);
    void *entry = library ? dlsym(library, "kilnSimulator") : nullptr;
    if (!entry)
      throw Error(Code::Unavailable,
                  std::string("cannot load the GPU simulator: ") + dlerror());
    return reinterpret_cast<decltype(&sim::kilnSimulator)>(entry)(link);
  }();
  return *loaded;
}

std::shared_ptr<runtime::Gpu>
openGpu(DeviceChoice choice,
        const std::function<void(const std::string &)> &log) {
  const char *variable = std::getenv("TFKILN_GPU");
  std::string setting = variable ? variable : "";
  if (!llvm::is_contained({"", "off", "sim"}, setting))
    throw Error(Code::InvalidArgument,
                "TFKILN_GPU must be 'sim' or 'off', not '" + setting + "'");
  if (choice == DeviceChoice::Cpu)
    return nullptr;
  if (choice == DeviceChoice::GpuSimulator || setting == "sim")
    return runtime::Gpu::open(simulator().driver);
  try {
    if (setting == "off")
      throw Error(Code::Unavailable, "there is no GPU: TFKILN_GPU is 'off'");
    return openHardware();
  } catch (const Error &error) {
    if (choice == DeviceChoice::Gpu || error.code() != Code::Unavailable)
      throw;
    if (log && runtime::cuda::hasDriver())
      log(std::string("the GPU is passed over: ") + error.what());
    return nullptr;
  }
}

} // namespace kiln::execution
