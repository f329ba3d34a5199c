#pragma once

#include "nats/nats_server.hpp"
#include "support/temporary_folder.hpp"

#include <deque>

namespace support {

struct NatsServersOptions {
  /// More than one form a cluster.
  std::size_t count = 1;
  /// More lines for the config of each.
  std::string config{};
  /// Where they listen.
  std::string host = "127.0.0.1";
  /// Goes before each server's command, as `ip netns exec NAME` would. The first word is a path.
  std::vector<std::string> launcher{};
};

/// Real servers with JetStream, which never outlive this object or the test program. They take clients once
/// they are started, but a cluster then needs a moment to elect its leaders.
class NatsServers {
 public:
  explicit NatsServers(NatsServersOptions options = {});

  /// Of all of them, with `secret` as `USER:PASSWORD` or a token.
  std::string address(const std::string& world = "world", const std::string& secret = {}) const;
  std::string address_of(std::size_t index, const std::string& world = "world") const;

  /// With SIGKILL.
  void kill(std::size_t index = 0);
  /// On the same ports and store. It kills the server first if that runs.
  void restart(std::size_t index = 0);
  /// For servers that are restarted.
  void set_config(std::string config) { options_.config = std::move(config); }
  void send_signal(std::size_t index, int number);
  /// Waits until that server of a cluster is healthy, and has all that the others have now. They must all
  /// run.
  void wait_until_caught_up(std::size_t index) const;

 private:
  struct Server {
    TemporaryFolder folder;
    shardless::nats::ReservedPort client_port;
    shardless::nats::ReservedPort route_port;
    shardless::nats::ReservedPort monitor_port;
    std::unique_ptr<shardless::ChildProcess> process;
  };

  std::string monitor_of(const Server& server) const;

  NatsServersOptions options_;
  std::deque<Server> servers_;
};

}  // namespace support
