#include <shardless/testing/rehearsal.hpp>

#include "client/parts.hpp"
#include "connection/memory_network.hpp"
#include "core/cpu_time.hpp"
#include "gateway/residence.hpp"
#include "replicate/ticket.hpp"
#include "storage/premises.hpp"
#include "testing/buffered_socket.hpp"
#include "world/world_state.hpp"

#include <list>

namespace shardless {

class Rehearsal::Parts final : private storage::Premises {
 public:
  Parts(const Game& game, const RehearsalOptions& options)
      : network(options.seed, client_side::conditions_of(options.network)),
        game_(game),
        options_(options),
        catalogue_(game),
        posts_(options.gateways) {
    if (!options_.log) options_.log = [](std::string_view) {};
    for (Post& post : posts_) {
      post.socket = std::make_unique<simulation::BufferedSocket>(network.open());
      post.frontage = {.sockets = {post.socket.get()},
                       .key = key_,
                       .public_addresses = {post.socket->address()},
                       .log = options_.log};
    }
    open_world();
    for (std::size_t index = 0; index < posts_.size(); ++index) start_gateway(index);
  }

  Client& connect(UserId user, ClientSetup setup) {
    setup.options.tickets = [this, user, data = setup.data, first = setup.gateway] {
      for (std::size_t tried = 0; tried < posts_.size(); ++tried) {
        const Post& post = posts_[(first + tried) % posts_.size()];
        if (post.gateway)
          return Ticket{replicate::mint_token({user, post.socket->address().text(), data}, key_,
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
    for (std::size_t index = 0; index < posts_.size(); ++index) {
      if (posts_[index].gateway && posts_[index].gateway->is_spent()) {
        posts_[index].gateway->shut_down("the gateway starts afresh", now_);
        kill_gateway(index);
        start_gateway(index);
      }
    }
    for (const Post& post : posts_) post.socket->fill(now_);
    each_gateway([&](gateway::Gateway& gateway) { gateway.receive(now_, date()); });
    if (has_tick) {
      residence_->before_tick(*live, now_);
      live->step();
    }
    each_gateway([&](gateway::Gateway& gateway) { gateway.send(now_); });
    for (const Post& post : posts_) post.socket->drain(now_);
    now_ += from_seconds(1 / catalogue_.plan.world.tick_hz);
    for (Client& client : clients_) ClientAccess::parts(client).receive();
    for (Client& client : clients_) ClientAccess::parts(client).errors.rethrow();
  }

  void set_filter(std::function<bool(const Packet&)> filter) {
    if (!filter) return network.set_filter({});
    network.set_filter([this, filter = std::move(filter)](const connection::Address& from,
                                                          const connection::Address& to,
                                                          connection::ByteView bytes) {
      const bool is_to_client = users_.contains(to);
      return filter({users_.at(is_to_client ? to : from), is_to_client, bytes.size()});
    });
  }

  void kill_gateway(std::size_t index) {
    std::optional<gateway::Gateway>& gateway = posts_.at(index).gateway;
    if (gateway) residence_->remove(gateway->id());
    gateway.reset();
  }

  void start_gateway(std::size_t index) {
    Post& post = posts_.at(index);
    // Those of an earlier rehearsal may be in the file.
    const gateway::GatewayId id = combine(live->world().tick(), ++gateways_started_) | 1U;
    if (!post.gateway) residence_->add(post.gateway.emplace(catalogue_, post.frontage, id, date()));
  }

  void crash() {
    if (options_.keep.file.empty())
      throw UsageError("only a world with a KeepOptions::file can crash and resume");
    options_.keep.resume_before = live->durable_tick() + 1;
    live.reset();
    open_world();
  }

  GatewayStatistics statistics(std::size_t index) const {
    const std::optional<gateway::Gateway>& gateway = posts_.at(index).gateway;
    return gateway ? gateway->statistics() : GatewayStatistics{};
  }

  connection::MemoryNetwork network;
  std::optional<LiveWorld> live;
  double gateway_seconds = 0;

 private:
  struct Post {
    std::unique_ptr<simulation::BufferedSocket> socket;
    gateway::Frontage frontage;
    std::optional<gateway::Gateway> gateway;
  };

  connection::UnixTime date() const {
    constexpr std::chrono::seconds some_day{1'800'000'000};
    return connection::UnixTime{some_day +
                                std::chrono::floor<connection::UnixTime::duration>(now_.time_since_epoch())};
  }

  void each_gateway(FunctionRef<void(gateway::Gateway&)> work) {
    const double began = cpu_seconds();
    for (Post& post : posts_) {
      if (post.gateway) work(*post.gateway);
    }
    gateway_seconds += cpu_seconds() - began;
  }

  void open_world() {
    live.emplace(LiveAccess::open(game_, {options_.run, options_.keep, {}, options_.log}, *this));
  }

  /// Before the journal is replayed, since a gateway may have missed its last ticks.
  void on_world(World& world) override {
    world.subscribe({}, [this](const auto&) { gateway_seconds -= cpu_seconds(); });
    residence_.emplace(catalogue_, world);
    world.subscribe({}, [this](const auto&) { gateway_seconds += cpu_seconds(); });
    each_gateway([&](gateway::Gateway& gateway) { residence_->add(gateway); });
    residence_->before_replay();
  }

  Game game_;
  RehearsalOptions options_;
  gateway::Catalogue catalogue_;
  connection::Key key_ = connection::random_key();
  Instant now_{std::chrono::seconds{1}};
  std::vector<Post> posts_;
  std::uint64_t gateways_started_ = 0;
  std::optional<gateway::Residence> residence_;
  std::unordered_map<connection::Address, UserId, connection::AddressHash> users_;
  std::list<Client> clients_;
};

Rehearsal::Rehearsal(const Game& game, const RehearsalOptions& options)
    : parts_(std::make_unique<Parts>(game, options)) {}

Rehearsal::~Rehearsal() {
  parts_->set_filter({});
  parts_->live.reset();
}

Client& Rehearsal::connect(UserId user, const ClientSetup& setup) { return parts_->connect(user, setup); }

void Rehearsal::step(std::uint64_t ticks) {
  for (; ticks > 0; --ticks) parts_->step(true);
}

bool Rehearsal::step_until(const std::function<bool()>& holds, std::uint64_t most_ticks) {
  for (; !holds(); --most_ticks) {
    if (most_ticks == 0) return false;
    step();
  }
  return true;
}

void Rehearsal::idle(std::uint64_t ticks) {
  for (; ticks > 0; --ticks) parts_->step(false);
}

const World& Rehearsal::world() const { return parts_->live->world(); }
LiveWorld& Rehearsal::live() { return *parts_->live; }
void Rehearsal::set_network(const NetworkConditions& conditions) {
  parts_->network.set_conditions(client_side::conditions_of(conditions));
}
void Rehearsal::set_filter(std::function<bool(const Packet&)> filter) {
  parts_->set_filter(std::move(filter));
}
void Rehearsal::kill_gateway(std::size_t index) { parts_->kill_gateway(index); }
void Rehearsal::start_gateway(std::size_t index) { parts_->start_gateway(index); }
void Rehearsal::crash() { parts_->crash(); }
GatewayStatistics Rehearsal::statistics(std::size_t gateway) const { return parts_->statistics(gateway); }
double Rehearsal::gateway_seconds() const { return parts_->gateway_seconds; }

}  // namespace shardless
