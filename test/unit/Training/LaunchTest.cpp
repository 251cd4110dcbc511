#include "lib/Execution/HostCalls/Collective/Launch.h"
#include "test/unit/Formats/FormatsTest.h"

#include <map>

namespace kiln::formats {
namespace {

/// "RANK of SIZE", or "refused".
std::string launchWith(const std::map<std::string, std::string> &variables) {
  for (const auto &[name, value] : variables)
    setenv(name.c_str(), value.c_str(), /*overwrite=*/1);
  std::string outcome;
  try {
    host::Launch launch = host::readLaunch();
    outcome = std::to_string(launch.rank) + " of " +
              std::to_string(launch.size) +
              (launch.isByOpenMpi ? ", joinable" : "");
  } catch (const Error &) {
    outcome = "refused";
  }
  for (const auto &[name, value] : variables)
    unsetenv(name.c_str());
  return outcome;
}

TEST(LaunchTest, EveryLaunchersGroupIsSeen) {
  EXPECT_EQ(launchWith({{"PMI_RANK", "0"}, {"PMI_SIZE", "2"}}), "0 of 2");
  EXPECT_EQ(launchWith({{"SLURM_PROCID", "0"},
                        {"PMIX_RANK", "0"},
                        {"SLURM_STEP_NUM_TASKS", "3"}}),
            "0 of 3");
  EXPECT_EQ(launchWith({{"SLURM_PROCID", "1"}, {"SLURM_NTASKS", "2"}}),
            "1 of 2");
  EXPECT_EQ(launchWith({{"PMIX_RANK", "0"}}), "refused");
  EXPECT_EQ(launchWith({{"PMI_RANK", "2"}, {"PMI_SIZE", "2"}}), "refused");
}

TEST(LaunchTest, MpirunWithinSlurmGoesByMpirun) {
  EXPECT_EQ(launchWith({{"OMPI_COMM_WORLD_RANK", "3"},
                        {"OMPI_COMM_WORLD_SIZE", "4"},
                        {"PMIX_RANK", "3"},
                        {"SLURM_PROCID", "0"},
                        {"SLURM_STEP_NUM_TASKS", "1"}}),
            "3 of 4, joinable");
}

TEST(LaunchTest, ALoneTaskIsAGroupOfOne) {
  EXPECT_EQ(launchWith({}), "0 of 1");
  EXPECT_EQ(launchWith({{"PMI_RANK", "0"}, {"PMI_SIZE", "1"}}), "0 of 1");
  // A batch script, the shell of salloc, and `srun -n 1`, in a job of four.
  EXPECT_EQ(launchWith({{"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "4"}}),
            "0 of 1");
  EXPECT_EQ(launchWith({{"SLURM_PROCID", "0"},
                        {"SLURM_NTASKS", "4"},
                        {"SLURM_STEP_ID", "4294967290"}}),
            "0 of 1");
  EXPECT_EQ(launchWith({{"SLURM_PROCID", "0"},
                        {"SLURM_NTASKS", "4"},
                        {"SLURM_STEP_ID", "0"},
                        {"PMIX_RANK", "0"},
                        {"SLURM_STEP_NUM_TASKS", "1"}}),
            "0 of 1");
}

} // namespace
} // namespace kiln::formats
