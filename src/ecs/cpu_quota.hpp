#pragma once

#include <filesystem>
#include <optional>

namespace shardless {

/// How many cores' worth of time this process's control groups allow it, rounded up, as `docker run --cpus`
/// and systemd's `CPUQuota` set. `root` stands for `/`.
std::optional<int> read_cpu_quota(const std::filesystem::path& root);

/// At most the quota that this process had at the first call.
int within_cpu_quota(int cores);

}  // namespace shardless
