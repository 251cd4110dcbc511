#include "runtime/ControlGroup.h"
#include "test/unit/Formats/FormatsTest.h"

namespace kiln::runtime {
namespace {

class ControlGroupTest : public formats::FolderTest {
protected:
  void join(const std::string &groups, const std::string &mounts) {
    put("proc/self/cgroup", groups);
    put("proc/self/mountinfo",
        "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n" + mounts);
  }
  ControlGroup limits() const { return ControlGroup::read(folder); }
};

TEST_F(ControlGroupTest, NoGroupIsNoLimit) {
  EXPECT_FALSE(limits().cpus || limits().memoryBytes);
}

TEST_F(ControlGroupTest, TheLeastOfNestedGroupsHolds) {
  join("0::/a/b:c\n", "30 22 0:26 / /g rw shared:4 - cgroup2 cgroup2 rw\n");
  put("g/a/b:c/cpu.max", "max 100000\n");
  put("g/a/b:c/memory.max", "max\n");
  EXPECT_FALSE(limits().cpus || limits().memoryBytes);
  put("g/a/cpu.max", "250000 100000\n");
  put("g/a/memory.max", "4096\n");
  put("g/memory.max", "8192\n");
  EXPECT_EQ(limits().cpus, 3);
  EXPECT_EQ(limits().memoryBytes, 4096);
  put("g/a/b:c/cpu.max", "1000 100000\n");
  EXPECT_EQ(limits().cpus, 1);
}

TEST_F(ControlGroupTest, Version1HasAHierarchyForEachController) {
  join("5:cpuset:/other\n4:cpu,cpuacct:/job\n3:memory:/a/job\n0::/\n",
       "30 22 0:26 / /set rw - cgroup cgroup rw,cpuset\n"
       "31 22 0:27 / /my\\040cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
       "32 22 0:28 / /memory rw - cgroup cgroup rw,memory\n"
       "33 22 0:29 / /unified rw - cgroup2 cgroup2 rw\n");
  put("my cpu/job/cpu.cfs_quota_us", "-1\n");
  put("my cpu/job/cpu.cfs_period_us", "50000\n");
  EXPECT_FALSE(limits().cpus);
  put("my cpu/job/cpu.cfs_quota_us", "100000\n");
  put("memory/a/job/memory.limit_in_bytes", "9223372036854771712\n");
  put("memory/a/memory.limit_in_bytes", "4096\n");
  EXPECT_EQ(limits().cpus, 2);
  EXPECT_EQ(limits().memoryBytes, 4096);
}

TEST_F(ControlGroupTest, AContainerSeesOnlyItsPart) {
  join("3:memory:/docker/1/job\n",
       "31 22 0:28 /docker/12 /other rw - cgroup cgroup rw,memory\n"
       "32 22 0:28 /docker/1 /memory rw - cgroup cgroup rw,memory\n");
  put("other/memory.limit_in_bytes", "1\n");
  put("memory/job/memory.limit_in_bytes", "8192\n");
  EXPECT_EQ(limits().memoryBytes, 8192);
  put("memory/memory.stat", "cache 7\nhierarchical_memory_limit 4096\n");
  EXPECT_EQ(limits().memoryBytes, 4096);
}

} // namespace
} // namespace kiln::runtime
