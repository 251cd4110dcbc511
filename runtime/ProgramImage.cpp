#include "runtime/ProgramImage.h"

#include "runtime/Gpu/Trial.h"

namespace kiln::runtime {
namespace {

std::shared_ptr<void> loadIfAccepted(Gpu &gpu, const void *image) {
  try {
    return gpu.load(image, kGpuKernelName);
  } catch (const Error &error) {
    if (error.code() != Code::Internal)
      throw;
    return nullptr;
  }
}

LaunchSite load(const ProgramImage::Kernel &kernel,
                const Surroundings &surroundings) {
  LaunchSite site{.kernelName = kernel.name, .isDivisible = kernel.isDivisible};
  void *address = surroundings.addressOf(kernel.symbol);
  if (!kernel.gpu) {
    site.kernel = reinterpret_cast<KilnKernel>(address);
    return site;
  }
  auto loaded = std::make_shared<GpuKernel>(*kernel.gpu);
  Gpu &gpu = *surroundings.gpu;
  if (std::optional<GpuKernel::Plain> &plain = loaded->plain; !plain) {
    loaded->function = gpu.load(address, kGpuKernelName);
  } else {
    plain->function =
        gpu.load(surroundings.addressOf(plain->symbol), kGpuKernelName);
    if (!std::getenv("TFKILN_GPU_PLAIN")) {
      loaded->function = loadIfAccepted(gpu, address);
      loaded->trial = surroundings.trialOf
                          ? surroundings.trialOf(kernel.symbol)
                          : std::make_shared<Trial>(Trial::Records());
    }
  }
  site.gpuKernel = std::move(loaded);
  return site;
}

} // namespace

Program instantiate(const ProgramImage &image,
                    const Surroundings &surroundings) {
  auto function = [&](const std::string &symbol) {
    return reinterpret_cast<KilnFunction>(
        symbol.empty() ? nullptr : surroundings.addressOf(symbol));
  };
  Program program{.prepare = function(image.prepare),
                  .main = function(image.main),
                  .constants = image.constants,
                  .preparedVariables = image.preparedVariables,
                  .code = surroundings.code,
                  .gpu = surroundings.gpu};
  std::vector<LaunchSite> kernels;
  kernels.reserve(image.kernels.size());
  for (const ProgramImage::Kernel &kernel : image.kernels)
    kernels.push_back(load(kernel, surroundings));
  for (size_t kernel : image.launches)
    program.sites.push_back(kernels.at(kernel));
  for (const HostSite &site : image.hostCalls)
    program.hostCalls.push_back(surroundings.bind(site));
  for (const std::string &name : image.variables)
    program.variables.push_back(surroundings.resources.variable(name));
  return program;
}

} // namespace kiln::runtime
