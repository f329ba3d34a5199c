#include "support/nats_servers.hpp"

#include <fmt/format.h>

namespace support {

NatsServers::NatsServers(NatsServersOptions options)
    : options_(std::move(options)), servers_(options_.count) {
  for (std::size_t index = 0; index < servers_.size(); ++index) restart(index);
}

std::string NatsServers::address(const std::string& world, const std::string& secret) const {
  std::vector<std::string> hosts;
  for (const Server& server : servers_)
    hosts.push_back(fmt::format("{}:{}", options_.host, server.client_port.number()));
  return fmt::format("nats://{}{}{}/{}", secret, secret.empty() ? "" : "@", fmt::join(hosts, ","), world);
}

std::string NatsServers::address_of(std::size_t index, const std::string& world) const {
  return fmt::format("nats://{}:{}/{}", options_.host, servers_.at(index).client_port.number(), world);
}

void NatsServers::kill(std::size_t index) { servers_.at(index).process.reset(); }

void NatsServers::restart(std::size_t index) {
  kill(index);
  Server& server = servers_[index];
  std::string config = fmt::format("server_name: server{}\nlisten: \"{}:{}\"\n{}\n", index, options_.host,
                                   server.client_port.number(), options_.config);
  if (servers_.size() > 1) {
    std::vector<std::string> routes;
    for (const Server& peer : servers_)
      routes.push_back(fmt::format("\"nats://{}:{}\"", options_.host, peer.route_port.number()));
    config += fmt::format("cluster {{ name: test, listen: \"{}:{}\", routes: [{}] }}\n", options_.host,
                          server.route_port.number(), fmt::join(routes, ", "));
  }
  server.process = shardless::net::start_nats_server(server.folder.path(), config, options_.launcher);
}

void NatsServers::send_signal(std::size_t index, int number) {
  if (const auto& process = servers_.at(index).process) process->signal(number);
}

}  // namespace support
