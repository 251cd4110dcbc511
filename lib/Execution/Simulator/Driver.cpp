#include "kiln/Error.h"
#include "lib/Execution/Simulator/Block.h"
#include "lib/Execution/Simulator/Simulator.h"
#include "lib/Execution/Simulator/Timeline.h"

#include <cstdio>
#include <cstring>
#include <list>
#include <map>
#include <mutex>

namespace kiln::sim {
namespace {

using namespace runtime::cuda;

struct Module {
  execution::LinkedCode code;
  std::list<Kernel> kernels;
};

using Step = std::function<Result()>;
/// A node's handle is the address of its step.
using Graph = std::list<Step>;

struct Device {
  std::mutex mutex;
  DeviceMemory memory;
  /// The size of each block of pinned memory.
  std::map<const char *, size_t, std::greater<>> pinned;
};

/// It is never destroyed, since a global may hold a tensor.
Device &device = *new Device;
decltype(&execution::link) linkObject = nullptr;
thread_local int contextDepth = 0;
thread_local std::string lastError;
/// Null unless this thread is recording.
thread_local Timeline *timeline = nullptr;

Result fail(Result code, std::string message) {
  lastError = std::move(message);
  return code;
}

/// Does what needs a current context.
template <typename Action> Result inContext(const Action &action) {
  if (!contextDepth)
    return fail(kInvalidContext, "this thread has no context");
  std::lock_guard lock(device.mutex);
  return action();
}

Result addNode(Handle *node, Handle handle, const Handle *before, size_t count,
               Step step) {
  auto &graph = *static_cast<Graph *>(handle);
  if (!graph.empty() && (count != 1 || *before != &graph.back()))
    return fail(kInvalidValue, "the simulator's graphs are only chains");
  *node = &graph.emplace_back(std::move(step));
  return 0;
}

template <typename... Ignored> Result doNothing(Ignored...) {
  return inContext([] { return 0; });
}

template <typename... Ignored> Result giveHandle(Handle *handle, Ignored...) {
  *handle = &device;
  return 0;
}

/// Null unless the bytes are pinned, as those of an asynchronous copy should
/// be.
template <typename T> T *findPinned(T *host, size_t bytes) {
  const char *first = static_cast<const char *>(host);
  auto found = device.pinned.lower_bound(first);
  return found != device.pinned.end() &&
                 first + bytes <= found->first + found->second
             ? host
             : nullptr;
}

Result copy(Event::Kind kind, void *destination, const void *source,
            size_t bytes) {
  if (!destination || !source)
    return fail(kInvalidValue, "a copy leaves device memory or pinned memory");
  std::memcpy(destination, source, bytes);
  if (timeline)
    timeline->copy(kind, bytes);
  return 0;
}

Result loadModule(Handle *handle, const void *image, unsigned, int *, void **) {
  return inContext([&] {
    size_t size = 0;
    std::memcpy(&size, image, sizeof(size));
    try {
      *handle = new Module{
          linkObject({static_cast<const char *>(image) + sizeof(size), size},
                     instructions())};
    } catch (const Error &error) {
      return fail(kInvalidImage, error.what());
    }
    return 0;
  });
}

Result findFunction(Handle *handle, Handle loaded, const char *name) {
  return inContext([&] {
    auto &module = *static_cast<Module *>(loaded);
    const execution::Addresses &symbols = module.code.symbols;
    auto entry = symbols.find(std::string(name) + kEntrySuffix),
         needs = symbols.find(std::string(name) + kNeedsSuffix);
    if (entry == symbols.end() || needs == symbols.end())
      return fail(kNotFound, std::string("there is no kernel ") + name);
    *handle = &module.kernels.emplace_back(
        Kernel{reinterpret_cast<void (*)(const int64_t *)>(entry->second),
               *static_cast<const Needs *>(needs->second)});
    return 0;
  });
}

Step stepOf(const KernelNode &node) {
  const auto &kernel = *static_cast<const Kernel *>(node.function);
  auto refuse = [](const char *why) -> Step {
    return [why] { return fail(kInvalidValue, why); };
  };
  unsigned blocks = node.grid[0], threads = node.block[0];
  if (node.grid[1] * node.grid[2] * node.block[1] * node.block[2] != 1 ||
      node.sharedBytes || node.extra)
    return refuse(
        "the simulator launches only along x, with static shared memory");
  if (!blocks || blocks > kMaxBlocks || !threads ||
      threads > std::min<size_t>(kMaxThreads, kernel.needs.maxThreads) ||
      kernel.needs.sharedBytes > kMaxSharedBytes ||
      kernel.needs.parameterBytes > kMaxParameterBytes)
    return refuse("the launch is beyond the limits of a GPU");
  std::vector<int64_t> words(kernel.needs.parameterBytes / sizeof(int64_t));
  for (size_t i = 0; i < words.size(); ++i)
    std::memcpy(&words[i], node.parameters[i], sizeof(int64_t));
  return [&kernel, blocks, threads, words] {
    BlockCounts counts;
    std::optional<Fault> fault =
        runGrid(kernel, blocks, threads, words.data(), device.memory,
                timeline ? &counts : nullptr);
    if (timeline)
      timeline->launch(kernel.needs, blocks, threads, counts);
    return fault ? fail(fault->code, fault->message) : 0;
  };
}

Step copying(Address to, Address from, size_t bytes) {
  return [=] {
    return copy(Event::Copy, device.memory.find(to, bytes),
                device.memory.find(from, bytes), bytes);
  };
}

Result launch(Handle function, unsigned gridX, unsigned gridY, unsigned gridZ,
              unsigned blockX, unsigned blockY, unsigned blockZ,
              unsigned sharedBytes, Handle, void **parameters, void **extra) {
  return inContext(stepOf({function,
                           {gridX, gridY, gridZ},
                           {blockX, blockY, blockZ},
                           sharedBytes,
                           parameters,
                           extra}));
}

/// cuBLAS's contract, with column-major matrices, for testing what calls it. It
/// prints each call.
Result multiply(Handle, int transposeA, int transposeB, int m, int n, int k,
                const float *alpha, const float *a, int lda, const float *b,
                int ldb, const float *beta, float *c, int ldc) {
  return inContext([&] {
    auto find = [](const float *matrix, int64_t pitch, int64_t rows,
                   int64_t columns) {
      return pitch < rows
                 ? nullptr
                 : reinterpret_cast<float *>(device.memory.find(
                       reinterpret_cast<uintptr_t>(matrix),
                       ((columns - 1) * pitch + rows) * sizeof(float)));
    };
    const float *x = transposeA ? find(a, lda, k, m) : find(a, lda, m, k),
                *y = transposeB ? find(b, ldb, n, k) : find(b, ldb, k, n);
    float *z = find(c, ldc, m, n);
    if (!x || !y || !z)
      return kInvalidValue;
    std::fprintf(stderr, "cublasSgemm(%c, %c, m=%d, n=%d, k=%d)\n",
                 transposeA ? 'T' : 'N', transposeB ? 'T' : 'N', m, n, k);
    for (int64_t j = 0; j < n; ++j)
      for (int64_t i = 0; i < m; ++i) {
        float sum = 0;
        for (int64_t l = 0; l < k; ++l)
          sum += x[transposeA ? i * lda + l : l * lda + i] *
                 y[transposeB ? l * ldb + j : j * ldb + l];
        z[j * ldc + i] =
            *alpha * sum + (*beta == 0 ? 0 : *beta * z[j * ldc + i]);
      }
    if (timeline)
      timeline->launch({.registers = 1}, 1, 1, {});
    return 0;
  });
}

const Blas *findBlas() {
  static const Blas blas{giveHandle, doNothing, doNothing, multiply};
  return std::getenv("TFKILN_SIM_BLAS") ? &blas : nullptr;
}

void addMemoryCalls(Driver &driver) {
  driver.cuMemAlloc_v2 = [](Address *address, size_t bytes) {
    return inContext([&] {
      if (!bytes)
        return fail(kInvalidValue, "an allocation is empty");
      *address = device.memory.allocate(bytes);
      return *address ? 0 : fail(kOutOfMemory, "out of memory");
    });
  };
  driver.cuMemFree_v2 = [](Address address) {
    return inContext([&] {
      return device.memory.free(address)
                 ? 0
                 : fail(kInvalidValue,
                        "the address is not that of an allocation");
    });
  };
  driver.cuMemAllocHost_v2 = [](void **host, size_t bytes) {
    return inContext([&] {
      *host = std::malloc(bytes);
      device.pinned[static_cast<char *>(*host)] = bytes;
      return *host ? 0 : fail(kOutOfMemory, "out of memory");
    });
  };
  driver.cuMemFreeHost = [](void *host) {
    return inContext([&] {
      device.pinned.erase(static_cast<char *>(host));
      std::free(host);
      return 0;
    });
  };
  driver.cuMemcpyHtoDAsync_v2 = [](Address to, const void *from, size_t bytes,
                                   Handle) {
    return inContext([&] {
      return copy(Event::Upload, device.memory.find(to, bytes),
                  findPinned(from, bytes), bytes);
    });
  };
  driver.cuMemcpyDtoHAsync_v2 = [](void *to, Address from, size_t bytes,
                                   Handle) {
    return inContext([&] {
      return copy(Event::Download, findPinned(to, bytes),
                  device.memory.find(from, bytes), bytes);
    });
  };
  driver.cuMemcpyDtoDAsync_v2 = [](Address to, Address from, size_t bytes,
                                   Handle) {
    return inContext(copying(to, from, bytes));
  };
}

void addStreamCalls(Driver &driver) {
  driver.cuStreamCreate = giveHandle;
  driver.cuStreamDestroy_v2 = doNothing;
  driver.cuStreamSynchronize = [](Handle) {
    if (timeline)
      timeline->wait();
    return doNothing();
  };
  driver.cuGraphCreate = [](Handle *graph, unsigned) {
    return *graph = new Graph, 0;
  };
  driver.cuGraphAddKernelNode = [](Handle *node, Handle graph,
                                   const Handle *before, size_t count,
                                   const KernelNode *kernel) {
    return addNode(node, graph, before, count, stepOf(*kernel));
  };
  driver.cuGraphAddMemcpyNode = [](Handle *node, Handle graph,
                                   const Handle *before, size_t count,
                                   const CopyNode *copy, Handle) {
    return addNode(
        node, graph, before, count,
        copying(copy->destination.device, copy->source.device, copy->bytes));
  };
  driver.cuGraphInstantiateWithFlags = [](Handle *copy, Handle graph, Flags) {
    return *copy = new Graph(*static_cast<Graph *>(graph)), 0;
  };
  driver.cuGraphDestroy = driver.cuGraphExecDestroy = [](Handle graph) {
    return delete static_cast<Graph *>(graph), 0;
  };
  driver.cuGraphLaunch = [](Handle graph, Handle) {
    return inContext([&] {
      if (timeline)
        timeline->beginGraph();
      Result result = 0;
      for (const auto &step : *static_cast<Graph *>(graph))
        result = result ? result : step();
      if (timeline)
        timeline->endGraph();
      return result;
    });
  };
}

Driver makeDriver() {
  Driver driver{.blas = findBlas, .isSimulated = true};
  driver.cuInit = [](unsigned) { return 0; };
  driver.cuGetErrorString = [](Result, const char **text) {
    return *text = lastError.c_str(), 0;
  };
  driver.cuDeviceGet = [](int *number, int) { return *number = 0; };
  driver.cuDeviceGetName = [](char *name, int size, int) {
    return std::snprintf(name, size, "simulator"), 0;
  };
  driver.cuDriverGetVersion = [](int *version) { return *version = 0; };
  driver.cuDeviceGetAttribute = [](int *value, int attribute, int) {
    const char *chosen = std::getenv("TFKILN_SIM_SM");
    int64_t capability = chosen ? std::strtol(chosen, nullptr, 10) : 90;
    *value = static_cast<int>(attribute == kCapabilityMajor ? capability / 10
                                                            : capability % 10);
    return 0;
  };
  driver.cuDevicePrimaryCtxRetain = giveHandle;
  driver.cuDevicePrimaryCtxRelease_v2 = [](int) { return 0; };
  driver.cuCtxPushCurrent_v2 = [](Handle) { return ++contextDepth, 0; };
  driver.cuCtxPopCurrent_v2 = [](Handle *) { return --contextDepth, 0; };
  addStreamCalls(driver);
  addMemoryCalls(driver);
  driver.cuModuleLoadDataEx = loadModule;
  driver.cuModuleUnload = [](Handle module) {
    return delete static_cast<Module *>(module), 0;
  };
  driver.cuModuleGetFunction = findFunction;
  driver.cuLaunchKernel = launch;
  return driver;
}

std::vector<Event> record(const std::function<void()> &work) {
  Timeline own;
  std::unique_ptr<Timeline, void (*)(Timeline *)> scope(
      timeline = &own, [](Timeline *) { timeline = nullptr; });
  work();
  return std::move(own.events);
}

} // namespace

const Simulator *kilnSimulator(decltype(&execution::link) link) {
  static const Simulator simulator{(linkObject = link, makeDriver()), record};
  return &simulator;
}

} // namespace kiln::sim
