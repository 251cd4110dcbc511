#include "runtime/ProgramImage.h"

#include "runtime/Gpu/Gpu.h"

namespace kiln::compiled {
namespace {

runtime::LaunchSite load(const ProgramImage::Kernel &kernel,
                         const Surroundings &surroundings) {
  runtime::LaunchSite site{.kernelName = kernel.name,
                           .isDivisible = kernel.isDivisible};
  void *address = surroundings.addressOf(kernel.symbol);
  if (!kernel.gpu) {
    site.kernel = reinterpret_cast<KilnKernel>(address);
    return site;
  }
  auto loaded = std::make_shared<runtime::GpuKernel>(*kernel.gpu);
  loaded->function = surroundings.gpu->load(address, kGpuKernelName);
  site.gpuKernel = std::move(loaded);
  return site;
}

} // namespace

runtime::Program instantiate(const ProgramImage &image,
                             const Surroundings &surroundings) {
  auto function = [&](const std::string &symbol) {
    return reinterpret_cast<KilnFunction>(
        symbol.empty() ? nullptr : surroundings.addressOf(symbol));
  };
  runtime::Program program{.prepare = function(image.prepare),
                           .main = function(image.main),
                           .constants = image.constants,
                           .preparedVariables = image.preparedVariables,
                           .code = surroundings.code,
                           .gpu = surroundings.gpu};
  std::vector<runtime::LaunchSite> kernels;
  kernels.reserve(image.kernels.size());
  for (const ProgramImage::Kernel &kernel : image.kernels)
    kernels.push_back(load(kernel, surroundings));
  for (const auto &[kernel, nodes] : image.launches)
    program.sites.emplace_back(kernels.at(kernel)).nodes = nodes;
  for (const host::Site &site : image.hostCalls)
    program.hostCalls.push_back(surroundings.bind(site));
  for (const std::string &name : image.variables)
    program.variables.push_back(surroundings.resources.variable(name));
  return program;
}

} // namespace kiln::compiled
