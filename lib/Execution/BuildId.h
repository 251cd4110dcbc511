#pragma once

namespace kiln::execution {

/// A hash of the sources that decide what an artifact holds, and of LLVM's
/// version. Every tool and library of a build has the same, so they share the
/// cache. cmake/BuildId.cmake defines it.
extern const char *const kBuildId;

} // namespace kiln::execution
