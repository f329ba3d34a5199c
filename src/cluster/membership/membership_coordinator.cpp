// What a member does while it coordinates: it gathers an epoch's workers, and announces the world's state.

#include "cluster/membership/membership.hpp"

namespace shardless::cluster {

void Membership::on_presence(const Presence& presence) {
  const std::scoped_lock lock{mutex_};
  if (!member_list_) return;
  member_list_->on_presence(presence, clock_->now());
  if (wire_ == nullptr) changed_.notify_all();
}

/// Once the expected workers have been there, the world goes on with those that are left.
bool Membership::awaits_expected_workers(const Term& term) const {
  return options_->expected_workers != 0 && !term.started && !started_ && !stop_requested_ &&
         own_.left_epoch == 0;
}

void Membership::flush_log(std::unique_lock<std::mutex>& lock) {
  const std::vector<std::string> lines = member_list_->take_log_lines();
  if (lines.empty()) return;
  // A log that blocks must not cost this process its lease.
  lock.unlock();
  for (const std::string& line : lines) options_->log(line);
  lock.lock();
}

std::optional<Assignment> Membership::gather_workers(const Term& term) {
  const std::uint64_t epoch = term.epoch;
  const bool knows_others = presences_ != nullptr;
  if (!knows_others) {
    presences_ = broker_->subscribe(subjects_.presence, [this](std::span<const std::byte> bytes) {
      if (const auto presence = unpack<Presence>(bytes)) on_presence(*presence);
    });
  }
  std::unique_lock lock{mutex_};
  if (epoch < own_.heard_epoch) throw Interrupted{};
  if (!member_list_) member_list_.emplace(own_, layers_);
  adopt_epoch(epoch);
  announcement_ = {.epoch = epoch, .coordinator = own_.id, .tick = announcement_.tick, .label = own_.label};
  send_heartbeat();

  const Instant began = clock_->now();
  const auto is_ready = [&] {
    const auto [present, complete] = member_list_->count_available(epoch);
    if (awaits_expected_workers(term)) return present >= options_->expected_workers;
    // A known member that is left out would end the epoch at once, and might be left out of the next too.
    const Duration waited = clock_->now() - began;
    return complete ? knows_others || waited >= 3 * options_->heartbeat_interval()
                    : waited >= options_->lease;
  };
  while (!is_ready()) {
    changed_.wait_for(lock, options_->heartbeat_interval(), is_ready);
    flush_log(lock);
    if (own_.heard_epoch > epoch || disconnected_for_ > options_->current_max_outage()) throw Interrupted{};
    if (own_.leaving && !started_) return std::nullopt;
  }
  Assignment assignment = member_list_->assign(epoch);
  announcement_.workers = static_cast<std::int32_t>(assignment.members.size());
  send_heartbeat();
  return assignment;
}

void Membership::report(std::uint64_t tick, int workers_wanted) {
  const std::scoped_lock lock{mutex_};
  announcement_.tick = tick;
  announcement_.workers_wanted = workers_wanted;
  if (!std::exchange(started_, true)) send_heartbeat();
}

void Membership::announce_pause(bool paused) {
  const std::scoped_lock lock{mutex_};
  if (std::exchange(paused_, paused) != paused) send_heartbeat();
}

void Membership::announce_step_goal(std::uint64_t tick) {
  const std::scoped_lock lock{mutex_};
  if (std::exchange(step_goal_, tick) != tick) send_heartbeat();
}

Directive Membership::directive() {
  std::unique_lock lock{mutex_};
  flush_log(lock);
  if (epoch_end_) throw Interrupted{};
  if (stop_requested_) return Directive::stop;
  if (own_.leaving && member_list_->has_successor()) return Directive::hand_on;
  if (own_.leaving) return expects_replacement_ ? Directive::go_on : Directive::stop;
  // Those that are started together then join together.
  return member_list_->wants_change(clock_->now() - 2 * options_->heartbeat_interval()) ? Directive::hand_on
                                                                                        : Directive::go_on;
}

bool Membership::has_successor() const {
  const std::scoped_lock lock{mutex_};
  return member_list_ && member_list_->has_successor();
}

std::map<MemberId, std::string> Membership::gateways() const {
  const std::scoped_lock lock{mutex_};
  return member_list_ ? member_list_->gateways() : std::map<MemberId, std::string>{};
}

void Membership::step_down(bool announces) {
  presences_.reset();
  const std::scoped_lock lock{mutex_};
  announcement_.over = true;
  if (announces) send_heartbeat();
  member_list_.reset();
  epoch_end_.reset();
}

}  // namespace shardless::cluster
