#include "storage/shared_world.hpp"

#include "storage/shared_storage.hpp"

namespace shardless::storage {

struct SharedWorld::State : SharedStreams {
  using SharedStreams::SharedStreams;
};

SharedWorld::SharedWorld(net::Broker& broker, Clock& clock, std::string world, std::uint64_t writer,
                         Patience patience)
    : state_(std::make_unique<State>(broker, clock, world, writer, patience)) {}

SharedWorld::~SharedWorld() = default;

void SharedWorld::create() {
  // Whoever finds the log can then count on the blocks.
  state_->blocks.create();
  state_->records.create();
}

SharedWorld::Reading SharedWorld::read_term() { return state_->log.read_term(); }

bool SharedWorld::claim(const Reading& seen, const Bytes& term) { return state_->log.claim(seen, term); }

void SharedWorld::amend(const Bytes& term) {
  state_->log.write([&](SharedLog::Writer& writer) { writer.add_term(term); });
}

void SharedWorld::make_room(std::span<const SnapshotId> snapshots, std::uint64_t journal_up_to) {
  make_room_in(*state_, snapshots, journal_up_to);
}

std::unique_ptr<Storage> SharedWorld::storage() { return make_shared_storage(*state_); }

}  // namespace shardless::storage
