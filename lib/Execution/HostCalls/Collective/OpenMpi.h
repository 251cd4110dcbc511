// The part of Open MPI's binary interface that collectives need, which is the
// same in versions 3 to 5. The library is opened when it is first asked for, so
// that one build works with it or without it.

#pragma once

#include "kiln/DType.h"

#include <map>

namespace kiln::host {

struct OpenMpi {
  /// A communicator, a datatype, an operation or a request.
  using Handle = void *;

  static constexpr int kThreadSerialized = 2;

  /// Opens $TFKILN_MPI_LIBRARY, or else the system's. Throws Unavailable.
  static const OpenMpi &get();

  int (*initialized)(int *flag);
  int (*initThread)(int *argc, char ***argv, int required, int *provided);
  int (*finalize)();
  int (*finalized)(int *flag);
  int (*commDup)(Handle comm, Handle *copy);
  int (*iallgather)(const void *in, int inCount, Handle inType, void *out,
                    int outCount, Handle outType, Handle comm, Handle *request);
  int (*iallreduce)(const void *in, void *out, int count, Handle type,
                    Handle op, Handle comm, Handle *request);
  int (*ibcast)(void *data, int count, Handle type, int root, Handle comm,
                Handle *request);
  int (*test)(Handle *request, int *isDone, void *status);

  Handle world, byte, sum, product;
  /// For float32, float64, int32 and int64.
  std::map<DType, Handle> types;
};

} // namespace kiln::host
