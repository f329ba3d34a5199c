#include "ecs/cpu_quota.hpp"

#include "support/temporary_folder.hpp"

#include <gtest/gtest.h>

#include <fstream>

namespace shardless {
namespace {

std::optional<int> quota_with_files(const std::map<std::string, std::string>& files) {
  const support::TemporaryFolder root;
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories(std::filesystem::path{root.path(name)}.parent_path());
    std::ofstream{root.path(name)} << text << '\n';
  }
  return read_cpu_quota(root.path());
}

TEST(CpuQuota, ItIsTheLeastOfAGroupAndThoseAboveItRoundedUp) {
  const auto quota = [](const std::string& own, const std::string& above) {
    return quota_with_files(
        {{"proc/self/mountinfo", "35 24 0:30 / /sys/fs/cgroup rw shared:9 - cgroup2 cgroup2 rw"},
         {"proc/self/cgroup", "0::/games/arena"},
         {"sys/fs/cgroup/games/cpu.max", above},
         {"sys/fs/cgroup/games/arena/cpu.max", own}});
  };
  EXPECT_EQ(quota("250000 100000", "max 100000"), 3);
  EXPECT_EQ(quota("max 100000", "10000 100000"), 1);
  EXPECT_EQ(quota("400000 100000", "100000 50000"), 2);
  EXPECT_EQ(quota("max 100000", "nonsense"), std::nullopt);
  EXPECT_EQ(quota_with_files({}), std::nullopt);
}

TEST(CpuQuota, ItIsFoundInAContainerOfEitherVersion) {
  EXPECT_EQ(quota_with_files({{"proc/self/mountinfo", "35 24 0:30 / /sys/fs/cgroup ro - cgroup2 cgroup rw"},
                              {"proc/self/cgroup", "0::/"},
                              {"sys/fs/cgroup/cpu.max", "200000 100000"}}),
            2);
  const auto first_version = [](const std::string& time) {
    return quota_with_files({{"proc/self/mountinfo",
                              "36 24 0:31 /docker/1 /cg/cpuset ro - cgroup cgroup rw,cpuset\n"
                              "37 24 0:32 /docker/1 /cg/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct"},
                             {"proc/self/cgroup", "3:cpuset:/other\n2:cpu,cpuacct:/docker/1\n0::/"},
                             {"cg/cpu,cpuacct/cpu.cfs_quota_us", time},
                             {"cg/cpu,cpuacct/cpu.cfs_period_us", "100000"}});
  };
  EXPECT_EQ(first_version("400000"), 4);
  EXPECT_EQ(first_version("-1"), std::nullopt);
}

}  // namespace
}  // namespace shardless
