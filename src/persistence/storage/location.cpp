#include "persistence/storage/location.hpp"

#include "persistence/jetstream/connected_world.hpp"
#include "persistence/storage/copying.hpp"
#include "persistence/storage/history.hpp"

namespace shardless::persistence {
namespace {

/// A cluster's term begins with 0 once its run has ended. An empty one says that none has run.
bool has_running_cluster(const JetStreamWorld::LatestTerm& seen) {
  return seen.term && !seen.term->empty() && seen.term->front() != std::byte{0};
}

void claim_for_new_world(ConnectedWorld& target) {
  target.world().create();
  const JetStreamWorld::LatestTerm seen = target.world().read_term();
  if (has_running_cluster(seen)) {
    throw InputError(
        "a cluster is running there; name a new world, or if that cluster is dead, end its run with "
        "`shardless stop --force`");
  }
  // The claim fails if anything is written after the term was read, so this still holds once it stands.
  expect_no_world(target.storage());
  // The term stays, since epochs must go on counting from it.
  if (!target.world().claim(seen, seen.term.value_or(Bytes{})))
    throw InputError("another process is writing there; name a new world");
}

}  // namespace

std::shared_ptr<Storage> open_location(const std::string& location, const NatsOptions& options) {
  if (!nats::is_nats_address(location))
    return naming_file(location, [&] { return open_sqlite(location, OpenMode::read); });
  const auto source = std::make_shared<ConnectedWorld>(nats::parse_nats_address(location), options);
  // A world that is not there must not pass for a damaged one.
  naming_file(source->name(), [&] { source->world().read_term(); });
  return {source, &source->storage()};
}

std::string make_world_at(const std::string& location, const NatsOptions& options,
                          detail::FunctionRef<void(Storage&)> fill) {
  if (!nats::is_nats_address(location)) {
    make_world_file(location, fill);
    return location;
  }
  ConnectedWorld target{nats::parse_nats_address(location), options};
  naming_file(target.name(), [&] { claim_for_new_world(target); });
  try {
    fill(target.storage());
  } catch (const Fenced&) {
    throw Error(target.name() + ": another process began to write there meanwhile");
  }
  return target.name();
}

}  // namespace shardless::persistence
