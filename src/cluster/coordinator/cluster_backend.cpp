#include "cluster/coordinator/cluster_backend.hpp"

#include "cluster/orders.hpp"
#include "persistence/snapshot/snapshot.hpp"

#include <fmt/format.h>

namespace shardless::cluster {

World ClusterBackend::start(const Game& game, const RunOptions& options) {
  link_->order(Order::start, encode(StartOrder::of(options)));
  return WorldAccess::start(std::make_shared<const Plan>(game.definition()), options, placement_);
}

World ClusterBackend::restore(const Game& game, persistence::Storage& storage,
                              const persistence::Snapshot& snapshot, const RunOptions& options,
                              const RestoreOptions& restoring) {
  link_->order(Order::restore,
               encode(RestoreOrder{snapshot.id, snapshot.manifest, restoring.allow_changed_assets}));
  std::optional<Capture> capture;
  try {
    capture =
        persistence::read_snapshot(std::make_shared<const Plan>(game.definition()), snapshot.manifest,
                                   [&](std::uint64_t index) { return read_block(storage, snapshot, index); },
                                   restoring, {0, shares_storage() ? link_->workers() : 1});
  } catch (const InputError&) {
    // The replies must not be mistaken for replies to the next order, which may be to restore an older
    // snapshot.
    link_->collect({});
    throw;
  }
  for (const Bytes& reply : link_->collect({})) {
    if (const auto problem = decode<std::string>(reply); !problem.empty()) throw InputError(problem);
  }
  link_->order(Order::start, encode(StartOrder::of(options)));
  return WorldAccess::restore(std::move(*capture), options, placement_);
}

Capture ClusterBackend::capture(const World& world) {
  link_->order(Order::save, {});
  return WorldAccess::capture(world);
}

persistence::Manifest ClusterBackend::write(const Capture& capture, const std::string& build,
                                            persistence::Storage& storage, persistence::SnapshotId id) {
  Wire& wire = link_->wire();
  for (WorkerIndex worker = 1; worker < wire.workers(); ++worker)
    wire.send(worker, snapshot_lane, encode(id));
  std::vector<persistence::Manifest> parts(wire.workers());
  parts.front() = WorldBackend::write(capture, build, storage, id);
  for (WorkerIndex unfinished = wire.workers() - 1; unfinished > 0;) {
    const auto [from, bytes] = wire.receive(snapshot_lane);
    auto message = decode<PartMessage>(bytes);
    if (!message.problem.empty())
      throw Error(
          fmt::format("worker {} could not write its part of the snapshot: {}", from, message.problem));
    if (message.block) {
      storage.put_block(id, message.block->first, message.block->second);
    } else {
      parts.at(from) = std::move(message.manifest);
      --unfinished;
    }
  }
  return persistence::join_parts(parts);
}

}  // namespace shardless::cluster
