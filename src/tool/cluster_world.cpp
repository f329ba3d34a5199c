#include "tool/cluster_world.hpp"

#include "storage/history.hpp"

namespace shardless::tool {

ClusterWorld::ClusterWorld(const std::string& address, const NatsOptions& nats)
    : address_(net::parse_nats_address(address)),
      connection_(address_, nats),
      observer_(connection_.broker(), system_clock(), address_.world) {}

ClusterWorld::Reading ClusterWorld::read() {
  return storage::naming_file(name(), [&] {
    const storage::SharedWorld::Reading seen = connection_.shared().read_term();
    return Reading{seen, cluster::read_term(seen.term)};
  });
}

bool ClusterWorld::replace_term(const Reading& reading, const cluster::Term& term) {
  return connection_.shared().claim(reading.seen, encode(term));
}

}  // namespace shardless::tool
