#include "lib/Execution/HostCalls/Collective/OpenMpi.h"

#include "kiln/Error.h"

#include <cstdlib>
#include <dlfcn.h>

namespace kiln::host {
namespace {

[[noreturn]] void failToLoad() {
  throw Error(Code::Unavailable,
              "a group of several processes needs Open MPI, which cannot be "
              "loaded (" +
                  std::string(dlerror()) +
                  "); install it, or set TFKILN_MPI_LIBRARY to its libmpi.so");
}

OpenMpi load() {
  const char *chosen = std::getenv("TFKILN_MPI_LIBRARY");
  // Open MPI's plug-ins look for its symbols in the global scope.
  void *library = dlopen(chosen && *chosen ? chosen : "libmpi.so.40",
                         RTLD_NOW | RTLD_GLOBAL);
  if (!library)
    failToLoad();
  auto bind = [&]<typename T>(T &pointer, const char *name) {
    // A program that links MPI has its own copies of the predefined handles.
    void *symbol = dlsym(library, name) ? dlsym(RTLD_DEFAULT, name) : nullptr;
    if (!symbol)
      failToLoad();
    pointer = reinterpret_cast<T>(symbol);
  };
  OpenMpi mpi;
  bind(mpi.world, "ompi_mpi_comm_world");
  bind(mpi.byte, "ompi_mpi_byte");
  bind(mpi.sum, "ompi_mpi_op_sum");
  bind(mpi.product, "ompi_mpi_op_prod");
  bind(mpi.types[DType::Float32], "ompi_mpi_float");
  bind(mpi.types[DType::Float64], "ompi_mpi_double");
  bind(mpi.types[DType::Int32], "ompi_mpi_int32_t");
  bind(mpi.types[DType::Int64], "ompi_mpi_int64_t");
  bind(mpi.initialized, "MPI_Initialized");
  bind(mpi.initThread, "MPI_Init_thread");
  bind(mpi.finalize, "MPI_Finalize");
  bind(mpi.finalized, "MPI_Finalized");
  bind(mpi.commDup, "MPI_Comm_dup");
  bind(mpi.iallgather, "MPI_Iallgather");
  bind(mpi.iallreduce, "MPI_Iallreduce");
  bind(mpi.ibcast, "MPI_Ibcast");
  bind(mpi.test, "MPI_Test");
  return mpi;
}

} // namespace

const OpenMpi &OpenMpi::get() {
  static const OpenMpi &mpi = *new OpenMpi(load());
  return mpi;
}

} // namespace kiln::host
