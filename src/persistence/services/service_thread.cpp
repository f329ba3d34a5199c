#include "persistence/services/service_thread.hpp"

#include "world/input_queue.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless::persistence {
namespace {

constexpr std::chrono::seconds slow_call{5};

/// The world is told that the call has ended in the same tick that brings its messages, so a crash keeps or
/// loses both together. Throws `InputError` for what the world would refuse, before any part is queued there.
CallResult result_of(const Plan& plan, const Call& call, std::uint64_t id, std::uint64_t as_sender) {
  using edit::detail::Kind;
  CallResult result;
  if (!call.given_up()) {
    for (const Bytes& bytes : call.inputs()) {
      result.inputs.push_back({0, as_sender, bytes});
      result.bytes += bytes.size();
    }
  }
  if (result.inputs.size() > max_reply_messages || result.bytes > max_reply_bytes) {
    throw InputError(fmt::format("it sent {} messages of {} bytes in all; one call may send {}, of {} bytes",
                                 result.inputs.size(), result.bytes, max_reply_messages, max_reply_bytes));
  }
  result.inputs.push_back(
      {0, as_sender, encode(std::pair{call.given_up() ? Kind::call_given_up : Kind::call_done, id})});
  InputQueue trial{plan, 0};
  for (const WorldInput& input : result.inputs) trial.add(input, 1);
  return result;
}

}  // namespace

ServiceThread::ServiceThread(std::string name, std::shared_ptr<const Plan> plan, Clock& clock,
                             const CallKeys& keys)
    : name_(std::move(name)), plan_(std::move(plan)), clock_(&clock), keys_(keys), changed_(clock) {}

const detail::ServiceDefinition& ServiceThread::definition_of(ChannelIndex channel) const {
  return plan_->services[plan_->channels[channel].service.value()];
}

std::string ServiceThread::describe(const MessageBuffer& call) const {
  const Envelope& envelope = *call[0].envelope;
  const bool has_entity = envelope.sender_kind == Sender::Kind::entity;
  return fmt::format("{} {}{}", plan_->channels[call.channel()].name,
                     to_string(EntityId{keys_.key_of(envelope)}),
                     has_entity ? " from entity " + to_string(EntityId{envelope.sender}) : "");
}

bool ServiceThread::waits_for_earlier_world() const {
  return std::ranges::any_of(plan_->services, [&](const detail::ServiceDefinition& service) {
    return service.name == name_ && *service.left_running != 0;
  });
}

ServiceThread::Attempt ServiceThread::attempt(const CallQueue::Job& job) const {
  const Envelope& envelope = *job.call[0].envelope;
  const Sender sender{envelope.sender_kind,
                      EntityId{envelope.sender_kind == Sender::Kind::entity ? envelope.sender : 0}};
  const bool has_deadline = envelope.role == Envelope::Role::request;
  Call call{keys_.key_of(envelope),
            envelope.sent,
            sender,
            {sender.entity, {envelope.request}, has_deadline ? envelope.sent + envelope.ticks : UINT64_MAX},
            job.failures + 1};
  try {
    definition_of(job.call.channel()).handle(call, job.call[0].value);
    return {result_of(*plan_, call, envelope.request, content_hash(name_)), call.given_up()};
  } catch (const std::exception& error) {
    return {.failure = error.what()};
  } catch (...) {
    return {.failure = "it threw something that is no std::exception"};
  }
}

void ServiceThread::warn_of_call(const std::string& text) {
  if (call_warnings_.admit(clock_->now())) warnings_.push_back(fmt::format("service '{}' {}", name_, text));
}

void ServiceThread::record_attempt(CallQueue::Handle job, Attempt outcome) {
  if (outcome.failure) {
    ++counts_.failures;
    queue_.fail(job, clock_->now());
    warn_of_call(fmt::format("failed on {} in attempt {}, and will try again, with {} open: {}",
                             describe(job->call), job->failures, queue_.size(), *outcome.failure));
    return;
  }
  if (outcome.given_up) {
    ++counts_.given_up;
    warn_of_call(fmt::format("gave up {}: {}", describe(job->call), *outcome.given_up));
  }
  results_.push_back(std::move(outcome.result));
  queue_.finish(job);
}

void ServiceThread::work() {
  std::unique_lock lock{mutex_};
  // The game's function is never called on two threads at once.
  while (!stopping_ && waits_for_earlier_world()) {
    if (delay_warnings_.admit(clock_->now()))
      warnings_.push_back(fmt::format(
          "service '{}' waits for the call that was under way when the world last stopped", name_));
    changed_.wait_for(lock, std::chrono::milliseconds{20}, [&] { return stopping_; });
  }
  while (!stopping_) {
    const std::optional<CallQueue::Handle> job = queue_.next(clock_->now());
    if (!job) {
      const Instant due = queue_.next_due();
      changed_.wait_until(lock, due, [&] { return stopping_ || queue_.next_due() < due; });
      continue;
    }
    active_call_ = {*job, clock_->now()};
    lock.unlock();
    Attempt outcome = attempt(**job);
    lock.lock();
    active_call_.reset();
    if (is_abandoned_) --*definition_of((*job)->call.channel()).left_running;
    record_attempt(*job, std::move(outcome));
    changed_.notify_all();
  }
}

void ServiceThread::add(std::uint64_t tick, ChannelIndex channel, const MessageRef& call) {
  MessageBuffer copy{plan_->channels, channel};
  copy.add_copy(call);
  const std::scoped_lock lock{mutex_};
  queue_.add(tick, std::move(copy));
}

void ServiceThread::note_refusal(ChannelIndex channel) {
  const std::scoped_lock lock{mutex_};
  ++counts_.refused;
  if (!refusal_warnings_.admit(clock_->now())) return;
  warnings_.push_back(fmt::format(
      "service '{}' has fallen behind, so new calls of {} go back to their senders; max_open_calls is {}",
      name_, plan_->channels[channel].name, definition_of(channel).options.max_open_calls));
}

void ServiceThread::release(std::uint64_t durable_tick) {
  const std::scoped_lock lock{mutex_};
  queue_.release(durable_tick);
  if (queue_.size() != 0) changed_.notify_all();
}

std::optional<CallResult> ServiceThread::take_result(std::size_t max_inputs, std::size_t max_bytes) {
  const std::scoped_lock lock{mutex_};
  if (results_.empty() || results_.front().inputs.size() > max_inputs || results_.front().bytes > max_bytes)
    return std::nullopt;
  CallResult result = std::move(results_.front());
  results_.pop_front();
  return result;
}

std::vector<std::string> ServiceThread::take_warnings() {
  const std::scoped_lock lock{mutex_};
  if (active_call_) {
    const Instant now = clock_->now();
    if (now - active_call_->since >= slow_call && delay_warnings_.admit(now)) {
      warnings_.push_back(fmt::format("service '{}' has not returned from {} for {:.0f} s, with {} open",
                                      name_, describe(active_call_->job->call),
                                      in_seconds(now - active_call_->since), queue_.size()));
    }
  }
  return std::exchange(warnings_, {});
}

ServiceGauge ServiceThread::gauge() {
  const std::scoped_lock lock{mutex_};
  ServiceGauge gauge = counts_;
  gauge.name = name_;
  gauge.open = queue_.size();
  gauge.failing = queue_.failing();
  if (active_call_) gauge.call_seconds = in_seconds(clock_->now() - active_call_->since);
  return gauge;
}

void ServiceThread::wait() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return queue_.is_settled(); });
}

void ServiceThread::stop() {
  const std::scoped_lock lock{mutex_};
  stopping_ = true;
  changed_.notify_all();
}

std::optional<std::string> ServiceThread::abandon_call(double call_seconds) {
  // Longer waits would overflow the clock.
  constexpr double for_ever = 1e9;
  std::unique_lock lock{mutex_};
  if (!active_call_) return std::nullopt;
  const Instant deadline =
      call_seconds < for_ever ? active_call_->since + from_seconds(call_seconds) : Instant::max();
  if (changed_.wait_until(lock, deadline, [&] { return !active_call_; })) return std::nullopt;
  is_abandoned_ = true;
  ++*definition_of(active_call_->job->call.channel()).left_running;
  return fmt::format(
      "service '{}' has not returned from {} for {:.1f} s, and the world does not wait for it; the call "
      "stays open",
      name_, describe(active_call_->job->call), in_seconds(clock_->now() - active_call_->since));
}

bool ServiceThread::is_in_call() {
  const std::scoped_lock lock{mutex_};
  return active_call_.has_value();
}

}  // namespace shardless::persistence
