#include "storage/services.hpp"

#include "world/capture.hpp"

#include <fmt/core.h>

namespace shardless::storage {
namespace {

constexpr std::chrono::milliseconds first_retry{100};
constexpr std::chrono::milliseconds slowest_retry{10'000};

}  // namespace

Services::Services(World& world)
    : world_(&world),
      plan_(WorldAccess::state(world).shared_plan),
      changed_(*WorldAccess::state(world).seat.clock),
      released_(world.tick()) {
  for (const auto& definition : plan_->services)
    services_.try_emplace(definition.name, Service{definition.name});
  take_calls(false);
  for (auto& entry : services_)
    entry.second.thread = WorldAccess::state(world).seat.clock->start([this, &entry] { work(entry.second); });
}

Services::~Services() {
  {
    const std::scoped_lock lock{mutex_};
    stopping_ = true;
  }
  changed_.notify_all();
  for (auto& [name, service] : services_) service.thread.reset();
}

bool Services::take_calls(bool only_new) {
  std::vector<std::pair<ChannelIndex, Letter>> calls;
  const auto add = [&](ChannelIndex channel, const Letter& letter) { calls.emplace_back(channel, letter); };
  const OpenCalls& open = WorldAccess::state(*world_).calls();
  only_new ? open.each_new(add) : open.each(add);
  const auto opened = [](const Envelope& call) {
    return call.sent + (call.role == Envelope::Role::plain ? call.ticks : 1);
  };
  std::ranges::sort(calls, [&](const auto& left, const auto& right) {
    const auto ticks = opened(*left.second.envelope) <=> opened(*right.second.envelope);
    return ticks != 0 ? ticks < 0 : in_canonical_order(left.second, right.second);
  });
  const std::scoped_lock lock{mutex_};
  for (const auto& [channel, letter] : calls) {
    Service& service = services_.at(plan_->services[plan_->channels[channel].service.value()].name);
    service.jobs.emplace_back(Job{world_->tick(), {plan_->channels, channel}}).call.add_copy(letter);
  }
  return !calls.empty();
}

bool Services::take_new_calls() { return take_calls(true); }

void Services::release(std::uint64_t durable_tick) {
  const std::scoped_lock lock{mutex_};
  released_ = durable_tick;
  const auto has_jobs = [](const auto& entry) { return !entry.second.jobs.empty(); };
  if (std::ranges::any_of(services_, has_jobs)) changed_.notify_all();
}

/// The world is told that the call is done in the same tick that brings its messages, so a crash keeps or
/// loses both together.
std::vector<WorldInput> Services::handle(const Service& service, const Parcel& parcel) const {
  const Envelope& envelope = *parcel[0].envelope;
  const Sender sender{envelope.sender_kind,
                      EntityId{envelope.sender_kind == Sender::Kind::entity ? envelope.sender : 0}};
  const bool has_deadline = envelope.role == Envelope::Role::request;
  Call call{envelope.request,
            envelope.sent,
            sender,
            {sender.entity, {envelope.request}, has_deadline ? envelope.sent + envelope.ticks : UINT64_MAX}};
  plan_->services[plan_->channels[parcel.channel()].service.value()].handle(call, parcel[0].value);

  const std::uint64_t as_sender = content_hash(service.name);
  std::vector<WorldInput> inputs;
  for (const Bytes& bytes : call.inputs()) inputs.push_back({0, as_sender, bytes});
  inputs.push_back({0, as_sender, encode(std::pair{edit::detail::Kind::call_done, envelope.request})});
  // What the world would refuse must fail here, before any part of it is queued there.
  InputQueue trial{*plan_, 0};
  for (const WorldInput& input : inputs) trial.add(input, 1);
  return inputs;
}

void Services::work(Service& service) {
  auto retry_after = first_retry;
  std::unique_lock lock{mutex_};
  while (true) {
    changed_.wait(
        lock, [&] { return stopping_ || (!service.jobs.empty() && service.jobs.front().tick <= released_); });
    if (stopping_) return;
    const Parcel& call = service.jobs.front().call;
    lock.unlock();
    std::vector<WorldInput> inputs;
    std::string problem = "it threw something that is no std::exception";
    try {
      inputs = handle(service, call);
    } catch (const std::exception& error) {
      problem = error.what();
    } catch (...) {  // NOLINT(bugprone-empty-catch): `problem` says so already
    }
    lock.lock();
    service.failing = inputs.empty();
    changed_.notify_all();
    if (!service.failing) {
      finished_.push_back(std::move(inputs));
      service.jobs.pop_front();
      retry_after = first_retry;
      continue;
    }
    problems_.push_back(fmt::format("service '{}' failed on {} {}, and tries again in {} ms: {}",
                                    service.name, plan_->channels[call.channel()].name,
                                    to_string(EntityId{call[0].envelope->request}), retry_after.count(),
                                    problem));
    changed_.wait_for(lock, retry_after, [&] { return stopping_; });
    retry_after = std::min(2 * retry_after, slowest_retry);
  }
}

std::vector<std::string> Services::submit_finished() {
  const std::scoped_lock lock{mutex_};
  const InputQueue& queue = WorldAccess::state(*world_).inputs;
  for (; !finished_.empty() && queue.size() + finished_.front().size() <= max_queued_inputs;
       finished_.pop_front()) {
    for (const WorldInput& input : finished_.front()) world_->submit(input);
  }
  return std::exchange(problems_, {});
}

void Services::wait() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] {
    return std::ranges::all_of(services_, [&](const auto& entry) {
      const Service& service = entry.second;
      return service.failing || service.jobs.empty() || service.jobs.front().tick > released_;
    });
  });
}

}  // namespace shardless::storage
