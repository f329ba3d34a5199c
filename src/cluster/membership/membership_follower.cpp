// What a member does while another coordinates: it follows the announcements, and waits for an assignment.

#include "cluster/membership/membership.hpp"

namespace shardless::cluster {

void Membership::adopt_epoch(std::uint64_t epoch) {
  own_.heard_epoch = epoch;
  received_.reset();
  new_assignment_.reset();
  received_at_ = clock_->now();
}

void Membership::on_announcement(const Announcement& announcement) {
  if (announcement.coordinator == own_.id || announcement.epoch < own_.heard_epoch) return;
  if (announcement.epoch > own_.heard_epoch) adopt_epoch(announcement.epoch);
  if (received_ && received_->over) return;
  const bool is_first = !received_;
  received_ = announcement;
  if (announcement.paused) paused_ = announcement.paused;
  received_at_ = clock_->now();
  started_ = started_ || (announcement.started && !announcement.over);
  const auto& assignment = announcement.assignment;
  const bool is_assigned = assignment && own_.assigned_epoch < announcement.epoch &&
                           std::ranges::find(assignment->members, own_.id) != assignment->members.end();
  if (is_assigned) {
    new_assignment_ = assignment;
    own_.assigned_epoch = announcement.epoch;
  }
  if (!is_first && !is_assigned && !announcement.over) return;
  has_update_ = true;
  send_heartbeat();
  check_epoch();
  changed_.notify_all();
}

void Membership::note_epoch(std::uint64_t epoch) {
  const std::scoped_lock lock{mutex_};
  if (epoch <= own_.heard_epoch) return;
  adopt_epoch(epoch);
  send_heartbeat();
}

std::uint64_t Membership::latest_epoch() const {
  const std::scoped_lock lock{mutex_};
  return own_.heard_epoch;
}

bool Membership::hears_coordinator(std::uint64_t epoch) const {
  const std::scoped_lock lock{mutex_};
  return received_ && received_->epoch == epoch && !received_->over && !has_expired();
}

void Membership::await_coordinator(Duration limit) {
  std::unique_lock lock{mutex_};
  changed_.wait_for(lock, limit,
                    [&] { return own_.leaving || (received_ && (received_->over || !has_expired())); });
}

bool Membership::coordinator_has_expired(std::uint64_t epoch) const {
  const std::scoped_lock lock{mutex_};
  return own_.heard_epoch >= epoch && has_expired();
}

std::optional<Assignment> Membership::take_assignment() {
  const std::scoped_lock lock{mutex_};
  return std::exchange(new_assignment_, std::nullopt);
}

void Membership::await_update() {
  std::unique_lock lock{mutex_};
  const bool had_expired = has_expired();
  changed_.wait_for(lock, options_->lease,
                    [&] { return has_update_ || own_.leaving || has_expired() != had_expired; });
  has_update_ = false;
}

bool Membership::await_epoch_after(std::uint64_t epoch, Duration limit) {
  std::unique_lock lock{mutex_};
  return changed_.wait_for(lock, limit,
                           [&] { return received_ && received_->epoch > epoch && !has_expired(); });
}

}  // namespace shardless::cluster
