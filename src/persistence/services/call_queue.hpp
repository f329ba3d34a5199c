#pragma once

#include "base/system/clock.hpp"
#include "cell/messages/message_buffer.hpp"

#include <list>
#include <map>

namespace shardless::persistence {

/// The open calls of one service, and which of them to make next.
///
/// Calls are made in order, and one that fails is retried with a growing delay. An outage looks the same as a
/// call that can never succeed, so once the first call has failed a few times, each further failure lets one
/// later call try. Only if that succeeds is the first deferred: it is then retried apart, and holds none up.
class CallQueue {
 public:
  struct Job {
    /// The tick that must be durable.
    std::uint64_t tick;
    MessageBuffer call;
    std::uint64_t failures = 0;
    Instant failed_at{};
    /// A later call has succeeded since it last failed.
    bool overtaken = false;
    bool deferred = false;
  };
  /// It stays valid until it is finished.
  using Handle = std::list<Job>::iterator;

  void add(std::uint64_t tick, MessageBuffer call) { waiting_.push_back({tick, std::move(call)}); }
  /// Calls of later ticks wait.
  void release(std::uint64_t tick) { released_ = tick; }

  /// The call to make now, if any. Report how it went before asking again.
  std::optional<Handle> next(Instant now);
  /// When `next` has one, if nothing is added or released. `Instant::max()` is never.
  Instant next_due() const;
  void fail(Handle job, Instant now);
  void finish(Handle job);

  std::size_t size() const { return waiting_.size() + deferred_.size(); }
  std::size_t failing() const { return failing_; }
  /// Whether each released call has been tried, or waits behind one that has failed.
  bool is_settled() const;

 private:
  bool is_stuck(const Job& first) const;
  Instant first_due() const;
  Instant deferred_due() const;
  std::optional<Handle> choose_later_call();

  std::list<Job> waiting_;
  /// By when they are due.
  std::list<Job> deferred_;
  std::map<ChannelIndex, std::size_t> deferred_by_type_;
  std::uint64_t released_ = 0;
  std::size_t failing_ = 0;
  bool tries_later_call_ = false;
  bool last_was_deferred_ = false;
};

}  // namespace shardless::persistence
