#include "server/launcher/worker_pool.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <ranges>

namespace shardless::server {

bool has_left_on_request(int status) { return status == 0 || status == -SIGTERM || status == -SIGINT; }

WorkerPool::WorkerPool(std::vector<std::string> command, Log& log)
    : command_(std::move(command)), log_(&log) {
  command_.resize(std::max<std::size_t>(command_.size(), 1));
  command_.front() = std::filesystem::read_symlink("/proc/self/exe");
}

void WorkerPool::resize(int count, const LaunchInfo& launch, std::string_view coordinator) {
  auto staying = std::ranges::count(children_, false, &Child::is_leaving);
  for (; staying < count; ++staying) {
    // A build that has replaced this one on the disk would be refused.
    std::error_code ignored;
    if (!std::filesystem::equivalent(command_.front(), "/proc/self/exe", ignored))
      command_.front() = "/proc/self/exe";
    auto process = std::make_unique<ChildProcess>(command_, ChildOptions{{launch.environment_entry()}});
    std::string label = label_of_process(process->id());
    children_.push_back({std::move(process), std::move(label)});
  }
  for (Child& child : std::views::reverse(children_)) {
    if (child.label == coordinator && children_.size() > 1) continue;
    if (staying <= count || std::exchange(child.is_leaving, true)) continue;
    child.dismissed = true;
    child.process->signal(SIGTERM);
    --staying;
  }
}

void WorkerPool::note_departures(const cluster::Observer::View& view) {
  for (Child& child : children_) {
    const auto member = view.members.find(child.label);
    child.is_leaving = child.is_leaving || (member != view.members.end() && member->second.first.leaving);
  }
}

WorkerPool::Exits WorkerPool::reap() {
  constexpr int bad_input = 2;
  Exits exits;
  std::erase_if(children_, [&](Child& child) {
    const std::optional<int> status = child.process->poll();
    if (!status || child.dismissed) return status.has_value();
    ++(has_left_on_request(*status) ? exits.drained : exits.failed);
    exits.refused = exits.refused || *status == bad_input;
    if (!has_left_on_request(*status))
      log_->warn(fmt::format("worker {} has {} {}", child.label,
                             *status < 0 ? "died of signal" : "exited with", std::abs(*status)));
    return true;
  });
  return exits;
}

void WorkerPool::kill_silent(const cluster::Observer::View& view, Duration limit) {
  Instant latest = Instant::min();
  for (const auto& [label, member] : view.members) latest = std::max(latest, member.second);
  for (Child& child : children_) {
    const auto member = view.members.find(child.label);
    if (member == view.members.end() || latest - member->second.second < limit) {
      child.silent_since.reset();
      continue;
    }
    // After an outage of NATS, some are heard again sooner than others.
    if (!child.silent_since) child.silent_since = latest;
    if (latest - *child.silent_since <= limit) continue;
    log_->warn(fmt::format("worker {} has long been silent, so it is killed", child.label));
    child.process->signal(SIGKILL);
    child.silent_since.reset();
  }
}

void WorkerPool::end(Duration limit) {
  const Instant deadline = system_clock().now() + limit;
  for (Child& child : children_)
    child.process->wait_for(std::max(Duration{}, deadline - system_clock().now()));
  children_.clear();
}

}  // namespace shardless::server
