#include "runtime/Gpu/Launcher.h"

#include "runtime/Gpu/Trial.h"
#include "runtime/Message.h"

#include <bit>
#include <climits>
#include <utility>

namespace kiln::runtime {

bool Launcher::multiply(const GpuKernel &kernel, void *const *buffers,
                        const int64_t *dims) {
  // Below this, a product is not worth loading cuBLAS for.
  constexpr double kMinWork = 1 << 24;
  std::span<const int64_t> sizes(dims + kernel.numDims, kernel.product ? 3 : 0);
  double work = 1;
  for (int64_t size : sizes)
    work *= size > INT_MAX ? 0 : static_cast<double>(size);
  return kernel.product && work >= kMinWork &&
         program.gpu->multiply(
             {buffers[kernel.product->a], buffers[kernel.product->b],
              buffers[kernel.numBuffers - 1], kernel.product->transposeA,
              kernel.product->transposeB, static_cast<int>(sizes[0]),
              static_cast<int>(sizes[1]), static_cast<int>(sizes[2])});
}

void Launcher::launch(int64_t site, void *const *buffers, const int64_t *dims,
                      int64_t blocks, void *scratch) {
  const GpuKernel &kernel = *program.sites[site].gpuKernel;
  if (!kernel.checks.empty() && !failure) {
    std::shared_ptr<void> fresh =
        program.gpu->allocate(sizeClass(sizeof(GpuFailure)));
    GpuFailure none{};
    program.gpu->upload(fresh.get(), &none, sizeof(none));
    failure = std::move(fresh);
  }
  isUnsettled |= !kernel.checks.empty();

  parameters = {std::bit_cast<int64_t>(failure.get()), site + 1,
                std::bit_cast<int64_t>(scratch)};
  parameters.insert(parameters.end(), dims, dims + kernel.numDims);
  for (size_t i = 0; i < kernel.numBuffers; ++i)
    parameters.push_back(std::bit_cast<int64_t>(buffers[i]));
  Gpu &gpu = *program.gpu;
  std::span sizes(dims, kernel.numDims);
  auto start = [&](Contender contender) {
    if (contender == Contender::Library)
      return multiply(kernel, buffers, dims);
    if (contender != Contender::Tuned && kernel.plain)
      gpu.launch(kernel.plain->function.get(),
                 kernel.plain->blocks.evaluate(sizes), kernel.plain->threads,
                 parameters);
    else if (kernel.function)
      gpu.launch(kernel.function.get(), blocks, kernel.threads, parameters);
    else
      return false;
    return true;
  };
  Contender chosen = kernel.trial && kernel.plain
                         ? kernel.trial->choose(gpu, *kernel.plain,
                                                {sizes, scratch != nullptr,
                                                 buffers[kernel.numBuffers - 1],
                                                 std::ref(start)})
                         : Contender::Library;
  if (!start(chosen))
    start(Contender::Plain);
}

void Launcher::download(void *host, const void *device, size_t bytes) {
  GpuFailure found{};
  size_t failureBytes = std::exchange(isUnsettled, false) ? sizeof(found) : 0;
  program.gpu->download(
      {{{&found, failure.get(), failureBytes}, {host, device, bytes}}});
  if (!found.ticket)
    return;
  failure.reset();
  const GpuKernel &kernel = *program.sites.at(found.ticket - 1).gpuKernel;
  throw Error(
      Code::InvalidArgument,
      interpolate(kernel.checks.at(found.check).c_str(), found.details));
}

} // namespace kiln::runtime
