#include "server/gateways/gateway_thread.hpp"

#include "ecs/thread_priority.hpp"

#include <fmt/format.h>

namespace shardless::server {

GatewayThread::GatewayThread(const Game& game, const Opener& open, inspector::Watchdog::Warn warn)
    : schema_(game), thread_([&] { work(open, std::move(warn)); }) {
  std::unique_lock lock{mutex_};
  answered_.wait(lock, [&] { return is_open_ || failure_; });
  if (failure_) std::rethrow_exception(failure_);
}

GatewayThread::~GatewayThread() {
  is_stopping_ = true;
  mailbox_.wake();
}

GatewayStatistics GatewayThread::statistics() {
  wants_statistics_ = true;
  mailbox_.wake();
  std::unique_lock lock{mutex_};
  answered_.wait(lock, [&] { return !wants_statistics_ || failure_; });
  if (failure_) std::rethrow_exception(failure_);
  return statistics_;
}

void GatewayThread::raise_failure() const {
  const std::scoped_lock lock{mutex_};
  if (failure_) std::rethrow_exception(failure_);
}

std::vector<persistence::GatewayRecord> GatewayThread::take_inputs(const World& world,
                                                                   std::uint64_t durable_tick) {
  tick_began_at_ = system_clock().now();
  auto [gateway, uploads] = mailbox_.take_uploads();
  if (gateway != served_) endpoint_->sequencer.remove(std::exchange(served_, gateway));
  for (replication::Upload& upload : uploads) endpoint_->sequencer.receive(gateway, std::move(upload));
  auto records = endpoint_->sequencer.take_inputs(world, durable_tick);
  endpoint_->issue_orders();
  return records;
}

void GatewayThread::publish(const World& world, const persistence::TickRecord& record) {
  for (auto& [gateway, delta] : endpoint_->make_deltas(world, record))
    mailbox_.add_tick(gateway, {std::move(delta), tick_began_at_});
}

void GatewayThread::work(const Opener& open, inspector::Watchdog::Warn warn) {
  try {
    const inspector::Watchdog watchdog{schema_.plan.world.tick_hz, std::move(warn)};
    lower_thread_priority();
    const std::unique_ptr<GatewayRunner> runner = open();
    mailbox_.open(runner->gateway().id(), runner->gateway().begin_epoch());
    {
      const std::scoped_lock lock{mutex_};
      is_open_ = true;
      answered_.notify_all();
    }
    serve(*runner);
  } catch (...) {
    const std::scoped_lock lock{mutex_};
    failure_ = std::current_exception();
    answered_.notify_all();
  }
}

void GatewayThread::serve(GatewayRunner& runner) {
  while (true) {
    // Read first, so that the round has all ticks from before the wish.
    const bool is_last = is_stopping_;
    const bool is_asked = wants_statistics_;
    renew_if_needed(runner);
    runner.run_round(*this);
    if (is_last) return;
    if (is_asked) {
      const std::scoped_lock lock{mutex_};
      statistics_ = runner.statistics();
      wants_statistics_ = false;
      answered_.notify_all();
    }
    mailbox_.wait_until(next_round_at());
  }
}

void GatewayThread::renew_if_needed(GatewayRunner& runner) {
  const bool is_given_up = mailbox_.gateway() == 0;
  if (!is_given_up && !runner.gateway().needs_restart()) return;
  runner.renew(is_given_up ? fmt::format("it has fallen more than {:g} s behind the world",
                                         replication::max_gateway_lag_seconds)
                           : "it has run out of frame numbers");
  mailbox_.open(runner.gateway().id(), runner.gateway().begin_epoch());
}

/// One round comes just before the next tick, so that the tick gets the latest inputs without waiting for
/// them.
Instant GatewayThread::next_round_at() const {
  constexpr std::chrono::microseconds time_to_receive{300};
  const Instant now = system_clock().now();
  const double until_last_call =
      (1 / schema_.plan.world.tick_hz) - in_seconds(now + time_to_receive - applied_at_);
  const double longest = in_seconds(GatewayRunner::longest_sleep);
  return now + from_seconds(until_last_call > 0 ? std::min(until_last_call, longest) : longest);
}

std::size_t GatewayThread::apply_ticks(gateway::Gateway& gateway) {
  std::deque<GatewayMailbox::Tick> ticks = mailbox_.take_ticks();
  // As of their start, so that clients are told the world's pace and not the gateway's.
  for (auto& [delta, began] : ticks) gateway.apply({&delta, 1}, applied_at_ = began);
  return ticks.size();
}

void GatewayThread::upload(gateway::Gateway& gateway) {
  if (!mailbox_.has_room_for_upload()) return;
  if (replication::Upload upload = gateway.take_upload(); !upload.empty())
    mailbox_.add_upload(std::move(upload));
}

}  // namespace shardless::server
