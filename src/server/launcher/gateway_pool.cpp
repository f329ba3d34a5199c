#include "server/launcher/gateway_pool.hpp"

#include <fmt/format.h>

#include <csignal>

#include "server/launcher/worker_pool.hpp"

namespace shardless::server {

GatewayPool::~GatewayPool() {
  for (const Child& child : children_) {
    if (child.process && !child.process->poll()) child.process->signal(SIGTERM);
  }
  for (const Child& child : children_) {
    if (child.process) child.process->wait_for(std::chrono::seconds{2});
  }
}

bool GatewayPool::reap() {
  constexpr std::chrono::seconds early{5};
  constexpr int max_early_deaths = 5;
  bool has_any_left = false;
  for (std::size_t index = 0; index < children_.size(); ++index) {
    Child& child = children_[index];
    const std::optional<int> status = child.process ? child.process->poll() : std::nullopt;
    if (!status) continue;
    const std::string label = label_of_process(std::exchange(child.process, nullptr)->id());
    if (has_left_on_request(*status)) {
      has_any_left = true;
      continue;
    }
    child.early_deaths = system_clock().now() - child.started < early ? child.early_deaths + 1 : 0;
    if (child.early_deaths >= (*status > 0 ? 1 : max_early_deaths))
      throw Error{fmt::format("gateway {} cannot run; if it has given a reason, that is above", index + 1)};
    log_->warn(fmt::format("gateway {} has {} {}, and is started again", label,
                           *status < 0 ? "died of signal" : "exited with", std::abs(*status)));
  }
  return has_any_left;
}

void GatewayPool::start_missing(const std::vector<std::string>& command, LaunchInfo launch) {
  for (Child& child : children_) {
    ++launch.gateway;
    if (child.process) continue;
    child.process = std::make_unique<ChildProcess>(command, ChildOptions{{launch.environment_entry()}});
    child.started = system_clock().now();
  }
}

}  // namespace shardless::server
