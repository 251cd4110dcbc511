#include "runtime/Gpu/Gpu.h"

#include <array>
#include <cstring>
#include <utility>

namespace kiln::runtime {
namespace {

/// The staging memory grows until a run's transfers fit in it.
constexpr size_t kFirstStagingBytes = 8 << 20, kMaxStagingBytes = 128 << 20;
/// A large upload goes in chunks, so that the host fills one part of the
/// staging memory while the device reads another.
constexpr size_t kChunkBytes = 2 << 20;
constexpr int kOldestCapability = 70;

cuda::Address addressOf(const void *pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

void checkBlas(cuda::Result result, const char *call) {
  if (result)
    throw Error(Code::Internal, std::string(call) + " failed with status " +
                                    std::to_string(result));
}

void refuseAfterFork(const Birthplace &driverStart) {
  if (driverStart.isInherited())
    throw Error(Code::FailedPrecondition,
                "this process was forked after CUDA had started, so it cannot "
                "use the GPU; fork before the first session, start workers "
                "with 'spawn', or set TFKILN_GPU=off");
}

} // namespace

#define KILN_CALL(name, ...) check(driver.name(__VA_ARGS__), #name)

/// Makes the device's context this thread's, and then restores the one that the
/// application may have. Meanwhile the thread has the stream to itself.
class Gpu::Current {
public:
  explicit Current(Gpu &gpu) : driver(gpu.driver) {
    refuseAfterFork(gpu.birthplace);
    lock = std::unique_lock(gpu.streamMutex);
    gpu.check(driver.cuCtxPushCurrent_v2(gpu.context), "cuCtxPushCurrent");
  }
  Current(const Current &) = delete;
  Current &operator=(const Current &) = delete;
  ~Current() {
    cuda::Handle popped = nullptr;
    driver.cuCtxPopCurrent_v2(&popped);
  }

private:
  const cuda::Driver &driver;
  std::unique_lock<std::recursive_mutex> lock;
};

struct Gpu::Deleter {
  void operator()(const void *memory) const {
    std::lock_guard lock(gpu->memoryMutex);
    gpu->spares[{bytes, addressOf(memory)}] = gpu->submissions;
  }

  std::shared_ptr<Gpu> gpu;
  size_t bytes;
};

std::shared_ptr<Gpu> Gpu::open(const cuda::Driver &driver) {
  struct Started {
    std::weak_ptr<Gpu> gpu;
    /// The process that started the driver. It is kept after the last `Gpu` has
    /// gone, because the driver stays started.
    Birthplace birthplace;
  };
  static std::mutex mutex;
  static std::map<const cuda::Driver *, Started> started;
  std::lock_guard lock(mutex);
  std::shared_ptr<Gpu> gpu;
  if (auto found = started.find(&driver); found != started.end()) {
    refuseAfterFork(found->second.birthplace);
    gpu = found->second.gpu.lock();
  }
  if (!gpu) {
    gpu = std::make_shared<Gpu>(driver);
    try {
      gpu->start();
    } catch (const Error &error) {
      throw Error(Code::Unavailable,
                  std::string("there is no GPU: ") + error.what());
    }
    started[&driver].gpu = gpu;
  }
  return gpu;
}

void Gpu::start() {
  int major = 0, minor = 0;
  cuda::Result started = driver.cuInit(0);
  if (started == cuda::kNotInitialized)
    throw Error(Code::Unavailable,
                "CUDA cannot start; was this process forked after another "
                "library had started it?");
  check(started, "cuInit");
  KILN_CALL(cuDeviceGet, &device, 0);
  KILN_CALL(cuDeviceGetAttribute, &major, cuda::kCapabilityMajor, device);
  KILN_CALL(cuDeviceGetAttribute, &minor, cuda::kCapabilityMinor, device);
  computeCapability = major * 10 + minor;
  if (computeCapability < kOldestCapability)
    throw Error(Code::Unavailable, "sm_" + std::to_string(computeCapability) +
                                       " is older than sm_70");
  std::array<char, 256> text{};
  int version = 0;
  KILN_CALL(cuDeviceGetName, text.data(), text.size() - 1, device);
  KILN_CALL(cuDriverGetVersion, &version);
  name = std::string(text.data()) + ", driver " + std::to_string(version);
  KILN_CALL(cuDevicePrimaryCtxRetain, &context, device);
  Current current(*this);
  KILN_CALL(cuStreamCreate, &stream, cuda::kNonBlockingStream);
  KILN_CALL(cuMemAllocHost_v2, &staging, kFirstStagingBytes);
  stagingBytes = kFirstStagingBytes;
}

/// Ignores the driver's errors: a destructor cannot report them, and the driver
/// may be shutting down.
Gpu::~Gpu() {
  if (!context || birthplace.isInherited())
    return;
  if (!driver.cuCtxPushCurrent_v2(context)) {
    if (stream)
      driver.cuStreamSynchronize(stream);
    if (blasHandle)
      driver.blas()->cublasDestroy_v2(blasHandle);
    queue.forget(nullptr);
    for (const auto &[spare, released] : spares)
      driver.cuMemFree_v2(spare.second);
    if (staging)
      driver.cuMemFreeHost(staging);
    if (stream)
      driver.cuStreamDestroy_v2(stream);
    driver.cuCtxPopCurrent_v2(&context);
  }
  driver.cuDevicePrimaryCtxRelease_v2(device);
}

void Gpu::check(cuda::Result result, const char *call) const {
  if (!result)
    return;
  const char *text = nullptr;
  if (driver.cuGetErrorString(result, &text) || !text)
    text = "unknown error";
  throw Error(result == cuda::kOutOfMemory ? Code::ResourceExhausted
                                           : Code::Internal,
              std::string(call) + " failed with status " +
                  std::to_string(result) + ": " + text);
}

template <typename Call>
cuda::Result Gpu::withRoom(Call call, cuda::Result outOfMemory) {
  cuda::Result result = call();
  if (result != outOfMemory)
    return result;
  trim();
  return call();
}

std::shared_ptr<void> Gpu::allocate(size_t bytes) {
  refuseAfterFork(birthplace);
  cuda::Address address = 0;
  std::unique_lock lock(memoryMutex);
  if (auto spare = spares.lower_bound({bytes, 0});
      spare != spares.end() && spare->first.first == bytes) {
    address = spare->first.second;
    spares.erase(spare);
  } else {
    lock.unlock();
    Current current(*this);
    check(withRoom([&] { return driver.cuMemAlloc_v2(&address, bytes); }),
          "cuMemAlloc");
    lock.lock();
    held += bytes;
  }
  lock.unlock();
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver deals in integers.
  return {reinterpret_cast<void *>(address),
          Deleter{shared_from_this(), bytes}};
}

void Gpu::freeSpares() {
  driver.cuStreamSynchronize(stream);
  std::lock_guard lock(memoryMutex);
  std::erase_if(spares, [&](const auto &spare) {
    auto [bytes, address] = spare.first;
    if (spare.second == submissions || driver.cuMemFree_v2(address))
      return false;
    held -= bytes;
    return true;
  });
}

void Gpu::trim() {
  Current current(*this);
  wait();
  queue.forget(nullptr);
  freeSpares();
}

size_t Gpu::heldBytes() const {
  std::lock_guard lock(memoryMutex);
  return held;
}

void Gpu::submit() {
  if (failure)
    throw Error(*failure);
  isBusy |= !queue.isEmpty();
  try {
    check(queue.flush(context, stream), "a launch");
  } catch (const Error &error) {
    failure = error;
    throw;
  }
  ++submissions;
}

void Gpu::wait() {
  submit();
  if (isBusy)
    KILN_CALL(cuStreamSynchronize, stream);
  isBusy = false;
  stagingUsed = 0;
}

char *Gpu::reserveStaging(size_t bytes) {
  if (stagingUsed + bytes > stagingBytes)
    return nullptr;
  char *part = static_cast<char *>(staging) + stagingUsed;
  stagingUsed += (bytes + kAlignment - 1) / kAlignment * kAlignment;
  isBusy = true;
  return part;
}

void Gpu::growStaging() {
  void *larger = nullptr;
  if (stagingBytes == kMaxStagingBytes ||
      driver.cuMemAllocHost_v2(&larger, 2 * stagingBytes))
    return;
  driver.cuMemFreeHost(std::exchange(staging, larger));
  stagingBytes *= 2;
}

void Gpu::upload(void *destination, const void *host, size_t bytes) {
  Current current(*this);
  submit();
  for (size_t done = 0; done < bytes; done += kChunkBytes) {
    size_t size = std::min(bytes - done, kChunkBytes);
    char *part = reserveStaging(size);
    if (!part) {
      wait();
      growStaging();
      part = reserveStaging(size);
    }
    std::memcpy(part, static_cast<const char *>(host) + done, size);
    KILN_CALL(cuMemcpyHtoDAsync_v2, addressOf(destination) + done, part, size,
              stream);
  }
}

void Gpu::download(std::span<const Download> downloads) {
  Current current(*this);
  submit();
  std::vector<Download> arriving;
  auto receive = [&] {
    wait();
    for (auto [host, part, size] : std::exchange(arriving, {}))
      std::memcpy(host, part, size);
  };
  for (auto [host, source, bytes] : downloads)
    for (size_t done = 0; done < bytes; done += kFirstStagingBytes) {
      size_t size = std::min(bytes - done, kFirstStagingBytes);
      char *part = reserveStaging(size);
      if (!part) {
        receive();
        growStaging();
        part = reserveStaging(size);
      }
      KILN_CALL(cuMemcpyDtoHAsync_v2, part, addressOf(source) + done, size,
                stream);
      arriving.push_back({static_cast<char *>(host) + done, part, size});
    }
  receive();
}

void Gpu::copy(void *destination, const void *source, size_t bytes) {
  refuseAfterFork(birthplace);
  std::lock_guard lock(streamMutex);
  queue.copy(addressOf(destination), addressOf(source), bytes);
  if (queue.isFull())
    flush();
}

void Gpu::flush() {
  Current current(*this);
  submit();
}

void Gpu::synchronize() {
  Current current(*this);
  wait();
}

void Gpu::unload(cuda::Handle module, cuda::Handle function) {
  if (birthplace.isInherited())
    return;
  try {
    Current current(*this);
    wait();
    queue.forget(function);
    driver.cuModuleUnload(module);
  } catch (const Error &) {
    // The device has failed, and says so to whatever uses it next.
    return;
  }
}

std::shared_ptr<void> Gpu::load(const void *image, const char *symbol) {
  Current current(*this);
  cuda::Handle loaded = nullptr, function = nullptr;
  std::array<char, 1024> log{};
  cuda::Result result = withRoom([&] {
    std::array options{cuda::kErrorLog, cuda::kErrorLogBytes};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes a size so.
    std::array values{static_cast<void *>(log.data()),
                      reinterpret_cast<void *>(log.size() - 1)};
    return driver.cuModuleLoadDataEx(&loaded, image, options.size(),
                                     options.data(), values.data());
  });
  if (result && log[0])
    throw Error(Code::Internal,
                std::string("the driver refuses a kernel: ") + log.data());
  check(result, "cuModuleLoadDataEx");
  result = driver.cuModuleGetFunction(&function, loaded, symbol);
  std::shared_ptr<void> kernel(
      function, [gpu = shared_from_this(), loaded](cuda::Handle handle) {
        gpu->unload(loaded, handle);
      });
  check(result, "cuModuleGetFunction");
  return kernel;
}

void Gpu::launch(void *function, int64_t blocks, int64_t threads,
                 std::span<const int64_t> parameters) {
  if (blocks > static_cast<int64_t>(cuda::kMaxBlocks))
    throw Error(Code::ResourceExhausted,
                "a kernel needs " + std::to_string(blocks) +
                    " blocks, which is more than a GPU can launch");
  if (blocks <= 0)
    return;
  refuseAfterFork(birthplace);
  std::lock_guard lock(streamMutex);
  queue.launch(function, blocks, threads, parameters);
  if (queue.isFull())
    flush();
}

bool Gpu::multiply(const Product &product) {
  Current current(*this);
  if (!blas) {
    // A cuBLAS that loads may still be too new for the driver, and fail here.
    const cuda::Blas *loaded = driver.blas();
    blas = loaded && !withRoom(
                         [&] { return loaded->cublasCreate_v2(&blasHandle); },
                         cuda::kBlasOutOfMemory)
               ? loaded
               : nullptr;
    if (*blas)
      checkBlas(loaded->cublasSetStream_v2(blasHandle, stream),
                "cublasSetStream");
    else
      blasHandle = nullptr;
  }
  if (!*blas)
    return false;
  submit();
  // cuBLAS is column-major, so it is asked for the transpose: B' times A'.
  const auto &[a, b, result, transposeA, transposeB, rows, columns, depth] =
      product;
  float one = 1, zero = 0;
  auto call = [&] {
    return (*blas)->cublasSgemm_v2(
        blasHandle, transposeB, transposeA, columns, rows, depth, &one,
        static_cast<const float *>(b), transposeB ? depth : columns,
        static_cast<const float *>(a), transposeA ? rows : depth, &zero,
        static_cast<float *>(result), columns);
  };
  checkBlas(withRoom(call, cuda::kBlasOutOfMemory), "cublasSgemm");
  isBusy = true;
  return true;
}

Gpu *gpuOf(const std::shared_ptr<const void> &memory) {
  const auto *deleter = std::get_deleter<Gpu::Deleter>(memory);
  return deleter ? deleter->gpu.get() : nullptr;
}

void copyBytes(Gpu *to, void *destination, Gpu *from, const void *source,
               size_t bytes) {
  if (!bytes)
    return;
  if (!to && !from) {
    std::memcpy(destination, source, bytes);
  } else if (to == from) {
    to->copy(destination, source, bytes);
  } else if (!from) {
    to->upload(destination, source, bytes);
  } else if (!to) {
    from->download({{{destination, source, bytes}}});
  } else {
    std::shared_ptr<void> host = allocate(bytes);
    from->download({{{host.get(), source, bytes}}});
    to->upload(destination, host.get(), bytes);
  }
}

Tensor moveTo(Gpu *gpu, const Tensor &tensor) {
  Gpu *from = gpuOf(tensor.sharedData());
  if (from == gpu || tensor.dtype() == DType::String)
    return tensor;
  std::shared_ptr<void> memory =
      gpu ? gpu->allocate(sizeClass(tensor.byteSize()))
          : allocate(tensor.byteSize());
  copyBytes(gpu, memory.get(), from, tensor.data(), tensor.byteSize());
  return Tensor::wrap(tensor.dtype(), tensor.shape(), std::move(memory));
}

} // namespace kiln::runtime
