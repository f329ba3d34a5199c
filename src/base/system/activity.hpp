#pragma once

#include "base/system/clock.hpp"

#include <cstdint>
#include <string>
#include <thread>
#include <vector>

namespace shardless {

/// Marks what this thread does until the end of the scope, so that another thread can name what hangs.
class Activity {
 public:
  enum class Kind : std::uint8_t { tick, system, gateway, storage, recording, services, cluster, inspector };

  struct Label {
    Kind kind;
    /// Only a system has one.
    std::string name{};

    /// Such as "the gateway", or "system 'steer'".
    std::string text() const;
    friend bool operator==(const Label&, const Label&) = default;
  };

  struct Sample {
    Label label;
    Instant began;
    std::thread::id thread;
  };

  /// `name` must outlive it.
  Activity(Kind kind, std::string_view name, Instant began);
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

  /// Those that are under way in all threads, each thread's from the innermost outwards.
  static std::vector<Sample> sample();

 private:
  friend class TimedActivity;

  Kind kind_;
  std::string_view name_;
  Instant began_;
  const Activity* outer_;
};

/// An activity whose time is also added up, for the thread that does it. It is for the few parts of a tick.
class TimedActivity {
 public:
  struct Time {
    Activity::Label label;
    /// Without that of the timed activities within it.
    Duration spent{};
  };

  explicit TimedActivity(Activity::Kind kind, std::string_view name = {});
  TimedActivity(const TimedActivity&) = delete;
  TimedActivity& operator=(const TimedActivity&) = delete;
  ~TimedActivity();

  /// Of those that have ended on this thread since the last call.
  static std::vector<Time> take_times();

 private:
  Activity activity_;
  TimedActivity* outer_;
  Duration within_{};
};

}  // namespace shardless
