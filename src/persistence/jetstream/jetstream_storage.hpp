#pragma once

#include "persistence/jetstream/fenced_log.hpp"

namespace shardless::persistence {

/// All that the parts of a `JetStreamWorld` share.
struct WorldStreams {
  WorldStreams(nats::Broker& broker, Clock& clock, const std::string& world, std::uint64_t writer,
               const JetStreamWorld::OnOutage& on_outage)
      : name(broker.name()),
        records(broker, clock, "log", world, on_outage),
        blocks(broker, clock, "blocks", world, on_outage),
        log(records, clock, writer) {}

  std::string name;
  RetryingStream records;
  RetryingStream blocks;
  FencedLog log;
};

std::unique_ptr<Storage> make_jetstream_storage(WorldStreams& streams);
/// See `JetStreamWorld::reclaim_space`.
void reclaim_space_in(WorldStreams& streams, std::span<const SnapshotId> snapshots,
                      std::uint64_t journal_up_to);

}  // namespace shardless::persistence
