#include <shardless/testing/rehearsal.hpp>

#include "base/system/cpu_time.hpp"
#include "client/client_impl.hpp"
#include "gateway/local_gateway_link.hpp"
#include "persistence/world_backend.hpp"
#include "testing/buffered_socket.hpp"
#include "testing/rehearsal_access.hpp"
#include "transport/memory/memory_network.hpp"
#include "transport/ticket.hpp"

#include <list>

namespace shardless {

class Rehearsal::Impl {
 public:
  Impl(const Game& game, const RehearsalOptions& options)
      : network(options.seed, client_side::conditions_of(options.network)),
        game_(game),
        options_(options),
        schema_(game),
        hosts_(options.gateways) {
    if (!options_.log) options_.log = [](std::string_view) {};
    for (GatewayHost& host : hosts_) {
      host.socket = std::make_unique<simulation::BufferedSocket>(network.open());
      host.listen_config = {.sockets = {host.socket.get()},
                            .key = key_,
                            .public_addresses = {host.socket->address()},
                            .log = options_.log};
    }
    open_world();
    for (std::size_t index = 0; index < hosts_.size(); ++index) start_gateway(index);
  }

  Client& connect(UserId user, ClientSetup setup) {
    setup.options.tickets = [this, user, data = setup.data, first = setup.gateway] {
      for (std::size_t tried = 0; tried < hosts_.size(); ++tried) {
        const GatewayHost& host = hosts_[(first + tried) % hosts_.size()];
        if (host.gateway)
          return Ticket{transport::mint_token({user, host.socket->address().text(), data}, key_,
                                              date() + std::chrono::microseconds{1})};
      }
      throw Error("no gateway runs");
    };
    const auto open_socket = [this, user] {
      auto socket = network.open();
      users_.emplace(socket->address(), user);
      return socket;
    };
    return clients_.emplace_back(
        ClientAccess::make(setup.protocol.value_or(game_.definition().gateway->protocol),
                           std::move(setup.options), {[this] { return now_; }, open_socket}));
  }

  void step(bool has_tick) {
    for (Client& client : clients_) client.flush();
    for (std::size_t index = 0; index < hosts_.size(); ++index) {
      if (hosts_[index].gateway && hosts_[index].gateway->needs_restart()) {
        hosts_[index].gateway->shut_down("the gateway starts afresh", now_);
        kill_gateway(index);
        start_gateway(index);
      }
    }
    for (const GatewayHost& host : hosts_) host.socket->fill(now_);
    each_gateway([&](gateway::Gateway& gateway) { gateway.receive(now_, date()); });
    if (has_tick) live->step();
    each_gateway([&](gateway::Gateway& gateway) { gateway.send(now_); });
    for (const GatewayHost& host : hosts_) host.socket->drain(now_);
    now_ += from_seconds(1 / schema_.plan.world.tick_hz);
    for (Client& client : clients_) ClientAccess::impl(client).receive();
    for (Client& client : clients_) ClientAccess::impl(client).errors.rethrow();
  }

  void set_filter(std::function<bool(const Packet&)> filter) {
    if (!filter) return network.set_filter({});
    network.set_filter([this, filter = std::move(filter)](const protocol::Address& from,
                                                          const protocol::Address& to, ByteView bytes) {
      const bool is_to_client = users_.contains(to);
      return filter({users_.at(is_to_client ? to : from), is_to_client, bytes.size()});
    });
  }

  void kill_gateway(std::size_t index) {
    std::optional<gateway::Gateway>& gateway = hosts_.at(index).gateway;
    if (gateway) gateway_link_.remove(gateway->id());
    gateway.reset();
  }

  void start_gateway(std::size_t index) {
    GatewayHost& host = hosts_.at(index);
    // Those of an earlier rehearsal may be in the file.
    const replication::GatewayId id = combine(live->world().tick(), ++gateways_started_) | 1U;
    if (!host.gateway) gateway_link_.add(host.gateway.emplace(schema_, host.listen_config, id, date()));
  }

  void crash() {
    if (options_.keep.file.empty())
      throw UsageError("only a world with a KeepOptions::file can crash and resume");
    options_.keep.resume_before = live->durable_tick() + 1;
    live.reset();
    open_world();
  }

  void set_slowdown(unsigned slowdown) {
    each_gateway([&](gateway::Gateway& gateway) { gateway.set_slowdown(slowdown); });
  }

  GatewayStatistics statistics(std::size_t index) const {
    const std::optional<gateway::Gateway>& gateway = hosts_.at(index).gateway;
    return gateway ? gateway->statistics() : GatewayStatistics{};
  }

  transport::MemoryNetwork network;
  std::optional<LiveWorld> live;
  double gateway_seconds = 0;

 private:
  /// Publishing counts as the gateway's work.
  class TimedGatewayLink final : public gateway::LocalGatewayLink {
   public:
    TimedGatewayLink(const replication::ReplicationSchema& schema, std::function<Instant()> now,
                     double& seconds)
        : LocalGatewayLink(schema, std::move(now)), seconds_(&seconds) {}

    void publish(const World& world, const persistence::TickRecord& record) override {
      const double began = cpu_seconds();
      LocalGatewayLink::publish(world, record);
      *seconds_ += cpu_seconds() - began;
    }

   private:
    double* seconds_;
  };

  struct GatewayHost {
    std::unique_ptr<simulation::BufferedSocket> socket;
    gateway::ListenConfig listen_config;
    std::optional<gateway::Gateway> gateway;
  };

  protocol::UnixTime date() const {
    constexpr std::chrono::seconds some_day{1'800'000'000};
    return protocol::UnixTime{some_day +
                              std::chrono::floor<protocol::UnixTime::duration>(now_.time_since_epoch())};
  }

  void each_gateway(FunctionRef<void(gateway::Gateway&)> work) {
    const double began = cpu_seconds();
    for (GatewayHost& host : hosts_) {
      if (host.gateway) work(*host.gateway);
    }
    gateway_seconds += cpu_seconds() - began;
  }

  void open_world() {
    live.emplace(LiveWorldAccess::open(game_, {options_.run, options_.keep, {}, options_.log}, nullptr,
                                       &gateway_link_));
  }

  Game game_;
  RehearsalOptions options_;
  replication::ReplicationSchema schema_;
  protocol::Key key_ = protocol::random_key();
  Instant now_{std::chrono::seconds{1}};
  std::vector<GatewayHost> hosts_;
  std::uint64_t gateways_started_ = 0;
  TimedGatewayLink gateway_link_{schema_, [this] { return now_; }, gateway_seconds};
  std::unordered_map<protocol::Address, UserId, protocol::AddressHash> users_;
  std::list<Client> clients_;
};

Rehearsal::Rehearsal(const Game& game, const RehearsalOptions& options)
    : impl_(std::make_unique<Impl>(game, options)) {}

Rehearsal::~Rehearsal() {
  impl_->set_filter({});
  impl_->live.reset();
}

Client& Rehearsal::connect(UserId user, const ClientSetup& setup) { return impl_->connect(user, setup); }

void Rehearsal::step(std::uint64_t ticks) {
  for (; ticks > 0; --ticks) impl_->step(true);
}

bool Rehearsal::step_until(const std::function<bool()>& holds, std::uint64_t most_ticks) {
  for (; !holds(); --most_ticks) {
    if (most_ticks == 0) return false;
    step();
  }
  return true;
}

void Rehearsal::idle(std::uint64_t ticks) {
  for (; ticks > 0; --ticks) impl_->step(false);
}

const World& Rehearsal::world() const { return impl_->live->world(); }
LiveWorld& Rehearsal::live() { return *impl_->live; }
void Rehearsal::set_network(const NetworkConditions& conditions) {
  impl_->network.set_conditions(client_side::conditions_of(conditions));
}
void Rehearsal::set_filter(std::function<bool(const Packet&)> filter) {
  impl_->set_filter(std::move(filter));
}
void Rehearsal::kill_gateway(std::size_t index) { impl_->kill_gateway(index); }
void Rehearsal::start_gateway(std::size_t index) { impl_->start_gateway(index); }
void Rehearsal::crash() { impl_->crash(); }
GatewayStatistics Rehearsal::statistics(std::size_t gateway) const { return impl_->statistics(gateway); }
double Rehearsal::gateway_seconds() const { return impl_->gateway_seconds; }

void RehearsalAccess::set_slowdown(Rehearsal& rehearsal, unsigned slowdown) {
  rehearsal.impl_->set_slowdown(slowdown);
}

}  // namespace shardless
