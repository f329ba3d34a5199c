#include "support/nats_servers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "support/polling.hpp"
#include "transport/web/web_client.hpp"

namespace support {
namespace {

using shardless::transport::fetch;
using Sequences = std::map<std::string, std::uint64_t>;

/// Of the last message in the server's own copy of each stream.
Sequences last_sequences(const std::string& monitor) {
  const auto report = nlohmann::json::parse(fetch(monitor + "/jsz?streams=true").body);
  Sequences sequences;
  for (const auto& account : report.value("account_details", nlohmann::json::array())) {
    for (const auto& stream : account.value("stream_detail", nlohmann::json::array()))
      sequences[stream.at("name")] = stream.at("state").at("last_seq");
  }
  return sequences;
}

}  // namespace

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
    config += fmt::format("http: \"{}:{}\"\n", options_.host, server.monitor_port.number());
  }
  server.process = shardless::nats::start_nats_server(server.folder.path(), config, options_.launcher);
}

void NatsServers::send_signal(std::size_t index, int number) {
  if (const auto& process = servers_.at(index).process) process->signal(number);
}

void NatsServers::wait_until_caught_up(std::size_t index) const {
  Sequences goals;
  for (const Server& server : servers_) {
    for (const auto& [stream, last] : last_sequences(monitor_of(server)))
      goals[stream] = std::max(goals[stream], last);
  }
  const std::string monitor = monitor_of(servers_.at(index));
  const auto has_caught_up = [&] {
    Sequences own = last_sequences(monitor);
    return std::ranges::all_of(goals, [&](const auto& goal) { return own[goal.first] >= goal.second; }) &&
           fetch(monitor + "/healthz").status == 200;
  };
  if (!eventually(has_caught_up, {.interval = std::chrono::milliseconds{50}}))
    throw std::runtime_error{"a NATS server has not caught up: " + fetch(monitor + "/healthz").body};
}

std::string NatsServers::monitor_of(const Server& server) const {
  return fmt::format("http://{}:{}", options_.host, server.monitor_port.number());
}

}  // namespace support
