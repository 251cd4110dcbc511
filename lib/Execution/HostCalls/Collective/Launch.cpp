#include "lib/Execution/HostCalls/Collective/Launch.h"

#include "kiln/Error.h"

#include <charconv>
#include <cstdlib>
#include <cstring>
#include <optional>

namespace kiln::host {
namespace {

/// The names of the variables that a launcher sets.
struct Launcher {
  const char *rank, *size;
};

constexpr Launcher kOpenMpi{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"};

/// MPI's launchers may run within a step of a scheduler, so they come first.
constexpr Launcher kMpiLaunchers[] = {
    kOpenMpi,
    {"PMI_RANK", "PMI_SIZE"}, // MPICH, Intel MPI, srun --mpi=pmi2 and Flux.
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
};

/// These tell a rank, and leave the number of processes to a protocol.
constexpr const char *kBareRanks[] = {"PMIX_RANK", "PMI_RANK", "PMI_ID",
                                      "PALS_RANKID", "ALPS_APP_PE"};

/// Absent unless the variable holds an `int`.
std::optional<int> numberIn(const char *name) {
  const char *text = std::getenv(name);
  if (!text)
    return std::nullopt;
  int number = 0;
  auto [end, error] = std::from_chars(text, text + std::strlen(text), number);
  return *end || error != std::errc() ? std::nullopt : std::optional(number);
}

std::string describe(const char *name) {
  return name + ("=" + std::string(std::getenv(name)));
}

std::optional<Launch> launchBy(const Launcher &launcher) {
  if (!std::getenv(launcher.rank) || !std::getenv(launcher.size))
    return std::nullopt;
  Launch launch{numberIn(launcher.rank).value_or(-1),
                numberIn(launcher.size).value_or(0),
                launcher.rank == kOpenMpi.rank,
                describe(launcher.rank) + ", " + describe(launcher.size)};
  if (launch.rank < 0 || launch.rank >= launch.size)
    throw Error(Code::InvalidArgument,
                "the environment has no rank within a group: " +
                    launch.evidence);
  return launch;
}

/// A batch script is one process, of rank 0, however many tasks its job may
/// start. It has no step, or one whose number is too large for an `int`.
std::optional<Launch> launchBySlurm() {
  if (auto step = launchBy({"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}))
    return step;
  if (numberIn("SLURM_PROCID") > 0 || numberIn("SLURM_STEP_ID") >= 0)
    return launchBy({"SLURM_PROCID", "SLURM_NTASKS"});
  return std::nullopt;
}

} // namespace

Launch readLaunch() {
  for (const Launcher &launcher : kMpiLaunchers)
    if (std::optional<Launch> launch = launchBy(launcher))
      return *launch;
  std::optional<Launch> step = launchBySlurm();
  for (const char *name : kBareRanks)
    if (std::getenv(name) && (!step || numberIn(name) != step->rank))
      refuseLauncher({.evidence = describe(name)});
  if (!step && numberIn("SLURM_PROCID") > 0)
    refuseLauncher({.evidence = describe("SLURM_PROCID")});
  return step.value_or(Launch());
}

const Launch &launchedAs() {
  static const Launch launch = readLaunch();
  return launch;
}

void refuseLauncher(const Launch &launch) {
  throw Error(
      Code::FailedPrecondition,
      "this process cannot join the others that its launcher started (" +
          launch.evidence +
          "); start them with Open MPI's mpirun, which works under "
          "Slurm too");
}

} // namespace kiln::host
