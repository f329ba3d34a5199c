// What every member does: it sends heartbeats, and notices the end of its epoch.

#include "cluster/membership/membership.hpp"

#include <fmt/format.h>

namespace shardless::cluster {

Membership::EpochGuard::EpochGuard(Membership& membership, std::uint64_t epoch, Wire& wire)
    : membership_(&membership) {
  const std::scoped_lock lock{membership.mutex_};
  membership.wire_ = &wire;
  membership.wire_epoch_ = epoch;
  if (membership.epoch_end_) wire.hang_up();
  membership.check_epoch();
}

Membership::EpochGuard::~EpochGuard() {
  const std::scoped_lock lock{membership_->mutex_};
  membership_->own_.left_epoch = membership_->wire_epoch_;
  membership_->wire_ = nullptr;
  membership_->epoch_end_.reset();
  if (membership_->member_list_) membership_->member_list_->clear_assignment();
}

Membership::Membership(nats::Broker& broker, Clock& clock, const NodeOptions& options, std::size_t layers)
    : broker_(&broker),
      clock_(&clock),
      options_(&options),
      layers_(layers),
      subjects_(options.world),
      changed_(clock),
      own_{.id = options.id,
           .label = options.label,
           .fingerprint = options.fingerprint.hash(),
           .layer = options.layer,
           .autoscaler = options.autoscaler},
      failure_detector_(options.lease, clock.now()),
      started_(options.started),
      expects_replacement_(options.launcher != 0),
      received_at_(clock.now()) {
  const auto listen = [&](const std::string& subject, const auto& handle) {
    subscriptions_.push_back(broker.subscribe(subject, [this, handle](std::span<const std::byte> bytes) {
      const std::scoped_lock lock{mutex_};
      handle(bytes);
    }));
  };
  listen(subjects_.echo(own_.id), [this](auto) { on_echo(); });
  listen(subjects_.stop, [this](auto) { stop_requested_ = true; });
  if (expects_replacement_)
    listen(subjects_.launcher_stopping(options.launcher), [this](auto) { expects_replacement_ = false; });
  listen(subjects_.announcement, [this](std::span<const std::byte> bytes) {
    if (const auto announcement = unpack<Announcement>(bytes)) on_announcement(*announcement);
  });
  listen(subjects_.step_goal, [this](std::span<const std::byte> bytes) {
    const auto heard = unpack<std::pair<std::uint64_t, std::uint64_t>>(bytes);
    if (heard && !member_list_ && heard->first >= own_.heard_epoch) step_goal_ = heard->second;
  });
  thread_ = clock.start([this] { run_heartbeats(); });
}

Membership::~Membership() {
  presences_.reset();
  subscriptions_.clear();
  const std::scoped_lock lock{mutex_};
  stopping_ = true;
  changed_.notify_all();
}

void Membership::run_heartbeats() {
  std::unique_lock lock{mutex_};
  do {
    disconnected_for_ = failure_detector_.is_disconnected(clock_->now())
                            ? disconnected_for_ + options_->heartbeat_interval()
                            : Duration{};
    own_.leaving = options_->leaving();
    broker_->publish(subjects_.echo(own_.id), {});
    send_heartbeat();
    check_epoch();
    changed_.notify_all();
  } while (!changed_.wait_for(lock, options_->heartbeat_interval(), [&] { return stopping_; }));
}

void Membership::on_echo() {
  failure_detector_.echo(clock_->now());
  if (std::exchange(disconnected_for_, {}) > options_->lease) send_heartbeat();
}

void Membership::send_heartbeat() {
  // A process that receives nothing can do no work, so it lets its lease run out.
  if (disconnected_for_ > options_->lease) return;
  broker_->publish(subjects_.presence, pack(own_));
  if (!member_list_ || announcement_.epoch != own_.heard_epoch) return;
  announcement_.started = started_;
  announcement_.paused = paused_;
  announcement_.assignment.reset();
  if (!member_list_->all_have_assignment()) announcement_.assignment = member_list_->assignment();
  if (paused_.value_or(false))
    broker_->publish(subjects_.step_goal, pack(std::pair{announcement_.epoch, step_goal_}));
  broker_->publish(subjects_.announcement, pack(announcement_));
}

void Membership::check_epoch() {
  std::optional<EpochEnd> found =
      member_list_ ? member_list_->check_leases(failure_detector_, clock_->now()) : std::nullopt;
  if (wire_ != nullptr && !found) {
    if (own_.heard_epoch > wire_epoch_) {
      found = {member_list_ ? "another process has taken over as the coordinator" : ""};
    } else if (disconnected_for_ > options_->current_max_outage() ||
               (!member_list_ && received_ && received_->over)) {
      found.emplace();
    } else if (!member_list_ && received_ && has_expired()) {
      found = {fmt::format("lost the coordinator {}, whose lease ran out", received_->label),
               received_->coordinator};
    }
  }
  if (found) end_epoch(std::move(*found));
}

void Membership::abandon_epoch() {
  const std::scoped_lock lock{mutex_};
  if (wire_ != nullptr) end_epoch({});
}

void Membership::announce_exit() {
  const std::scoped_lock lock{mutex_};
  own_.leaving = true;
  own_.left_epoch = UINT64_MAX;
  // No later message makes up for one that is lost.
  constexpr int copies = 3;
  for (int copy = 0; copy < copies; ++copy) send_heartbeat();
}

void Membership::end_epoch(EpochEnd epoch_end) {
  if (epoch_end_) return;
  epoch_end_ = std::move(epoch_end);
  if (wire_ != nullptr) wire_->hang_up();
  changed_.notify_all();
}

std::optional<EpochEnd> Membership::epoch_end() const {
  const std::scoped_lock lock{mutex_};
  return epoch_end_;
}

std::optional<EpochEnd> Membership::await_epoch_end(Duration limit) {
  std::unique_lock lock{mutex_};
  changed_.wait_for(lock, limit, [&] { return epoch_end_.has_value(); });
  return epoch_end_;
}

bool Membership::has_lost_nats() const {
  const std::scoped_lock lock{mutex_};
  return disconnected_for_ > options_->current_max_outage();
}

bool Membership::started() const {
  const std::scoped_lock lock{mutex_};
  return started_;
}

std::optional<bool> Membership::paused() const {
  const std::scoped_lock lock{mutex_};
  return paused_;
}

std::uint64_t Membership::step_goal() const {
  const std::scoped_lock lock{mutex_};
  return paused_.value_or(false) ? step_goal_ : 0;
}

}  // namespace shardless::cluster
