#include "app/gateway_pool.hpp"

#include <fmt/core.h>

#include <csignal>

namespace shardless::app {

GatewayPool::~GatewayPool() {
  for (const Child& child : children_) {
    if (child.process && !child.process->poll()) child.process->signal(SIGTERM);
  }
  for (const Child& child : children_) {
    if (child.process) child.process->wait_for(std::chrono::seconds{2});
  }
}

void GatewayPool::keep_up(const std::vector<std::string>& command, Launch launch) {
  constexpr std::chrono::seconds early{5};
  constexpr int max_early_deaths = 5;
  for (Child& child : children_) {
    ++launch.gateway;
    if (child.process) {
      const int status = child.process->poll().value_or(0);
      if (status == 0) continue;
      child.early_deaths = system_clock().now() - child.started < early ? child.early_deaths + 1 : 0;
      if (child.early_deaths >= (status > 0 ? 1 : max_early_deaths))
        throw Error{
            fmt::format("gateway {} cannot run; if it has given a reason, that is above", launch.gateway)};
      log_->warn(fmt::format("gateway {} has {} {}, and is started again",
                             label_of_process(child.process->id()),
                             status < 0 ? "died of signal" : "exited with", std::abs(status)));
    }
    child.process =
        std::make_unique<net::ChildProcess>(command, net::ChildOptions{{launch.environment_entry()}});
    child.started = system_clock().now();
  }
}

}  // namespace shardless::app
