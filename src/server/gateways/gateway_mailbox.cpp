#include "server/gateways/gateway_mailbox.hpp"

namespace shardless::server {

replication::GatewayId GatewayMailbox::gateway() const {
  const std::scoped_lock lock{mutex_};
  return gateway_;
}

GatewayMailbox::Uploads GatewayMailbox::take_uploads() {
  const std::scoped_lock lock{mutex_};
  if (gateway_ == 0) return {};
  return {gateway_, std::exchange(uploads_, {})};
}

void GatewayMailbox::add_tick(replication::GatewayId gateway, Tick tick) {
  {
    const std::scoped_lock lock{mutex_};
    if (gateway != gateway_) return;
    if (ticks_.size() >= max_ticks_ &&
        in_seconds(tick.began - ticks_.front().began) > replication::max_gateway_lag_seconds) {
      gateway_ = 0;
      ticks_.clear();
    } else {
      ticks_.push_back(std::move(tick));
    }
  }
  changed_.notify_one();
}

void GatewayMailbox::wake() {
  const std::scoped_lock lock{mutex_};
  is_woken_ = true;
  changed_.notify_one();
}

void GatewayMailbox::open(replication::GatewayId gateway, replication::Upload first) {
  const std::scoped_lock lock{mutex_};
  gateway_ = gateway;
  ticks_.clear();
  uploads_.clear();
  uploads_.push_back(std::move(first));
}

bool GatewayMailbox::has_room_for_upload() const {
  const std::scoped_lock lock{mutex_};
  return uploads_.size() < max_uploads;
}

void GatewayMailbox::add_upload(replication::Upload upload) {
  const std::scoped_lock lock{mutex_};
  uploads_.push_back(std::move(upload));
}

std::deque<GatewayMailbox::Tick> GatewayMailbox::take_ticks() {
  std::deque<Tick> taken;
  const std::scoped_lock lock{mutex_};
  taken.swap(ticks_);
  return taken;
}

void GatewayMailbox::wait_until(Instant deadline) {
  std::unique_lock lock{mutex_};
  changed_.wait_until(lock, deadline, [&] { return is_woken_ || !ticks_.empty(); });
  is_woken_ = false;
}

}  // namespace shardless::server
