#pragma once

#include "kiln/Error.h"
#include "kiln/GpuEstimate.h"
#include "kiln/ModelOptions.h"
#include "kiln/Precision.h"
#include "kiln/TensorSpec.h"

#include <chrono>
#include <functional>
#include <memory>
#include <stop_token>
#include <utility>

namespace kiln {

class Graph;

namespace eager {
class Context;
} // namespace eager

namespace runtime {
class ResourceManager;
} // namespace runtime

using Milliseconds = std::chrono::duration<double, std::milli>;

/// Which sizes of the fed tensors the compiler may take as constants.
enum class ShapePolicy {
  /// Those first seen. Once a size has varied, it is left unknown.
  Auto,
  /// All, so each new shape is compiled anew.
  Static,
  /// Only those that decide a rank.
  Dynamic,
};

/// What a session has besides the CPU.
enum class DeviceChoice {
  /// An NVIDIA GPU, if there is one. The environment variable TFKILN_GPU may be
  /// "off", or "sim" to make the simulator stand for it.
  Default,
  /// Nothing.
  Cpu,
  /// The same GPU, or else Unavailable, with what is missing.
  Gpu,
  /// A simulated GPU, which is for testing, and is slow.
  GpuSimulator,
};

/// A place for variables, tables and other state, by container and name. Copies
/// refer to the same place, which lasts while a copy or an open session uses
/// it.
class Resources {
public:
  Resources();

private:
  friend class Session;
  friend class eager::Context;
  std::shared_ptr<runtime::ResourceManager> manager;
};

struct SessionOptions {
  ModelOptions model = {};
  ShapePolicy shapes = ShapePolicy::Auto;
  /// The most threads that work on a run or a compilation, counting the caller.
  /// Zero means one for each CPU that the process may use.
  int threads = 0;
  /// For each run that has no timeout of its own.
  std::optional<Milliseconds> timeout = {};
  /// Sessions that are given the same resources share their state. By default
  /// a session has its own.
  std::optional<Resources> resources = {};
  /// The most compiled programs to keep, at least one. Beyond that, the one
  /// that has been idle longest is dropped, and compiled again if it is needed.
  int maxPrograms = 64;
  /// A model's own ops may read its folder and the paths that are fed to it,
  /// and write a checkpoint at a prefix that is fed to it. They may also read,
  /// or read and write, whatever is below these folders.
  std::vector<std::string> allowRead = {}, allowWrite = {};
  DeviceChoice device = DeviceChoice::Default;
  /// Whether a node whose device is missing, or cannot run it, may run
  /// elsewhere. If not, that gives InvalidArgument. By default the devices in a
  /// file are hints, and those in a `Graph` are demands.
  std::optional<bool> allowSoftPlacement = {};
  /// If set, takes a line for each node and each transfer that is compiled.
  std::function<void(const std::string &)> logPlacement = {};
  /// If set, each compilation writes its IR into this folder after each phase,
  /// and takes nothing from the cache but object code.
  std::string dumpFolder = {};
  Precision precision = Precision::Float32;
  /// Whether a feed must fit the shape that its placeholder declares.
  bool checksFeedShapes = true;
};

/// One launch of a kernel. On the GPU simulator, each copy and wait is listed
/// too, under a name in parentheses.
struct KernelLaunch {
  std::string kernel;
  /// The graph nodes that it computes.
  std::vector<std::string> nodes;
  /// From the start of the run.
  Milliseconds start;
  Milliseconds duration;
  /// The floating-point operations that it does. A multiply-add is two, and a
  /// function such as `exp` is one.
  int64_t flops = 0;
  /// The bytes that it reads and writes, each counted once.
  int64_t bytes = 0;
  /// Set for what the GPU simulator has done.
  std::optional<GpuEstimate> estimate = {};
};

struct RunOptions {
  /// Nodes to run for their effects.
  std::vector<std::string> targets = {};
  /// A run that takes longer fails with DeadlineExceeded. It stops between
  /// kernels, or between the parts of a long one. Its compilation is timed
  /// apart, and may take as long again, or one second if that is more.
  std::optional<Milliseconds> timeout = {};
  /// If not null, is set to the run's launches, in order.
  std::vector<KernelLaunch> *profile = nullptr;
  /// A stop request makes the run fail with Cancelled, while it compiles,
  /// between kernels or while it is blocked.
  std::stop_token cancellation = {};
  /// Whether a result that would share its memory with a feed, a constant, a
  /// variable or another result is copied. It is for callers that hand the
  /// memory to code that may write it.
  bool unsharesResults = false;
};

/// What a session has done so far.
struct SessionStatistics {
  /// Reading the model and its checkpoint.
  Milliseconds loadTime{};
  /// Importing, compiling and loading code, over all compilations.
  Milliseconds compileTime{};
  int64_t compilations = 0;
  /// The places in the compiled code that launch a kernel.
  int64_t kernels = 0;
  /// The compiled programs that are kept now.
  int64_t programs = 0;
};

/// Tensors to feed, each with its name.
using Feeds = std::vector<std::pair<std::string, Tensor>>;

/// A loaded model, its variables, and the code compiled for it so far.
///
///     Session session("examples/digits/model");
///     Tensor digits = session.run({{"image", images}}, {"digit"})[0];
///
/// A tensor is named by a signature key, as `node`, or as `node:1`. Methods
/// throw `Error`, and any number of threads may call them at once.
class Session {
public:
  /// Loads a GraphDef, a SavedModel or an MLIR file. A SavedModel's variables
  /// are restored, and its init op runs.
  explicit Session(const std::string &path, const SessionOptions &options = {});
  /// Runs the nodes of `graph`, and those that it gains later. Variables have
  /// no values until an op or a `Saver` gives them some.
  explicit Session(const Graph &graph, const SessionOptions &options = {});
  Session(Session &&) noexcept;
  Session &operator=(Session &&) noexcept;
  ~Session();

  /// The signature's inputs, or the placeholders that the graph began with.
  const std::vector<TensorSpec> &inputs() const;
  /// The signature's outputs, or the tensors that the graph does not use
  /// itself.
  const std::vector<TensorSpec> &outputs() const;
  /// Describes any tensor that can be fed, be it among `inputs` or not.
  TensorSpec describeInput(const std::string &name) const;

  /// Computes `fetches`, and returns them in order. Only the nodes that they
  /// and the targets need are run. A feed must have its declared dtype, which
  /// `convertInput` can give it, and fit its declared shape.
  ///
  /// The first run with a list of names compiles code for it. A later one does
  /// too if its shapes are new to that code; see `ShapePolicy`. A run that
  /// fails keeps the writes to variables that it had made.
  std::vector<Tensor> run(const Feeds &feeds,
                          const std::vector<std::string> &fetches,
                          const RunOptions &options = {});

  /// Saves the variables under the keys of the model's own saver or, if it has
  /// none, their nodes' names. The checkpoint becomes the latest of its folder.
  void saveCheckpoint(const std::string &prefix) const;

  /// Full names, such as "/job:localhost/replica:0/task:0/device:CPU:0".
  std::vector<std::string> devices() const;
  SessionStatistics statistics() const;

  /// Cancels the runs in progress, waits for them, and frees what the session
  /// owns. After that, `close` does nothing, `inputs` and `outputs` still work,
  /// and other methods throw FailedPrecondition.
  void close();

private:
  friend class Saver;
  std::shared_ptr<runtime::ResourceManager> resources() const;

  class Impl;
  std::unique_ptr<Impl> impl;
};

} // namespace kiln
