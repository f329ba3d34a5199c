#include "inspector/monitoring/watchdog.hpp"

#include "base/system/activity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <map>
#include <optional>
#include <span>

namespace shardless::inspector {
namespace {

using Samples = std::span<const Activity::Sample>;

/// When the thread began the outermost of its activities.
std::optional<Instant> busy_since(Samples samples, std::thread::id thread) {
  std::optional<Instant> since;
  for (const Activity::Sample& sample : samples) {
    if (sample.thread == thread) since = sample.began;
  }
  return since;
}

/// What has lasted for most of the time. One of many quick systems is not to blame.
std::string describe_hang(Samples samples, std::thread::id thread, Instant since) {
  const Instant now = system_clock().now();
  std::optional<Activity::Label> place;
  std::map<std::string, Duration> systems;
  for (const auto& [label, began, its_thread] : samples) {
    if (now - began < (now - since) / 2) continue;
    if (label.kind == Activity::Kind::system) {
      systems[label.text()] = std::max(systems[label.text()], now - began);
    } else if (its_thread == thread && !place) {
      place = label;
    }
  }
  std::string text = fmt::format("this process has been stuck for {:.0f} s", in_seconds(now - since));
  if (place) text += " in " + place->text();
  for (const auto& [system, time] : systems)
    text += fmt::format("; {} has been running for {:.0f} s", system, in_seconds(time));
  if (systems.empty() && place && place->kind == Activity::Kind::tick)
    text += "; no system hangs here, so the tick has too much work, or waits for another worker";
  return text;
}

}  // namespace

Duration stuck_after(double tick_hz) {
  // The upper bound keeps the arithmetic within the clock's range.
  return from_seconds(std::clamp(2 / tick_hz, 5.0, 1e9));
}

Watchdog::Watchdog(double tick_hz, Warn warn)
    : limit_(stuck_after(tick_hz)),
      warn_(std::move(warn)),
      thread_([this](const std::stop_token& stop) { watch(stop); }) {}

void Watchdog::watch(const std::stop_token& stop) const {
  constexpr std::chrono::milliseconds period{250};
  std::mutex mutex;
  std::condition_variable_any stopped;
  std::unique_lock lock{mutex};
  std::optional<Instant> stuck_since;
  Duration warns_after = limit_;
  while (!stopped.wait_for(lock, stop, period, [&] { return stop.stop_requested(); })) {
    const Instant now = system_clock().now();
    const std::vector<Activity::Sample> samples = Activity::sample();
    const std::optional<Instant> since = busy_since(samples, watched_);
    if (stuck_since && since != stuck_since) {
      warn_(fmt::format("this process goes on, after {:.0f} s", in_seconds(now - *stuck_since)));
      stuck_since.reset();
      warns_after = limit_;
    }
    if (!since || now - *since < warns_after) continue;
    warn_(describe_hang(samples, watched_, *since));
    stuck_since = since;
    warns_after = 2 * (now - *since);
  }
}

}  // namespace shardless::inspector
