#include "runtime/ProgramImage.h"

#include "runtime/Gpu/Trial.h"

namespace kiln::runtime {
namespace {

LaunchSite load(const ProgramImage::Kernel &kernel,
                const Surroundings &surroundings) {
  LaunchSite site{.kernelName = kernel.name, .isDivisible = kernel.isDivisible};
  void *address = surroundings.addressOf(kernel.symbol);
  if (!kernel.gpu) {
    site.kernel = reinterpret_cast<KilnKernel>(address);
    return site;
  }
  auto loaded = std::make_shared<GpuKernel>(*kernel.gpu);
  std::optional<Contender> verdict;
  if (std::optional<GpuKernel::Plain> &plain = loaded->plain) {
    loaded->trial = surroundings.trialOf
                        ? surroundings.trialOf(kernel.symbol)
                        : std::make_shared<Trial>(std::nullopt, nullptr);
    verdict = loaded->trial->verdict();
    if (verdict != Contender::Tuned)
      plain->function = surroundings.gpu->load(
          surroundings.addressOf(plain->symbol), kGpuKernelName);
  }
  if (verdict.value_or(Contender::Tuned) == Contender::Tuned)
    loaded->function = surroundings.gpu->load(address, kGpuKernelName);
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
