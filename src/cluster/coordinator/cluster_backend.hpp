#pragma once

#include "cluster/wire/wire_link.hpp"
#include "persistence/world_backend.hpp"

namespace shardless::cluster {

/// A live world's backend on the first worker of a cluster: the others start, restore and save with it. By
/// default, only this process opens the storage, and the others' blocks pass through it.
class ClusterBackend : public persistence::WorldBackend {
 public:
  /// The placement's link is `link`.
  ClusterBackend(WireLink& link, Placement placement) : link_(&link), placement_(std::move(placement)) {}

  World start(const Game& game, const RunOptions& options) override;
  World restore(const Game& game, persistence::Storage& storage, const persistence::Snapshot& snapshot,
                const RunOptions& options, const RestoreOptions& restoring) override;
  Capture capture(const World& world) override;
  persistence::Manifest write(const Capture& capture, const std::string& build, persistence::Storage& storage,
                              persistence::SnapshotId id) override;

 protected:
  /// Whether each worker reads and writes its own parts.
  virtual bool shares_storage() const { return false; }

 private:
  WireLink* link_;
  Placement placement_;
};

}  // namespace shardless::cluster
