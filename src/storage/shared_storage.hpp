#pragma once

#include "storage/shared_log.hpp"

namespace shardless::storage {

/// All that the parts of a `SharedWorld` share.
struct SharedStreams {
  SharedStreams(net::Broker& broker, Clock& clock, const std::string& world, std::uint64_t writer,
                const SharedWorld::Patience& patience)
      : name(broker.name()),
        records(broker, clock, "log", world, patience),
        blocks(broker, clock, "blocks", world, patience),
        log(records, clock, writer) {}

  std::string name;
  PatientStream records;
  PatientStream blocks;
  SharedLog log;
};

std::unique_ptr<Storage> make_shared_storage(SharedStreams& streams);
/// See `SharedWorld::make_room`.
void make_room_in(SharedStreams& streams, std::span<const SnapshotId> snapshots, std::uint64_t journal_up_to);

}  // namespace shardless::storage
