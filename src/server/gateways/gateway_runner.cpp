#include "server/gateways/gateway_runner.hpp"

#include "base/system/activity.hpp"
#include "inspector/api/gateway_responses.hpp"

namespace shardless::server {

GatewayRunner::GatewayRunner(const Game& game, const ListenOptions& options, HttpEndpoint& http_endpoint,
                             int threads, gateway::Logger log)
    : replication_schema_(game),
      listeners_(options, http_endpoint, threads, std::move(log)),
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
  front_->set_gateway_ready(false);
}

void GatewayRunner::poll() {
  const TimedActivity activity{Activity::Kind::gateway};
  const Instant now = system_clock().now();
  gateway_->receive(now, protocol::unix_now());
  if (in_seconds(now - sent_at_) > std::min(2 / replication_schema_.plan.world.tick_hz, 0.1)) send();
  answer_questions();
}

void GatewayRunner::tick(LiveWorld& live, gateway::LocalGatewayLink& link) {
  const TimedActivity activity{Activity::Kind::gateway};
  if (gateway_->needs_restart()) {
    link.remove(gateway_->id());
    renew("it has run out of frame numbers");
    link.add(*gateway_);
  }
  gateway_->receive(system_clock().now(), protocol::unix_now());
  live.step();
  send();
}

void GatewayRunner::send() {
  const TimedActivity activity{Activity::Kind::gateway};
  sent_at_ = system_clock().now();
  gateway_->send(sent_at_);
  answer_questions();
}

void GatewayRunner::answer_questions() {
  front_->set_gateway_ready(gateway_->has_had_a_tick());
  const Instant now = system_clock().now();
  request_queue().add_budget(
      from_seconds(in_seconds(now - std::exchange(granted_at_, now)) * inspector::request_time_share));
  request_queue().poll([this](inspector::PendingRequest& pending) {
    pending.reply_with([&] {
      return inspector::ApiResponse{.body =
                                        inspector::gateway_response(*gateway_, clients_, pending.request())};
    });
  });
}

}  // namespace shardless::server
