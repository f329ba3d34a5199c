#include "node/station.hpp"

#include "core/activity.hpp"
#include "inspect/gateway_answers.hpp"

namespace shardless::node {

Station::Station(const Game& game, const ListenOptions& options, Portal& portal, int threads,
                 gateway::Logger log)
    : catalogue_(game), listeners_(options, portal, threads, std::move(log)), front_(&portal.front()) {
  renew({});
}

Station::~Station() { gateway_->shut_down("the server has stopped", system_clock().now()); }

void Station::renew(const std::string& reason) {
  if (gateway_) {
    listeners_.frontage().log("the gateway starts afresh, since " + reason);
    gateway_->shut_down(reason, system_clock().now());
    started_ = connection::unix_now();
  }
  gateway::GatewayId id = 0;
  connection::fill_randomly(std::as_writable_bytes(std::span{&id, 1}));
  gateway_.emplace(catalogue_, listeners_.frontage(), id | 1U, started_);
  front_->set_gateway_ready(false);
}

void Station::tend() {
  const TimedActivity activity{Activity::Kind::gateway};
  const Instant now = system_clock().now();
  gateway_->receive(now, connection::unix_now());
  if (in_seconds(now - sent_at_) > std::min(2 / catalogue_.plan.world.tick_hz, 0.1)) send();
  answer_questions();
}

void Station::send() {
  const TimedActivity activity{Activity::Kind::gateway};
  sent_at_ = system_clock().now();
  gateway_->send(sent_at_);
  answer_questions();
}

void Station::answer_questions() {
  front_->set_gateway_ready(gateway_->has_had_a_tick());
  const Instant now = system_clock().now();
  desk().grant(from_seconds(in_seconds(now - std::exchange(granted_at_, now)) * inspect::share_for_answers));
  desk().attend([this](inspect::Request& request) {
    request.answer([&] {
      return inspect::Answer{.body = inspect::gateway_answer(*gateway_, clients_, request.question())};
    });
  });
}

}  // namespace shardless::node
