#include "support/simulated/nats.hpp"

#include "support/simulated/server.hpp"

#include <fmt/format.h>

namespace shardless::simulation {
namespace {

class SimulatedSubscription final : public nats::Broker::Subscription {
 public:
  SimulatedSubscription(SimulatedServer& server, SimulatedServer::Listener listener)
      : listener_(std::make_shared<SimulatedServer::Listener>(std::move(listener))) {
    server.listen(listener_);
  }

 private:
  std::shared_ptr<SimulatedServer::Listener> listener_;
};

/// Requests capture by value, since they may run after the call has thrown.
class SimulatedBroker final : public nats::Broker {
 public:
  SimulatedBroker(std::shared_ptr<SimulatedServer> server, SimulatedProcess& process)
      : server_(std::move(server)), line_(&server_->connection_of(process)) {
    line_->process = &process;
  }
  explicit SimulatedBroker(std::shared_ptr<SimulatedServer> server) : server_(std::move(server)) {}

  const std::string& name() const override { return name_; }
  std::size_t max_payload() const override { return server_->max_payload(); }

  void publish(const std::string& subject, std::span<const std::byte> message) override {
    server_->publish(connection(), subject, message);
  }
  std::unique_ptr<Subscription> subscribe(const std::string& subject, Handler handler) override {
    return std::make_unique<SimulatedSubscription>(
        *server_, SimulatedServer::Listener{&connection(), subject, std::move(handler)});
  }

  bool has_stream(const std::string& stream) override {
    return ask<bool>([=](SimulatedStreams& streams) { return streams.has(stream); });
  }
  void create_stream(const std::string& stream, const std::string& prefix) override {
    tell([=](SimulatedStreams& streams) { streams.create(stream, prefix); });
  }
  std::optional<std::uint64_t> append(const std::string& subject, std::span<const std::byte> message,
                                      std::uint64_t after) override {
    if (message.size() > max_payload())
      throw Error(
          fmt::format("a message of {} bytes exceeds the max_payload of {}", message.size(), max_payload()));
    const auto bytes = std::make_shared<const Bytes>(message.begin(), message.end());
    return ask<std::optional<std::uint64_t>>(
        [=, server = server_.get()](SimulatedStreams&) { return server->append(subject, bytes, after); });
  }
  std::uint64_t last_sequence(const std::string& stream) override {
    return ask<std::uint64_t>([=](SimulatedStreams& streams) { return streams.last_sequence(stream); });
  }
  std::optional<Stored> next(const std::string& stream, const std::string& subject,
                             std::uint64_t from) override {
    return ask<std::optional<Stored>>(
        [=](SimulatedStreams& streams) { return streams.next(stream, subject, from); });
  }
  std::optional<Stored> last(const std::string& stream, const std::string& subject) override {
    return ask<std::optional<Stored>>(
        [=](SimulatedStreams& streams) { return streams.last(stream, subject); });
  }
  std::vector<Stored> range(const std::string& stream, const std::string& subject, std::uint64_t from,
                            std::uint64_t before) override {
    if (before - from > longest_range) throw UsageError("a range is too long");
    return ask<std::vector<Stored>>(
        [=](SimulatedStreams& streams) { return streams.range(stream, subject, from, before); });
  }
  void erase_between(const std::string& stream, const std::string& subject, std::uint64_t from,
                     std::uint64_t before) override {
    tell([=](SimulatedStreams& streams) { streams.erase_between(stream, subject, from, before); });
  }
  void erase(const std::string& stream, std::uint64_t sequence) override {
    tell([=](SimulatedStreams& streams) { streams.erase(stream, sequence); });
  }
  void purge(const std::string& stream, const std::string& subject, std::uint64_t before) override {
    tell([=](SimulatedStreams& streams) {
      streams.erase_between(stream, subject, 1, before != 0 ? before : UINT64_MAX);
    });
  }

 private:
  SimulatedServer::Connection& connection() const {
    if (line_ == nullptr) throw UsageError("a broker that inspects the server has only its streams");
    return *line_;
  }

  void tell(const std::function<void(SimulatedStreams&)>& request) {
    if (line_ == nullptr) return request(server_->streams());
    server_->call(*line_, [request, server = server_.get()] { request(server->streams()); });
  }

  template <class Answer>
  Answer ask(const std::function<Answer(SimulatedStreams&)>& request) {
    const auto answer = std::make_shared<Answer>();
    tell([=](SimulatedStreams& streams) { *answer = request(streams); });
    return std::move(*answer);
  }

  std::shared_ptr<SimulatedServer> server_;
  SimulatedServer::Connection* line_ = nullptr;
  std::string name_ = "nats://simulated";
};

}  // namespace

SimulatedNats::SimulatedNats(SimulatedClock& clock, std::uint64_t seed, const NatsFaults& faults,
                             std::size_t max_payload)
    : server_(std::make_shared<SimulatedServer>(clock, seed, faults, max_payload)) {}

std::unique_ptr<nats::Broker> SimulatedNats::connect(SimulatedProcess& process) {
  return std::make_unique<SimulatedBroker>(server_, process);
}

void SimulatedNats::strand(const SimulatedProcess& process) {
  SimulatedServer::Connection& connection = server_->connection_of(process);
  connection.stranded = connection.lacks_streams = true;
}

std::unique_ptr<nats::Broker> SimulatedNats::inspect() { return std::make_unique<SimulatedBroker>(server_); }

void SimulatedNats::heal(const SimulatedProcess& process) {
  SimulatedServer::Connection& connection = server_->connection_of(process);
  connection.cut = connection.deaf = connection.lacks_streams = connection.stranded = false;
}

void SimulatedNats::watch(Watcher watcher) { server_->watch(std::move(watcher)); }
void SimulatedNats::set_faults(const NatsFaults& faults) { server_->set_faults(faults); }
void SimulatedNats::cut_off(const SimulatedProcess& process) { server_->connection_of(process).cut = true; }
void SimulatedNats::deafen(const SimulatedProcess& process) { server_->connection_of(process).deaf = true; }
void SimulatedNats::withhold_streams(const SimulatedProcess& process) {
  server_->connection_of(process).lacks_streams = true;
}
void SimulatedNats::stop() { server_->set_running(false); }
void SimulatedNats::restart() { server_->set_running(true); }

}  // namespace shardless::simulation
