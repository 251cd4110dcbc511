// What the simulator and the code that is compiled for it agree on. A module's
// image is the size of an object file, as a `size_t`, and then that file.

#pragma once

#include <array>
#include <cstdint>

namespace kiln::sim {

/// The symbols of a module are the kernel's name and one of these.
constexpr const char *kEntrySuffix = ".entry", *kNeedsSuffix = ".needs";

struct Needs {
  int64_t sharedBytes, maxThreads, parameterBytes;
  /// Whether threads wait for each other, and so each need a stack.
  int64_t synchronizes;
  /// For each thread. It is a guess, as only the driver allocates them.
  int64_t registers;
};

/// What a stretch of code without branches or barriers costs a thread.
struct Stretch {
  /// The cycles for which it occupies its warp's scheduler, and those that its
  /// longest chain of dependent instructions takes.
  int32_t issue, chain;
  /// How many times it waits for global memory that it has asked for itself.
  int32_t stalls;
  /// Whether it needs what an earlier stretch has asked for, and whether it
  /// asks for something that only a later one needs.
  int32_t awaitsLoad, leavesLoad;
};

/// The forms of `mma.sync`, each with 16 rows, 8 columns and float32 sums.
enum class MatrixForm : int64_t { Tf32, Float16, BFloat16, ShortFloat16 };

/// One thread's registers in a matrix instruction.
struct Fragments {
  std::array<uint32_t, 4> a;
  std::array<uint32_t, 2> b;
  std::array<float, 4> sums;
};

} // namespace kiln::sim
