#pragma once

#include "persistence/pipeline/gateway_link.hpp"
#include "persistence/services/service_gauge.hpp"
#include "persistence/storage/history.hpp"
#include "world/query/capture.hpp"

#include <shardless/storage/live_world.hpp>

namespace shardless::persistence {

/// Where a live world runs, and what it is kept in. As it stands, that is this process and an SQLite file;
/// the coordinator of a cluster overrides it.
class WorldBackend {
 public:
  WorldBackend() = default;
  WorldBackend(const WorldBackend&) = delete;
  WorldBackend& operator=(const WorldBackend&) = delete;
  virtual ~WorldBackend() = default;

  /// Null if the world is not kept.
  virtual std::unique_ptr<Storage> open(const KeepOptions& keep);
  virtual World start(const Game& game, const RunOptions& options);
  virtual World restore(const Game& game, Storage& storage, const Snapshot& snapshot,
                        const RunOptions& options, const RestoreOptions& restoring);
  /// Before every tick, those of the journal too.
  virtual void before_tick(std::uint64_t /*tick*/) {}

  /// The first half of a snapshot, between two ticks.
  virtual Capture capture(const World& world);
  /// The second half, on another thread: puts all its blocks.
  virtual Manifest write(const Capture& capture, const std::string& build, Storage& storage, SnapshotId id);
};

}  // namespace shardless::persistence

namespace shardless {

/// What the parts above `persistence` may do with a live world, beyond its public interface.
struct LiveWorldAccess {
  /// Either may be null. They must last for as long as the world steps.
  static LiveWorld open(const Game& game, const LiveOptions& options, persistence::WorldBackend* backend,
                        persistence::GatewayLink* gateways);
  /// Whether another snapshot would have to wait for the last.
  static bool is_saving(LiveWorld& live);
  /// Submits an input that outlasts a crash or a change of workers before its tick, if the world is kept.
  /// That is the next tick, unless earlier such inputs wait for a later one.
  static WorldInput submit_durably(LiveWorld& live, Bytes input);
  /// How many of the latest of those are not stored yet.
  static std::size_t unstored_inputs(LiveWorld& live);
  static void wait_for_inputs(LiveWorld& live);
  /// Those whose tick has not run, in order. Some may come from before the world was opened.
  static std::span<const WorldInput> pending_inputs(const LiveWorld& live);
  static std::vector<ServiceGauge> service_gauges(const LiveWorld& live);
};

}  // namespace shardless
