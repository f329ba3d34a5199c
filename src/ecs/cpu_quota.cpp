#include "ecs/cpu_quota.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <sstream>

namespace shardless {
namespace {

namespace fs = std::filesystem;

bool lists_cpu(const std::string& names) { return (',' + names + ',').find(",cpu,") != std::string::npos; }

/// In the hierarchy of version 2, or in the one of version 1 that has the CPU's controller.
std::optional<fs::path> own_cgroup(const fs::path& root, bool is_unified) {
  std::ifstream file{root / "proc/self/cgroup"};
  for (std::string number, controllers, path;
       std::getline(file, number, ':') && std::getline(file, controllers, ':') && std::getline(file, path);) {
    if (is_unified ? controllers.empty() : lists_cpu(controllers)) return path;
  }
  return std::nullopt;
}

/// In cores. Without a quota, version 2 says `max` and version 1 says -1.
double quota_of_cgroup(const fs::path& folder, bool is_unified) {
  double time = 0;
  double period = 0;
  if (is_unified) {
    std::ifstream{folder / "cpu.max"} >> time >> period;
  } else {
    std::ifstream{folder / "cpu.cfs_quota_us"} >> time;
    std::ifstream{folder / "cpu.cfs_period_us"} >> period;
  }
  return time > 0 && period > 0 ? time / period : INFINITY;
}

/// The least of this process's group and those above it, under one line of `mountinfo`.
double quota_under_mount(const fs::path& root, const std::string& line) {
  const std::size_t dash = line.find(" - ");
  if (dash == std::string::npos) return INFINITY;
  std::string ignored;
  std::string top_group;
  std::string mount_point;
  std::string type;
  std::string options;
  std::istringstream{line} >> ignored >> ignored >> ignored >> top_group >> mount_point;
  std::istringstream{line.substr(dash)} >> ignored >> type >> ignored >> options;
  const bool is_unified = type == "cgroup2";
  if (!is_unified && (type != "cgroup" || !lists_cpu(options))) return INFINITY;

  fs::path folder = root / fs::path{mount_point}.relative_path();
  double quota = quota_of_cgroup(folder, is_unified);
  // A container may have its own group mounted as the top one.
  for (const fs::path& name : own_cgroup(root, is_unified).value_or("").lexically_relative(top_group)) {
    if (name == "..") return INFINITY;
    quota = std::min(quota, quota_of_cgroup(folder /= name, is_unified));
  }
  return quota;
}

}  // namespace

std::optional<int> read_cpu_quota(const fs::path& root) {
  constexpr double no_quota = 1e6;
  double quota = no_quota;
  std::ifstream mounts{root / "proc/self/mountinfo"};
  for (std::string line; std::getline(mounts, line);) quota = std::min(quota, quota_under_mount(root, line));
  return quota < no_quota ? std::optional{static_cast<int>(std::ceil(quota))} : std::nullopt;
}

int within_cpu_quota(int cores) {
  static const std::optional<int> quota = read_cpu_quota("/");
  return std::min(cores, quota.value_or(cores));
}

}  // namespace shardless
