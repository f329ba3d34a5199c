#pragma once

#include "nats/nats.hpp"
#include "server/flags/settings.hpp"

namespace shardless::server {

/// What the flags for a cluster were set to.
struct ClusterFlags {
  bool in_cluster() const { return workers || !address.empty(); }
  bool on_mpi() const { return address == "mpi"; }
  /// Whether others may join it, as they cannot on the server that `--workers` starts.
  bool is_shared() const { return !address.empty() && !on_mpi() && !on_private_server; }

  /// How many processes to start. 0: as many as the world wants.
  std::optional<int> workers;
  /// 0: one for each core.
  int max_workers = 0;
  std::string address;
  /// Only in a worker that a launcher has started.
  bool on_private_server = false;
  /// Empty for a worker of all layers.
  std::string layer;
  bool is_gateway = false;
  std::size_t expected_workers = 0;
  double lease_seconds = 2;
  double patience_seconds = 300;
  nats::NatsOptions nats;
};

/// Settings that write to `flags`.
std::vector<Setting> cluster_settings(ClusterFlags& flags);

}  // namespace shardless::server
