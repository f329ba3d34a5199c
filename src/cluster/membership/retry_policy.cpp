#include "cluster/membership/retry_policy.hpp"

#include <fmt/format.h>

namespace shardless::cluster {

void RetryPolicy::wait(const persistence::Outage& why) {
  const Duration limit = options_->current_max_outage();
  if (why.lasted > limit || membership_->has_lost_nats()) {
    const std::scoped_lock lock{mutex_};
    failure_ = fmt::format("gave up after {:g} s without NATS: {}", in_seconds(limit), why.what());
    membership_->abandon_epoch();
    throw Interrupted{};
  }
  const bool is_long = why.lasted > options_->lease / 2;
  if (!was_long_.exchange(is_long) && is_long)
    options_->log(fmt::format("{}; trying for {:g} s", why.what(), in_seconds(limit)));
  if (membership_->await_epoch_end(options_->heartbeat_interval() / 2)) throw Interrupted{};
}

void RetryPolicy::check() const {
  const std::scoped_lock lock{mutex_};
  if (failure_) throw Error(*failure_);
}

}  // namespace shardless::cluster
