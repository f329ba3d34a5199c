#pragma once

#include "cluster/wire_link.hpp"
#include "storage/premises.hpp"

namespace shardless::cluster {

/// A live world's premises on the first worker of a cluster: the others start, restore and save with it. As
/// it stands, only this process opens the storage, and the others' blocks pass through it.
class Leader : public storage::Premises {
 public:
  /// The seat's link is `link`.
  Leader(WireLink& link, Seat seat) : link_(&link), seat_(std::move(seat)) {}

  World start(const Game& game, const RunOptions& options) override;
  World restore(const Game& game, storage::Storage& storage, const storage::Snapshot& snapshot,
                const RunOptions& options, const RestoreOptions& restoring) override;
  Capture capture(const World& world) override;
  storage::Manifest write(const Capture& capture, const std::string& build, storage::Storage& storage,
                          storage::SnapshotId id) override;

 protected:
  /// Whether each worker reads and writes its own parts.
  virtual bool shares_storage() const { return false; }
  /// See `Companion`.
  virtual void await_snapshot(std::uint64_t /*tick*/) {}

 private:
  WireLink* link_;
  Seat seat_;
};

}  // namespace shardless::cluster
