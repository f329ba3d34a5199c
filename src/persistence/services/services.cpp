#include "persistence/services/services.hpp"

namespace shardless::persistence {
namespace {

/// The threads that were in a call when their world stopped.
class AbandonedCalls {
 public:
  /// It is never destroyed, since that would wait for them at exit.
  static AbandonedCalls& of_this_process() {
    static auto* const left = new AbandonedCalls;
    return *left;
  }

  void add(Services::RunningService running) {
    join_returned();
    const std::scoped_lock lock{mutex_};
    threads_.push_back(std::move(running));
  }

  /// Returns whether that was all of them.
  bool join_returned() {
    const std::scoped_lock lock{mutex_};
    threads_.remove_if(
        [](const Services::RunningService& running) { return !running.service->is_in_call(); });
    return threads_.empty();
  }

 private:
  std::mutex mutex_;
  std::list<Services::RunningService> threads_;
};

}  // namespace

Services::Services(World& world, const CallKeys& keys, Warn warn, double wait_seconds)
    : world_(&world), warn_(std::move(warn)), wait_seconds_(wait_seconds) {
  for (const auto& definition : plan_of(world).services) {
    services_[definition.name].service =
        std::make_shared<ServiceThread>(definition.name, shared_plan_of(world), clock_of(world), keys);
  }
  take_calls(false);
  release(world.tick());
  for (auto& [name, running] : services_)
    running.thread = clock_of(world).start([service = running.service] { service->work(); });
}

Services::~Services() {
  stop();
  for (auto& [name, running] : services_) {
    const std::optional<std::string> left = running.service->abandon_call(wait_seconds_);
    for (const std::string& warning : running.service->take_warnings()) warn_(warning);
    if (!left) continue;
    warn_(*left);
    AbandonedCalls::of_this_process().add(std::move(running));
  }
}

ServiceThread& Services::service_of(ChannelIndex channel) const {
  const Plan& plan = plan_of(*world_);
  return *services_.at(plan.services[plan.channels[channel].service.value()].name).service;
}

bool Services::take_calls(bool only_new) {
  std::vector<std::pair<ChannelIndex, MessageRef>> calls;
  const auto add = [&](ChannelIndex channel, const MessageRef& message) {
    calls.emplace_back(channel, message);
  };
  const OpenCalls& open = open_calls_of(*world_);
  only_new ? open.each_new(add) : open.each(add);
  std::ranges::sort(calls, [&](const auto& left, const auto& right) {
    const auto ticks = opening_tick(*left.second.envelope) <=> opening_tick(*right.second.envelope);
    return ticks != 0 ? ticks < 0 : in_canonical_order(left.second, right.second);
  });
  for (const auto& [channel, message] : calls) service_of(channel).add(world_->tick(), channel, message);
  open.refused().each(
      [&](ChannelIndex channel, const MessageRef&) { service_of(channel).note_refusal(channel); });
  return !calls.empty();
}

bool Services::take_new_calls() { return take_calls(true); }

void Services::release(std::uint64_t durable_tick) {
  for (const auto& [name, running] : services_) running.service->release(durable_tick);
}

void Services::submit_finished() {
  // The journal holds a tick's inputs in one piece, whose size has a limit.
  std::size_t bytes_left = max_reply_bytes;
  for (const auto& [name, running] : services_) {
    while (const auto result =
               running.service->take_result(max_queued_inputs - queued_input_count(*world_), bytes_left)) {
      for (const WorldInput& input : result->inputs) world_->submit(input);
      bytes_left -= result->bytes;
    }
    for (const std::string& warning : running.service->take_warnings()) warn_(warning);
  }
}

void Services::wait() {
  for (const auto& [name, running] : services_) running.service->wait();
}

void Services::finish() {
  Clock& clock = clock_of(*world_);
  const Instant began = clock.now();
  const auto is_working = [](const ServiceGauge& gauge) { return gauge.open != 0 && gauge.failing == 0; };
  while (std::ranges::any_of(gauges(), is_working) && in_seconds(clock.now() - began) < wait_seconds_)
    clock.sleep_for(std::chrono::milliseconds{2});
  for (const ServiceGauge& gauge : gauges()) {
    if (gauge.open == 0) continue;
    warn_(fmt::format(
        "{} calls to the service '{}' are not finished, and end with the world, since it is not kept",
        gauge.open, gauge.name));
  }
}

void Services::stop() {
  for (const auto& [name, running] : services_) running.service->stop();
}

std::vector<ServiceGauge> Services::gauges() const {
  std::vector<ServiceGauge> gauges;
  gauges.reserve(services_.size());
  for (const auto& [name, running] : services_) gauges.push_back(running.service->gauge());
  return gauges;
}

bool await_calls_left_running(Duration longest) {
  Clock& clock = system_clock();
  const Instant deadline = clock.now() + longest;
  while (!AbandonedCalls::of_this_process().join_returned()) {
    if (clock.now() >= deadline) return false;
    clock.sleep_for(std::chrono::milliseconds{10});
  }
  return true;
}

}  // namespace shardless::persistence
