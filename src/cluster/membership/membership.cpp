#include "cluster/membership/membership.hpp"

#include <fmt/core.h>

namespace shardless::cluster {

Membership::Watch::Watch(Membership& membership, std::uint64_t epoch, Wire& wire) : membership_(&membership) {
  const std::scoped_lock lock{membership.mutex_};
  membership.wire_ = &wire;
  membership.wire_epoch_ = epoch;
  if (membership.epoch_end_) wire.hang_up();
  membership.review();
}

Membership::Watch::~Watch() {
  const std::scoped_lock lock{membership_->mutex_};
  membership_->own_.left_epoch = membership_->wire_epoch_;
  membership_->wire_ = nullptr;
  membership_->epoch_end_.reset();
  if (membership_->member_list_) membership_->member_list_->unseat();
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
      heard_at_(clock.now()) {
  const auto listen = [&](const std::string& subject, const auto& handle) {
    subscriptions_.push_back(broker.subscribe(subject, [this, handle](std::span<const std::byte> bytes) {
      const std::scoped_lock lock{mutex_};
      handle(bytes);
    }));
  };
  listen(subjects_.echo(own_.id), [this](auto) { on_echo(); });
  listen(subjects_.stop, [this](auto) { stop_requested_ = true; });
  if (expects_replacement_)
    listen(subjects_.launcher_ending(options.launcher), [this](auto) { expects_replacement_ = false; });
  listen(subjects_.announcement, [this](std::span<const std::byte> bytes) {
    if (const auto announcement = unpack<Announcement>(bytes)) on_announcement(*announcement);
  });
  listen(subjects_.step_goal, [this](std::span<const std::byte> bytes) {
    const auto heard = unpack<std::pair<std::uint64_t, std::uint64_t>>(bytes);
    if (heard && !member_list_ && heard->first >= own_.heard_epoch) step_goal_ = heard->second;
  });
  thread_ = clock.start([this] { beat(); });
}

Membership::~Membership() {
  presences_.reset();
  subscriptions_.clear();
  const std::scoped_lock lock{mutex_};
  ending_ = true;
  changed_.notify_all();
}

void Membership::beat() {
  std::unique_lock lock{mutex_};
  do {
    deaf_for_ = failure_detector_.is_deaf(clock_->now()) ? deaf_for_ + options_->beat() : Duration{};
    own_.leaving = options_->leaving();
    broker_->publish(subjects_.echo(own_.id), {});
    speak();
    review();
    changed_.notify_all();
  } while (!changed_.wait_for(lock, options_->beat(), [&] { return ending_; }));
}

void Membership::on_echo() {
  failure_detector_.echo(clock_->now());
  if (std::exchange(deaf_for_, {}) > options_->lease) speak();
}

void Membership::speak() {
  // One that hears nothing can do no work, so it lets its lease run out.
  if (deaf_for_ > options_->lease) return;
  broker_->publish(subjects_.presence, pack(own_));
  if (!member_list_ || announcement_.epoch != own_.heard_epoch) return;
  announcement_.started = started_;
  announcement_.paused = paused_;
  announcement_.assignment.reset();
  if (!member_list_->all_know_their_seats()) announcement_.assignment = member_list_->assignment();
  if (paused_.value_or(false))
    broker_->publish(subjects_.step_goal, pack(std::pair{announcement_.epoch, step_goal_}));
  broker_->publish(subjects_.announcement, pack(announcement_));
}

void Membership::review() {
  std::optional<EpochEnd> found =
      member_list_ ? member_list_->review(failure_detector_, clock_->now()) : std::nullopt;
  if (wire_ != nullptr && !found) {
    if (own_.heard_epoch > wire_epoch_) {
      found = {member_list_ ? "another process has taken over as the coordinator" : ""};
    } else if (deaf_for_ > options_->patience_now() || (!member_list_ && heard_ && heard_->over)) {
      found.emplace();
    } else if (!member_list_ && heard_ && has_lapsed()) {
      found = {fmt::format("lost the coordinator {}, whose lease ran out", heard_->label),
               heard_->coordinator};
    }
  }
  if (found) break_off(std::move(*found));
}

void Membership::abandon_epoch() {
  const std::scoped_lock lock{mutex_};
  if (wire_ != nullptr) break_off({});
}

void Membership::say_goodbye() {
  const std::scoped_lock lock{mutex_};
  own_.leaving = true;
  own_.left_epoch = UINT64_MAX;
  // No later message makes up for one that is lost.
  constexpr int copies = 3;
  for (int copy = 0; copy < copies; ++copy) speak();
}

void Membership::break_off(EpochEnd epoch_end) {
  if (epoch_end_) return;
  epoch_end_ = std::move(epoch_end);
  if (wire_ != nullptr) wire_->hang_up();
  changed_.notify_all();
}

void Membership::adopt_epoch(std::uint64_t epoch) {
  own_.heard_epoch = epoch;
  heard_.reset();
  seat_.reset();
  heard_at_ = clock_->now();
}

void Membership::on_announcement(const Announcement& announcement) {
  if (announcement.coordinator == own_.id || announcement.epoch < own_.heard_epoch) return;
  if (announcement.epoch > own_.heard_epoch) adopt_epoch(announcement.epoch);
  if (heard_ && heard_->over) return;
  const bool is_first = !heard_;
  heard_ = announcement;
  if (announcement.paused) paused_ = announcement.paused;
  heard_at_ = clock_->now();
  started_ = started_ || (announcement.started && !announcement.over);
  const auto& assignment = announcement.assignment;
  const bool seats = assignment && own_.seated_epoch < announcement.epoch &&
                     std::ranges::find(assignment->members, own_.id) != assignment->members.end();
  if (seats) {
    seat_ = assignment;
    own_.seated_epoch = announcement.epoch;
  }
  if (!is_first && !seats && !announcement.over) return;
  has_news_ = true;
  speak();
  review();
  changed_.notify_all();
}

void Membership::on_presence(const Presence& presence) {
  const std::scoped_lock lock{mutex_};
  if (!member_list_) return;
  member_list_->hear(presence, clock_->now());
  if (wire_ == nullptr) changed_.notify_all();
}

void Membership::learn(std::uint64_t epoch) {
  const std::scoped_lock lock{mutex_};
  if (epoch <= own_.heard_epoch) return;
  adopt_epoch(epoch);
  speak();
}

std::uint64_t Membership::latest_epoch() const {
  const std::scoped_lock lock{mutex_};
  return own_.heard_epoch;
}

bool Membership::hears_coordinator(std::uint64_t epoch) const {
  const std::scoped_lock lock{mutex_};
  return heard_ && heard_->epoch == epoch && !heard_->over && !has_lapsed();
}

void Membership::await_coordinator(Duration limit) {
  std::unique_lock lock{mutex_};
  changed_.wait_for(lock, limit, [&] { return own_.leaving || (heard_ && (heard_->over || !has_lapsed())); });
}

bool Membership::coordinator_has_lapsed(std::uint64_t epoch) const {
  const std::scoped_lock lock{mutex_};
  return own_.heard_epoch >= epoch && has_lapsed();
}

std::optional<Assignment> Membership::take_seat() {
  const std::scoped_lock lock{mutex_};
  return std::exchange(seat_, std::nullopt);
}

void Membership::await_news() {
  std::unique_lock lock{mutex_};
  const bool had_lapsed = has_lapsed();
  changed_.wait_for(lock, options_->lease,
                    [&] { return has_news_ || own_.leaving || has_lapsed() != had_lapsed; });
  has_news_ = false;
}

bool Membership::await_epoch_after(std::uint64_t epoch, Duration limit) {
  std::unique_lock lock{mutex_};
  return changed_.wait_for(lock, limit, [&] { return heard_ && heard_->epoch > epoch && !has_lapsed(); });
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
  return deaf_for_ > options_->patience_now();
}

bool Membership::started() const {
  const std::scoped_lock lock{mutex_};
  return started_;
}

/// Once the expected workers have been there, the world goes on with those that are left.
bool Membership::is_gathering(const Term& term) const {
  return options_->expected_workers != 0 && !term.started && !started_ && !stop_requested_ &&
         own_.left_epoch == 0;
}

void Membership::log_news(std::unique_lock<std::mutex>& lock) {
  const std::vector<std::string> news = member_list_->take_news();
  if (news.empty()) return;
  // A log that blocks must not cost this process its lease.
  lock.unlock();
  for (const std::string& line : news) options_->log(line);
  lock.lock();
}

std::optional<Assignment> Membership::call_roll(const Term& term) {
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
  speak();

  const Instant began = clock_->now();
  const auto is_ready = [&] {
    const auto [present, complete] = member_list_->roll_call(epoch);
    if (is_gathering(term)) return present >= options_->expected_workers;
    // One that is known and misses its seat would end the epoch at once, and might miss the next seat too.
    const Duration waited = clock_->now() - began;
    return complete ? knows_others || waited >= 3 * options_->beat() : waited >= options_->lease;
  };
  while (!is_ready()) {
    changed_.wait_for(lock, options_->beat(), is_ready);
    log_news(lock);
    if (own_.heard_epoch > epoch || deaf_for_ > options_->patience_now()) throw Interrupted{};
    if (own_.leaving && !started_) return std::nullopt;
  }
  Assignment assignment = member_list_->seat(epoch);
  announcement_.workers = static_cast<std::int32_t>(assignment.members.size());
  speak();
  return assignment;
}

void Membership::report(std::uint64_t tick, int workers_wanted) {
  const std::scoped_lock lock{mutex_};
  announcement_.tick = tick;
  announcement_.workers_wanted = workers_wanted;
  if (!std::exchange(started_, true)) speak();
}

std::optional<bool> Membership::paused() const {
  const std::scoped_lock lock{mutex_};
  return paused_;
}

void Membership::announce_pause(bool paused) {
  const std::scoped_lock lock{mutex_};
  if (std::exchange(paused_, paused) != paused) speak();
}

std::uint64_t Membership::step_goal() const {
  const std::scoped_lock lock{mutex_};
  return paused_.value_or(false) ? step_goal_ : 0;
}

void Membership::announce_step_goal(std::uint64_t tick) {
  const std::scoped_lock lock{mutex_};
  if (std::exchange(step_goal_, tick) != tick) speak();
}

Directive Membership::course() {
  std::unique_lock lock{mutex_};
  log_news(lock);
  if (epoch_end_) throw Interrupted{};
  if (stop_requested_) return Directive::stop;
  if (own_.leaving && member_list_->has_successor()) return Directive::hand_on;
  if (own_.leaving) return expects_replacement_ ? Directive::go_on : Directive::stop;
  // Those that are started together then join together.
  return member_list_->wants_change(clock_->now() - 2 * options_->beat()) ? Directive::hand_on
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
  if (announces) speak();
  member_list_.reset();
  epoch_end_.reset();
}

}  // namespace shardless::cluster
