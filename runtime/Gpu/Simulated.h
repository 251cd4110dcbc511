// What the simulator and the code that is compiled for it agree on. A module's
// image is the size of an object file, as a `size_t`, and then that file.

#pragma once

#include <cstdint>

namespace kiln::sim {

/// The symbols of a module are the kernel's name and one of these.
constexpr const char *kEntrySuffix = ".entry", *kNeedsSuffix = ".needs";

struct Needs {
  int64_t sharedBytes, maxThreads, parameterBytes;
  /// Whether threads wait for each other, and so each need a stack.
  int64_t synchronizes;
};

} // namespace kiln::sim
