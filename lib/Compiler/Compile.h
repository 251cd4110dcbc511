// The one entrance to the compiler. Nothing here needs MLIR.

#pragma once

#include "kiln/Precision.h"
#include "lib/Model/Model.h"
#include "runtime/Artifact.h"

namespace kiln::compiler {

/// What to compile for.
struct Target {
  /// Empty for this very CPU, with all its extensions. Otherwise one of
  /// `cpuNames`, and the code keeps to that instruction set.
  std::string cpu;
  /// A compute capability, or zero for the CPU alone.
  int gpu = 0;
  bool isSimulated = false;
  /// Whether an op that cannot have the device that it asks for gets another.
  bool isSoft = true;
  /// Whether arguments and results may be in the memory of the GPU.
  bool isResident = false;
  /// How many to balance the work for. The code is right for any number.
  int threads = 1;
  /// Whether to fill in `Artifact::placement`.
  bool logsPlacement = false;
  /// Whether to compile the CPU's kernels as drafts, without optimising them.
  /// It needs an empty `cpu`.
  bool makesDrafts = false;
  Precision precision = Precision::Float32;
  /// Whether a tuned kernel for the GPU comes with a plain one, to be tried
  /// against.
  bool holdsTrials = true;
  /// Whether work that would be faster on the CPU stays there.
  bool isGpuOptional = false;
};

/// What is known about the runs that the code is for.
struct Specialization {
  struct Feed {
    /// The code must be right for this. Unless the feed is constant, a final
    /// specialization needs only its dtype and shape.
    const Tensor *example;
    /// With -1 for a size that the code should not depend on. If it is absent,
    /// the code may not use the feed.
    std::optional<Shape> shape;
    bool isConstant = false;
    /// If not empty, a size for each axis, for which to choose schedules. The
    /// code is right for any other.
    Shape typical = {};
  };

  /// The shape of what a variable or an accumulator holds now, if anything.
  using State = std::function<std::optional<Shape>(const runtime::StateName &)>;

  std::vector<Feed> feeds;
  State state;
  /// If not zero, the code starts at this cut, and the feeds are what crosses
  /// it.
  size_t begin = 0;
  /// Whether there can be no other compilation. The guard may then need only
  /// that some sizes are equal, and there is no cut.
  bool isFinal = false;
};

/// Keeps the object code of single kernels, which many artifacts share.
/// Thread-safe.
class ObjectStore {
public:
  virtual std::optional<std::string> find(const std::string &key) const = 0;
  virtual void insert(const std::string &key, std::string_view bytes) = 0;

protected:
  ~ObjectStore() = default;
};

/// What a compilation may use. Nothing here changes what the code does.
struct Workspace {
  ObjectStore &objects;
  /// Those of the request's fingerprint.
  std::span<const Tensor> weights;
  /// The most threads to compile on, counting the caller.
  int threads = 1;
  /// If set, takes the name of each phase and the IR after it.
  std::function<void(const std::string &phase, const std::string &ir)> dump;
};

/// Throws `Error`, as it does if a `runtime::StopScope` stops it.
runtime::Artifact compile(const model::Model &model,
                          const model::Request &request,
                          const Specialization &specialization,
                          const Target &target, const Workspace &workspace);

/// The object that takes the place of a draft, if `objects` has it.
std::optional<std::string> findOptimized(const runtime::Artifact::Code &draft,
                                         const ObjectStore &objects);
/// Compiles that object, and stores it. Throws `Error`.
std::string optimize(const runtime::Artifact::Code &draft,
                     ObjectStore &objects);

/// Two compilations by one build on one machine that have the same key can
/// share an artifact, if its guard and its observations hold.
std::string keyOf(const model::Fingerprint &fingerprint,
                  const Specialization &specialization, const Target &target);

/// "host", and the names of the instruction sets.
std::vector<std::string> cpuNames();

/// Describes this CPU, as far as it decides the code.
const std::string &describeHost();

/// Whether kernels for a real GPU can have maths functions.
bool hasLibdevice();

/// Whether a tensor is of the kind that folding reads, and that stays on the
/// host.
bool isShapeLike(const Tensor &tensor);

} // namespace kiln::compiler
