#pragma once

#include "kiln/Error.h"
#include "kiln/Tensor.h"
#include "runtime/Birthplace.h"
#include "runtime/Gpu/Queue.h"
#include "runtime/Memory.h"

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

namespace kiln::runtime {

/// The first device of a driver. All work goes into one stream, so memory may
/// be reused as soon as the host has let go of it. Thread-safe. Methods throw
/// `Error`, and all but `download` and `synchronize` may return before the
/// device has done the work. A launch that fails is thus reported by a later
/// call, perhaps on another thread, and so by every one from then on.
class Gpu final : public Allocator, public std::enable_shared_from_this<Gpu> {
public:
  /// A product of row-major float32 matrices, each perhaps stored transposed.
  struct Product {
    const void *a, *b;
    void *result;
    bool transposeA, transposeB;
    int rows, columns, depth;
  };

  struct Download {
    void *host;
    const void *device;
    size_t bytes;
  };

  /// The single `Gpu` of `driver`, shared for as long as anything holds it.
  /// Throws Unavailable if the driver has no device. In the child of a fork, a
  /// driver that the parent had started gives FailedPrecondition, here and in
  /// every method.
  static std::shared_ptr<Gpu> open(const cuda::Driver &driver);

  explicit Gpu(const cuda::Driver &driver)
      : driver(driver), queue(driver, [this] { freeSpares(); }) {}
  Gpu(const Gpu &) = delete;
  Gpu &operator=(const Gpu &) = delete;
  ~Gpu() override;

  bool isSimulated() const { return driver.isSimulated; }
  /// The compute capability, such as 80 for sm_80.
  int capability() const { return computeCapability; }
  /// The device's name, and the driver's version.
  const std::string &description() const { return name; }

  /// Device memory, which the host cannot dereference. Once released, it is
  /// kept for reuse.
  std::shared_ptr<void> allocate(size_t bytes) override;
  /// Gives the memory that is kept back to the driver.
  void trim();
  /// The bytes allocated from the driver, whether in use or kept for reuse.
  size_t heldBytes() const;

  void upload(void *device, const void *host, size_t bytes);
  /// Waits once for them all, unless they are very large.
  void download(std::span<const Download> downloads);
  void copy(void *destination, const void *source, size_t bytes);
  /// Lets the device start on all that it has been given.
  void flush();
  void synchronize();

  /// Loads the module `image`, and returns its function `symbol`. The module
  /// stays loaded while the result is held.
  std::shared_ptr<void> load(const void *image, const char *symbol);
  void launch(void *function, int64_t blocks, int64_t threads,
              std::span<const int64_t> parameters);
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
  /// Frees what is kept, except what the queue may still use.
  void freeSpares();
  void unload(cuda::Handle module, cuda::Handle function);
  void submit();
  void wait();
  /// Null if there is no room until the next `wait`.
  char *reserveStaging(size_t bytes);
  void growStaging();

  const cuda::Driver &driver;
  const Birthplace birthplace;
  int device = 0, computeCapability = 0;
  std::string name;
  cuda::Handle context = nullptr, stream = nullptr;

  mutable std::mutex memoryMutex;
  /// By size and address, so that a run that follows another gets the same
  /// addresses. Each has what `submissions` was when it was released.
  std::map<std::pair<size_t, cuda::Address>, uint64_t> spares;
  size_t held = 0;
  std::atomic<uint64_t> submissions = 0;

  /// Guards the stream, and all that follows. `Current` holds it.
  std::recursive_mutex streamMutex;
  Queue queue;
  /// Whether the stream has had work since the last wait.
  bool isBusy = false;
  std::optional<Error> failure;

  /// Transfers pass through pinned memory, which each wait empties.
  void *staging = nullptr;
  size_t stagingBytes = 0, stagingUsed = 0;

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
