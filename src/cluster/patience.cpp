#include "cluster/patience.hpp"

#include <fmt/core.h>

namespace shardless::cluster {

void Patience::wait(const net::Unavailable& why) {
  // Longer than any one request, so a failure after such a gap is a new outage.
  constexpr std::chrono::seconds gap{10};
  const Instant now = clock_->now();
  {
    const std::scoped_lock lock{mutex_};
    if (!last_failure_ || now - *last_failure_ > gap) failing_since_ = now;
    last_failure_ = now;
    if (now - failing_since_ > options_->patience_now() || membership_->has_lost_nats()) has_run_out_ = true;
  }
  if (has_run_out_)
    throw Error(fmt::format("gave up after {:g} s without NATS: {}", in_seconds(options_->patience_now()),
                            why.what()));
  if (membership_->await_rupture(options_->beat() / 2)) throw Interrupted{};
}

}  // namespace shardless::cluster
