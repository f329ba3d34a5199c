#pragma once

#include "base/rate_limit.hpp"
#include "cell/plan/plan.hpp"
#include "persistence/services/call_keys.hpp"
#include "persistence/services/call_queue.hpp"
#include "persistence/services/service_gauge.hpp"

#include <shardless/world/input.hpp>

#include <deque>

namespace shardless::persistence {

/// What one call brings into the world, all in one tick.
struct CallResult {
  std::vector<WorldInput> inputs{};
  std::size_t bytes = 0;
};

/// The most that one call may send, and that all services together bring into one tick.
inline constexpr std::size_t max_reply_bytes = std::size_t{64} << 20U;
inline constexpr std::size_t max_reply_messages = 65'536;

/// Makes the calls of one service. Its thread runs `work`, and the world's thread calls all else. It refers
/// to nothing of the world, since a call that hangs outlives that.
class ServiceThread {
 public:
  ServiceThread(std::string name, std::shared_ptr<const Plan> plan, Clock& clock, const CallKeys& keys);

  /// Returns once it is stopped and no call is under way.
  void work();

  void add(std::uint64_t tick, ChannelIndex channel, const MessageRef& call);
  void note_refusal(ChannelIndex channel);
  void release(std::uint64_t durable_tick);
  /// The oldest result, if there is one and it has at most so many inputs and bytes.
  std::optional<CallResult> take_result(std::size_t max_inputs, std::size_t max_bytes);
  std::vector<std::string> take_warnings();
  ServiceGauge gauge();
  /// Waits until each released call has been tried, or waits behind one that has failed.
  void wait();

  /// No further call starts.
  void stop();
  /// Once it is stopped: waits until the call under way has taken so long. If that is still running, it is
  /// left to itself, and the warning about it is returned.
  std::optional<std::string> abandon_call(double call_seconds);
  bool is_in_call();

 private:
  struct Attempt {
    CallResult result{};
    std::optional<std::string> given_up{};
    std::optional<std::string> failure{};
  };
  struct ActiveCall {
    CallQueue::Handle job;
    Instant since;
  };

  const detail::ServiceDefinition& definition_of(ChannelIndex channel) const;
  std::string describe(const MessageBuffer& call) const;
  bool waits_for_earlier_world() const;
  Attempt attempt(const CallQueue::Job& job) const;
  void record_attempt(CallQueue::Handle job, Attempt outcome);
  void warn_of_call(const std::string& text);

  const std::string name_;
  const std::shared_ptr<const Plan> plan_;
  Clock* clock_;
  const CallKeys keys_;
  std::mutex mutex_;
  Condition changed_;
  CallQueue queue_;
  std::optional<ActiveCall> active_call_;
  std::deque<CallResult> results_;
  ServiceGauge counts_;
  std::vector<std::string> warnings_;
  RateLimit call_warnings_{10, std::chrono::minutes{1}};
  RateLimit refusal_warnings_{1, std::chrono::seconds{10}};
  RateLimit delay_warnings_{1, std::chrono::seconds{30}};
  bool stopping_ = false;
  bool is_abandoned_ = false;
};

}  // namespace shardless::persistence
