#include "cluster/membership/observer.hpp"

namespace shardless::cluster {

Observer::Observer(nats::Broker& broker, const Clock& clock, const std::string& world)
    : broker_(&broker), subjects_(world), last_announcement_(broker, clock, world) {
  presences_ = broker.subscribe(subjects_.presence, [this, &clock](std::span<const std::byte> bytes) {
    constexpr std::size_t max_remembered = std::size_t{8} * max_workers;
    const auto presence = unpack<Presence>(bytes);
    if (!presence) return;
    const std::scoped_lock lock{mutex_};
    // Those that are still there are heard again at their next heartbeat.
    if (members_.size() >= max_remembered) members_.clear();
    members_[presence->label] = {*presence, clock.now()};
  });
}

Observer::View Observer::view() const {
  const auto latest = last_announcement_.latest();
  const std::scoped_lock lock{mutex_};
  return {latest ? std::optional{latest->announcement} : std::nullopt, members_};
}

}  // namespace shardless::cluster
