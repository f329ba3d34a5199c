#include "cluster/observer.hpp"

namespace shardless::cluster {

Observer::Observer(net::Broker& broker, const Clock& clock, const std::string& world)
    : broker_(&broker), subjects_(world) {
  announcements_ = broker.subscribe(subjects_.announcement, [this](std::span<const std::byte> bytes) {
    auto announcement = unpack<Announcement>(bytes);
    const std::scoped_lock lock{mutex_};
    if (announcement && (!view_.announcement || announcement->epoch >= view_.announcement->epoch))
      view_.announcement = std::move(announcement);
  });
  presences_ = broker.subscribe(subjects_.presence, [this, &clock](std::span<const std::byte> bytes) {
    constexpr std::size_t max_remembered = std::size_t{8} * max_workers;
    const auto presence = unpack<Presence>(bytes);
    if (!presence) return;
    const std::scoped_lock lock{mutex_};
    // Those that are still there are heard again within a beat.
    if (view_.members.size() >= max_remembered) view_.members.clear();
    view_.members[presence->label] = {*presence, clock.now()};
  });
}

Observer::View Observer::view() const {
  const std::scoped_lock lock{mutex_};
  return view_;
}

}  // namespace shardless::cluster
