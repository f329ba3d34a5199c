#include "tool/cluster_world.hpp"

#include "persistence/storage/history.hpp"

namespace shardless::tool {

ClusterWorld::ClusterWorld(const std::string& address, const NatsOptions& nats)
    : address_(nats::parse_nats_address(address)),
      connection_(address_, nats),
      observer_(connection_.broker(), system_clock(), address_.world) {}

ClusterWorld::Reading ClusterWorld::read() {
  return persistence::naming_file(name(), [&] {
    const persistence::JetStreamWorld::LatestTerm seen = connection_.world().read_term();
    return Reading{seen, cluster::read_term(seen.term)};
  });
}

bool ClusterWorld::replace_term(const Reading& reading, const cluster::Term& term) {
  return connection_.world().claim(reading.seen, encode(term));
}

}  // namespace shardless::tool
