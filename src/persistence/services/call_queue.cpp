#include "persistence/services/call_queue.hpp"

#include <set>

namespace shardless::persistence {
namespace {

constexpr Duration first_retry = std::chrono::milliseconds{100};
constexpr Duration slowest_retry = std::chrono::seconds{10};
/// While later calls wait for their first try.
constexpr Duration slowest_retry_when_stuck = std::chrono::seconds{1};
/// They take about three seconds.
constexpr std::uint64_t failures_until_stuck = 6;
/// How far behind the first call a later one is looked for.
constexpr std::size_t calls_considered = 4096;

}  // namespace

/// If calls of its type have been at fault already, many may be, and a wait for each would halt the service.
bool CallQueue::is_stuck(const Job& first) const {
  return first.failures >= (deferred_by_type_.contains(first.call.channel()) ? 1 : failures_until_stuck);
}

Instant CallQueue::first_due() const {
  if (waiting_.empty() || waiting_.front().tick > released_) return Instant::max();
  const Job& first = waiting_.front();
  if (first.failures == 0 || first.overtaken) return Instant::min();
  const bool holds_up_untried = size() > failing_ && is_stuck(first);
  const Duration doubled = first_retry * (1U << std::min<std::uint64_t>(first.failures - 1, 16));
  return first.failed_at + std::min(doubled, holds_up_untried ? slowest_retry_when_stuck : slowest_retry);
}

Instant CallQueue::deferred_due() const {
  return deferred_.empty() ? Instant::max() : deferred_.front().failed_at + slowest_retry;
}

Instant CallQueue::next_due() const { return std::min(first_due(), deferred_due()); }

/// The one that has failed least. Next it matters most that a sender's calls stay in order, and then that
/// another type is more likely to succeed.
std::optional<CallQueue::Handle> CallQueue::choose_later_call() {
  std::set<std::uint64_t> senders{waiting_.front().call[0].envelope->sender};
  std::optional<Handle> best;
  std::tuple<std::uint64_t, bool, bool> best_rank;
  auto job = std::next(waiting_.begin());
  for (std::size_t left = calls_considered; left > 0 && job != waiting_.end() && job->tick <= released_;
       --left, ++job) {
    const std::tuple rank{job->failures, !senders.insert(job->call[0].envelope->sender).second,
                          job->call.channel() == waiting_.front().call.channel()};
    if (best && rank >= best_rank) continue;
    best = job;
    best_rank = rank;
  }
  return best;
}

std::optional<CallQueue::Handle> CallQueue::next(Instant now) {
  if (std::exchange(tries_later_call_, false)) {
    if (const auto later = choose_later_call()) return later;
  }
  const bool first_is_due = first_due() <= now;
  // They take turns, so that calls which are slow to fail leave room for the others.
  last_was_deferred_ = deferred_due() <= now && !(first_is_due && last_was_deferred_);
  if (last_was_deferred_) return deferred_.begin();
  return first_is_due ? std::optional{waiting_.begin()} : std::nullopt;
}

void CallQueue::fail(Handle job, Instant now) {
  if (job->failures++ == 0) ++failing_;
  job->failed_at = now;
  if (job->deferred) {
    deferred_.splice(deferred_.end(), deferred_, job);
  } else if (job->overtaken) {
    job->deferred = true;
    ++deferred_by_type_[job->call.channel()];
    deferred_.splice(deferred_.end(), waiting_, job);
  } else {
    tries_later_call_ = job == waiting_.begin() && is_stuck(*job);
  }
}

void CallQueue::finish(Handle job) {
  if (job->failures != 0) --failing_;
  if (job->deferred) {
    if (--deferred_by_type_.at(job->call.channel()) == 0) deferred_by_type_.erase(job->call.channel());
    deferred_.erase(job);
    return;
  }
  // They get one more try in order, since an outage may just have ended.
  for (auto earlier = waiting_.begin(); earlier != job; ++earlier)
    earlier->overtaken = earlier->failures != 0;
  waiting_.erase(job);
}

bool CallQueue::is_settled() const { return first_due() != Instant::min(); }

}  // namespace shardless::persistence
