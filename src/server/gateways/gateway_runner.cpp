#include "server/gateways/gateway_runner.hpp"

#include "base/system/activity.hpp"
#include "inspector/api/gateway_responses.hpp"

#include <fmt/format.h>

namespace shardless::server {

GatewayRunner::GatewayRunner(const Game& game, const ListenOptions& options, HttpEndpoint& http_endpoint,
                             int threads, gateway::Logger log, gateway::Logger warn)
    : replication_schema_(game),
      listeners_(options, http_endpoint, threads, std::move(log)),
      warn_(std::move(warn)),
      front_(&http_endpoint.handler()) {
  renew({});
}

GatewayRunner::~GatewayRunner() { gateway_->shut_down("the server has stopped", system_clock().now()); }

void GatewayRunner::renew(const std::string& reason) {
  if (gateway_) {
    listeners_.listen_config().log("the gateway starts afresh, since " + reason);
    gateway_->shut_down(reason, system_clock().now());
    started_ = protocol::unix_now();
  }
  replication::GatewayId id = 0;
  protocol::fill_randomly(std::as_writable_bytes(std::span{&id, 1}));
  gateway_.emplace(replication_schema_, listeners_.listen_config(), id | 1U, started_);
  gateway_->set_slowdown(overload_.level());
  ticks_slowed_ = ticks_merged_ = 0;
  front_->set_gateway_ready(false);
}

GatewayStatistics GatewayRunner::statistics() const {
  GatewayStatistics statistics = gateway_->statistics();
  statistics.slowdown = overload_.level();
  statistics.ticks_slowed = ticks_slowed_;
  statistics.ticks_merged = ticks_merged_;
  return statistics;
}

bool GatewayRunner::run_round(Feed& feed) {
  const Clock& clock = system_clock();
  const Instant began = clock.now();
  const Activity activity{Activity::Kind::gateway, {}, began};
  // Ticks are applied before both steps. A gateway that has been busy would otherwise take the world for
  // paused, and drop inputs or tell its clients so.
  std::size_t ticks = feed.apply_ticks(*gateway_);
  gateway_->receive(clock.now(), protocol::unix_now());
  feed.upload(*gateway_);
  ticks += feed.apply_ticks(*gateway_);
  if (ticks != 0 ||
      in_seconds(began - sent_at_) > std::min(2 / replication_schema_.plan.world.tick_hz, 0.1)) {
    gateway_->send(clock.now());
    feed.upload(*gateway_);
    sent_at_ = clock.now();
  }
  const Instant ended = clock.now();
  busy_ += ended - began;
  if (ticks != 0) adjust_rates(ended, ticks);
  answer_questions();
  return ticks != 0;
}

void GatewayRunner::adjust_rates(Instant now, std::size_t ticks) {
  const bool was_slowed = overload_.level() != 0;
  ticks_slowed_ += was_slowed ? ticks : 0;
  ticks_merged_ += ticks - 1;
  overload_.note_round(now, std::exchange(busy_, {}), ticks);
  gateway_->set_slowdown(overload_.level());
  if (was_slowed == (overload_.level() != 0)) return;
  if (was_slowed) {
    listeners_.listen_config().log(fmt::format("the gateway sends at full rates again, after {:.0f} s",
                                               in_seconds(now - slowed_since_)));
  } else {
    slowed_since_ = now;
    warn_(fmt::format(
        "the gateway needs {:.0f}% of a tick's time for its {} clients, so it lowers the rates of "
        "their updates, the slowest first; avatars and inputs keep theirs",
        100 * overload_.load(), gateway_->statistics().clients));
  }
}

void GatewayRunner::answer_questions() {
  front_->set_gateway_ready(gateway_->has_had_a_tick());
  const Instant now = system_clock().now();
  request_queue().add_budget(
      from_seconds(in_seconds(now - std::exchange(granted_at_, now)) * inspector::request_time_share));
  request_queue().poll([this](inspector::PendingRequest& pending) {
    pending.reply_with([&] {
      return inspector::ApiResponse{
          .body = inspector::gateway_response(*gateway_, statistics(), clients_, pending.request())};
    });
  });
}

}  // namespace shardless::server
