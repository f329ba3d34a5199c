#include "cluster/membership/last_announcement.hpp"

namespace shardless::cluster {

LastAnnouncement::LastAnnouncement(nats::Broker& broker, const Clock& clock, const std::string& world,
                                   std::function<void()> on_new_epoch) {
  subscription_ = broker.subscribe(
      Subjects{world}.announcement,
      [this, &clock, on_new_epoch = std::move(on_new_epoch)](std::span<const std::byte> bytes) {
        auto announcement = unpack<Announcement>(bytes);
        std::unique_lock lock{mutex_};
        const std::uint64_t known = latest_ ? latest_->announcement.epoch : 0;
        if (!announcement || announcement->epoch < known) return;
        const bool is_new = announcement->epoch > known;
        announcement->assignment.reset();
        latest_ = {std::move(*announcement), clock.now()};
        lock.unlock();
        if (is_new) on_new_epoch();
      });
}

std::optional<LastAnnouncement::Latest> LastAnnouncement::latest() const {
  const std::scoped_lock lock{mutex_};
  return latest_;
}

}  // namespace shardless::cluster
