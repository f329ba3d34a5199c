#include "persistence/jetstream/jetstream_world.hpp"

#include "persistence/jetstream/jetstream_storage.hpp"

namespace shardless::persistence {

struct JetStreamWorld::State : WorldStreams {
  using WorldStreams::WorldStreams;
};

JetStreamWorld::JetStreamWorld(nats::Broker& broker, Clock& clock, std::string world, std::uint64_t writer,
                               OnOutage on_outage)
    : state_(std::make_unique<State>(broker, clock, world, writer, on_outage)) {}

JetStreamWorld::~JetStreamWorld() = default;

void JetStreamWorld::create() {
  // Whoever finds the log can then count on the blocks.
  state_->blocks.create();
  state_->records.create();
}

JetStreamWorld::LatestTerm JetStreamWorld::read_term() { return state_->log.read_term(); }

bool JetStreamWorld::claim(const LatestTerm& seen, const Bytes& term) {
  return state_->log.claim(seen, term);
}

void JetStreamWorld::update_term(const Bytes& term) {
  state_->log.write([&](FencedLog::Writer& writer) { writer.add_term(term); });
}

void JetStreamWorld::reclaim_space(std::span<const SnapshotId> snapshots, std::uint64_t journal_up_to) {
  reclaim_space_in(*state_, snapshots, journal_up_to);
}

std::unique_ptr<Storage> JetStreamWorld::storage() { return make_jetstream_storage(*state_); }

}  // namespace shardless::persistence
