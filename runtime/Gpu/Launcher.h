#pragma once

#include "runtime/Gpu/Gpu.h"
#include "runtime/Program.h"

namespace kiln::runtime {

/// Launches the GPU kernels of one frame, and finds out about failed checks.
class Launcher {
public:
  explicit Launcher(const Program &program) : program(program) {}

  void launch(int64_t site, void *const *buffers, const int64_t *dims,
              int64_t blocks, void *scratch);

  /// Throws InvalidArgument if a check has failed since the last call. A failed
  /// check yields a harmless value, so later kernels may go ahead, but nothing
  /// may leave the device or change a variable before this has been called.
  void settle() {
    if (isUnsettled)
      download(nullptr, nullptr, 0);
  }
  /// Copies bytes to the host and settles, with one wait for both.
  void download(void *host, const void *device, size_t bytes);

private:
  bool multiply(const GpuKernel &kernel, void *const *buffers,
                const int64_t *dims);

  const Program &program;
  /// A `GpuFailure`.
  std::shared_ptr<void> failure;
  bool isUnsettled = false;
  std::vector<int64_t> parameters;
};

} // namespace kiln::runtime
