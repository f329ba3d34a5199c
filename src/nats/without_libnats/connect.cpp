#include "nats/nats.hpp"

namespace shardless::nats {

std::unique_ptr<Broker> connect_nats(const NatsAddress& address, const NatsOptions& /*options*/,
                                     const ConnectionLog& /*log*/) {
  throw InputError("cannot connect to " + address.text() +
                   ": this build has no NATS; install libnats-dev, and build with SHARDLESS_WITH_NATS on");
}

}  // namespace shardless::nats
