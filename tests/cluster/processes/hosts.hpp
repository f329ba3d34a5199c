#pragma once

#include "base/process/child_process.hpp"
#include "support/network_namespaces.hpp"
#include "support/process.hpp"

#include <deque>

namespace support {

/// Network namespaces with one cable each to a hub, and none to this machine's network. They have no names,
/// so they go with their last process.
class Hosts {
 public:
  static constexpr const char* hub_address = "10.0.0.1";

  static std::optional<std::string> reason_to_skip() {
    return reason_to_skip_namespaces([] {
      return shardless::find_program("ip") &&
             run({"/usr/bin/env", "unshare", "--net", ip(), "link", "add", "type", "veth"}).exit_code == 0;
    });
  }

  explicit Hosts(std::size_t count) {
    for (std::size_t index = 0; index <= count; ++index) {
      holders_
          .emplace_back(Words{"/usr/bin/env", "unshare", "--net", "sh", "-c", "echo ready; exec sleep 600"})
          .wait_for_output("ready");
    }
    configure(on_hub(), {"link", "set", "lo", "up"});
    for (std::size_t host = 0; host < count; ++host) {
      const std::string address = "10.0.0." + std::to_string(host + 2);
      configure(on_hub(), {"link", "add", cable(host), "type", "veth", "peer", "name", "hub", "netns",
                           std::to_string(holders_[host].id())});
      configure(on_hub(), {"address", "add", hub_address, "peer", address, "dev", cable(host)});
      configure(on(host), {"address", "add", address, "peer", hub_address, "dev", "hub"});
      configure(on(host), {"link", "set", "hub", "up"});
      configure(on(host), {"link", "set", "lo", "up"});
      reconnect(host);
    }
  }

  /// These go before a command.
  Words on(std::size_t host) const {
    return {"/usr/bin/env", "nsenter", "--net", "--target", std::to_string(holders_.at(host).id())};
  }
  Words on_hub() const { return on(holders_.size() - 1); }

  void cut_off(std::size_t host) { configure(on_hub(), {"link", "set", cable(host), "down"}); }
  void reconnect(std::size_t host) { configure(on_hub(), {"link", "set", cable(host), "up"}); }

 private:
  static std::string ip() {
    if (auto path = shardless::find_program("ip")) return *path;
    throw std::runtime_error{"there is no ip; install iproute2"};
  }
  static std::string cable(std::size_t host) { return "host" + std::to_string(host); }

  static void configure(const Words& where, const Words& change) {
    const Finished finished = run(joined(joined(where, {ip()}), change));
    if (finished.exit_code != 0) throw std::runtime_error{"ip has failed: " + finished.errors};
  }

  std::deque<Process> holders_;
};

}  // namespace support
