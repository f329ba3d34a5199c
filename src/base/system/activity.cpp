#include "base/system/activity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

namespace shardless {
namespace {

struct ThreadActivities;

struct ThreadList {
  std::mutex mutex;
  std::atomic<bool> is_sampling = false;
  std::vector<const ThreadActivities*> threads;
};

/// Each thread shares in it, since a pool's threads can outlive the program's statics.
std::shared_ptr<ThreadList> thread_list() {
  static const auto list = std::make_shared<ThreadList>();
  return list;
}

struct ThreadActivities {
  ThreadActivities() {
    const std::scoped_lock lock{list->mutex};
    list->threads.push_back(this);
  }
  ThreadActivities(const ThreadActivities&) = delete;
  ThreadActivities& operator=(const ThreadActivities&) = delete;
  ~ThreadActivities() {
    const std::scoped_lock lock{list->mutex};
    std::erase(list->threads, this);
  }

  std::shared_ptr<ThreadList> list = thread_list();
  std::thread::id id = std::this_thread::get_id();
  std::atomic<const Activity*> innermost = nullptr;
  TimedActivity* innermost_timed = nullptr;
  std::vector<TimedActivity::Time> times;
};

ThreadActivities& own_activities() {
  thread_local ThreadActivities own;
  return own;
}

}  // namespace

std::string Activity::Label::text() const {
  constexpr std::array texts{"a tick",        "system",   "the gateway",          "saving the world",
                             "the recording", "services", "the cluster's upkeep", "the inspector's answers"};
  const std::string_view what = texts.at(static_cast<std::size_t>(kind));
  return kind == Kind::system ? fmt::format("{} '{}'", what, name) : std::string{what};
}

Activity::Activity(Kind kind, std::string_view name, Instant began)
    : kind_(kind), name_(name), began_(began), outer_(own_activities().innermost.load()) {
  own_activities().innermost.store(this, std::memory_order_release);
}

Activity::~Activity() {
  ThreadActivities& own = own_activities();
  own.innermost = outer_;
  // A sample that has begun may have found this one. Each system in each cell comes here, so the lock is
  // taken only then.
  if (own.list->is_sampling) const std::scoped_lock lock{own.list->mutex};
}

std::vector<Activity::Sample> Activity::sample() {
  const std::shared_ptr<ThreadList> list = thread_list();
  std::vector<Sample> samples;
  const std::scoped_lock lock{list->mutex};
  list->is_sampling = true;
  for (const ThreadActivities* thread : list->threads) {
    for (const Activity* activity = thread->innermost; activity != nullptr; activity = activity->outer_)
      samples.push_back({{activity->kind_, std::string{activity->name_}}, activity->began_, thread->id});
  }
  list->is_sampling = false;
  return samples;
}

TimedActivity::TimedActivity(Activity::Kind kind, std::string_view name)
    : activity_(kind, name, system_clock().now()),
      outer_(std::exchange(own_activities().innermost_timed, this)) {}

TimedActivity::~TimedActivity() {
  const Duration took = system_clock().now() - activity_.began_;
  ThreadActivities& own = own_activities();
  own.innermost_timed = outer_;
  if (outer_ != nullptr) outer_->within_ += took;
  auto time = std::ranges::find_if(own.times, [&](const Time& known) {
    return known.label.kind == activity_.kind_ && known.label.name == activity_.name_;
  });
  if (time == own.times.end())
    time = own.times.insert(time, Time{.label = {activity_.kind_, std::string{activity_.name_}}});
  time->spent += took - within_;
}

std::vector<TimedActivity::Time> TimedActivity::take_times() {
  return std::exchange(own_activities().times, {});
}

}  // namespace shardless
