#pragma once

#include "kiln/Tensor.h"
#include "runtime/Birthplace.h"
#include "runtime/Gpu/Cuda.h"
#include "runtime/Memory.h"

#include <map>
#include <mutex>
#include <optional>

namespace kiln::runtime {

/// The first device of a driver. All work goes into one stream, so memory may
/// be reused as soon as the host has let go of it. Thread-safe. Methods throw
/// `Error`, and all but `download` and `synchronize` may return before the
/// device has done the work.
class Gpu final : public Allocator, public std::enable_shared_from_this<Gpu> {
public:
  /// A product of row-major float32 matrices, each perhaps stored transposed.
  struct Product {
    const void *a, *b;
    void *result;
    bool transposeA, transposeB;
    int rows, columns, depth;
  };

  /// The single `Gpu` of `driver`, shared for as long as anything holds it.
  /// Throws Unavailable if the driver has no device. In the child of a fork, a
  /// driver that the parent had started gives FailedPrecondition, here and in
  /// every method.
  static std::shared_ptr<Gpu> open(const cuda::Driver &driver);

  explicit Gpu(const cuda::Driver &driver) : driver(driver) {}
  Gpu(const Gpu &) = delete;
  Gpu &operator=(const Gpu &) = delete;
  ~Gpu() override;

  bool isSimulated() const { return driver.isSimulated; }
  /// The compute capability, such as 80 for sm_80.
  int capability() const { return computeCapability; }

  /// Device memory, which the host cannot dereference. Once released, it is
  /// kept for reuse.
  std::shared_ptr<void> allocate(size_t bytes) override;
  /// Gives the memory that is kept back to the driver.
  void trim();
  /// The bytes allocated from the driver, whether in use or kept for reuse.
  size_t heldBytes() const;

  void upload(void *device, const void *host, size_t bytes);
  void download(void *host, const void *device, size_t bytes);
  void copy(void *destination, const void *source, size_t bytes);
  void synchronize();

  /// Loads the module `image`, and returns its function `name`. The module
  /// stays loaded while the result is held.
  std::shared_ptr<void> load(const void *image, const char *name);
  /// `parameters` are the addresses of the function's arguments.
  void launch(void *function, int64_t blocks, int64_t threads,
              void **parameters);
  /// Returns false, having done nothing, if there is no cuBLAS.
  bool multiply(const Product &product);

private:
  class Current;
  struct Deleter;
  friend Gpu *gpuOf(const std::shared_ptr<const void> &memory);

  void start();
  void check(cuda::Result result, const char *call) const;
  /// Runs `call`. If that returns `outOfMemory`, frees the memory that is kept
  /// for reuse and runs it once more.
  template <typename Call>
  cuda::Result withRoom(Call call,
                        cuda::Result outOfMemory = cuda::kOutOfMemory);
  char *reserveStaging(size_t bytes);

  const cuda::Driver &driver;
  const Birthplace birthplace;
  int device = 0, computeCapability = 0;
  cuda::Handle context = nullptr, stream = nullptr;

  mutable std::mutex memoryMutex;
  std::multimap<size_t, cuda::Address> spares;
  size_t held = 0;

  /// Transfers pass through pinned memory, which is used as a ring.
  std::mutex stagingMutex;
  void *staging = nullptr;
  size_t stagingUsed = 0;

  std::mutex blasMutex;
  /// cuBLAS: absent until it is first needed, and null if it is unavailable.
  std::optional<const cuda::Blas *> blas;
  cuda::Handle blasHandle = nullptr;
};

/// The device that has this memory, or null for the host. A tensor that is on a
/// device never leaves the library: users get `toHost` of it.
Gpu *gpuOf(const std::shared_ptr<const void> &memory);

/// Copies bytes to the device `to` from the device `from`. Null means the host.
void copyBytes(Gpu *to, void *destination, Gpu *from, const void *source,
               size_t bytes);

/// `tensor`, or a copy of it, on `gpu` or on the host. Strings stay where they
/// are.
Tensor moveTo(Gpu *gpu, const Tensor &tensor);
inline Tensor toHost(const Tensor &tensor) { return moveTo(nullptr, tensor); }

} // namespace kiln::runtime
