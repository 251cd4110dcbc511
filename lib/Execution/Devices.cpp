#include "lib/Execution/Devices.h"

#include "lib/Compiler/Codegen/Gpu/Ptx.h"
#include "lib/Execution/Simulator/Simulator.h"

namespace kiln::session {
namespace {

std::shared_ptr<runtime::Gpu> openHardware() {
  const runtime::cuda::Driver &driver = runtime::cuda::loadDriver();
  if (codegen::gpu::findLibdevice().empty())
    throw Error(Code::Unavailable,
                "the GPU needs the CUDA toolkit's libdevice; set CUDA_HOME "
                "unless that is in /usr/local/cuda");
  return runtime::Gpu::open(driver);
}

std::shared_ptr<runtime::Gpu> open(DeviceChoice choice) {
  const char *variable = std::getenv("TFKILN_GPU");
  std::string setting = variable ? variable : "";
  if (!llvm::is_contained({"", "off", "sim"}, setting))
    throw Error(Code::InvalidArgument,
                "TFKILN_GPU must be 'sim' or 'off', not '" + setting + "'");
  if (choice == DeviceChoice::Cpu)
    return nullptr;
  if (choice == DeviceChoice::GpuSimulator || setting == "sim")
    return runtime::Gpu::open(sim::driver());
  try {
    if (setting == "off")
      throw Error(Code::Unavailable, "there is no GPU: TFKILN_GPU is 'off'");
    return openHardware();
  } catch (const Error &error) {
    if (choice == DeviceChoice::Gpu || error.code() != Code::Unavailable)
      throw;
    return nullptr;
  }
}

} // namespace

GpuClaim::GpuClaim(DeviceChoice choice) : gpu(open(choice)) {}

GpuClaim::~GpuClaim() {
  try {
    if (gpu)
      gpu->trim();
  } catch (const Error &) {
    // A device that has failed told the run in which it did.
    return;
  }
}

} // namespace kiln::session
