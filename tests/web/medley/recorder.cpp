// Plays over a bad network, and prints what reaches the C++ client's replica and what that makes of it.
// Usage: medley_recorder URL

#include "client/reconnector.hpp"
#include "client/replica/replica.hpp"
#include "protocol.hpp"
#include "transport/ticket.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iostream>
#include <thread>

namespace medley {
namespace {

std::string hexadecimal(std::span<const std::byte> bytes) {
  return fmt::format(
      "{:02x}", fmt::join(std::span{reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()}, ""));
}

using protocol::FromClient;

template <class... Components>
void print_components(const RemoteEntity& entity, bool is_smooth) {
  const auto print = [&]<class Component>(std::type_identity<Component>) {
    if (!is_smooth && !entity.changed<Component>()) return;
    const auto value = is_smooth ? entity.smooth<Component>() : entity.get<Component>();
    std::cout << (is_smooth ? "smooth " : "changed ") << to_string(entity.id()) << ' '
              << detail::value_type<Component>.name << (value ? fields_of(*value) : "\tabsent") << '\n';
  };
  (print(std::type_identity<Components>{}), ...);
}

Client::OnEntity printer(const char* event) {
  return [event](const RemoteEntity& entity) {
    std::cout << event << ' ' << to_string(entity.id()) << ' ' << entity.tick() << '\n';
    print_components<Position, Medley, Packed, Orientation, Bag, Boss>(entity, false);
  };
}

class Recorder final : public protocol::Link::Handler {
 public:
  explicit Recorder(protocol::Link& link) : link_(&link) {}

  /// It goes on until all of these have happened, however slow the machine is.
  bool has_seen_enough() const {
    return std::min({large_, late_, departures_[0], departures_[1]}) >= 5 && replica_->updates() > 1500;
  }

  void set_time(Instant now) {
    now_ = now;
    std::cout << fmt::format("time {}\n", in_seconds(now - began_));
    if (!replica_) return;
    replica_->set_time(now);
    if (++frames_ % 7 != 0) return;
    for (const RemoteEntity& entity : replica_->entities())
      print_components<Position, Medley, Packed, Orientation>(entity, true);
  }

  void on_open() override {}

  void on_message(protocol::LinkChannel /*channel*/, ByteView message) override {
    std::cout << "message " << hexadecimal(message) << '\n';
    ByteReader in{message};
    const auto kind = decode<protocol::FromGateway>(in);
    if (kind == protocol::FromGateway::welcome) on_welcome(in);
    if (kind == protocol::FromGateway::pace) replica_->set_pace(in.number<float>());
    if (kind != protocol::FromGateway::state) return;
    ByteWriter receipt = protocol::begin_message(FromClient::received);
    receipt.count(in.count());
    send(receipt);
    replica_->apply(in.raw(in.remaining()), callbacks_);
    ++large_;
  }

  bool on_state(std::uint64_t packet, ByteView section) override {
    if (!replica_) return false;
    std::cout << "section " << hexadecimal(section) << '\n';
    replica_->apply(section, callbacks_);
    late_ += packet < std::exchange(last_packet_, packet) ? 1 : 0;
    return true;
  }

 private:
  void send(const ByteWriter& message) { link_->send(protocol::LinkChannel::reliable, message.bytes()); }

  void on_welcome(ByteReader& in) {
    const auto welcome = decode<protocol::Welcome>(in);
    const auto schema = protocol::WireSchema::read(in);
    replica_.emplace(welcome, schema, protocol(), 0).set_time(now_);
    send(protocol::begin_message(FromClient::ready));
    ByteWriter order = protocol::begin_message(FromClient::message);
    order.count(protocol::find_type(schema.from_clients, "Populate").value());
    encode(order, Populate{.actors = 30, .walkers = 30});
    send(order);
  }

  protocol::Link* link_;
  std::optional<client_side::Replica> replica_;
  client_side::EntityCallbacks callbacks_{
      printer("enter"), printer("change"), [this](const RemoteEntity& entity, Departure why) {
        std::cout << "leave " << to_string(entity.id())
                  << (why == Departure::destroyed ? " destroyed\n" : " leftView\n");
        ++departures_.at(static_cast<std::size_t>(why));
      }};
  Instant began_ = Instant::clock::now();
  Instant now_;
  std::uint64_t last_packet_ = 0;
  int frames_ = 0;
  int large_ = 0;
  int late_ = 0;
  std::array<int, 2> departures_{};
};

}  // namespace
}  // namespace medley

int main(int argc, char** argv) {
  using namespace shardless;
  if (argc != 2) return 2;
  const ClientOptions options{.tickets = development_tickets({.url = argv[1]}),
                              .conditions = {.delay_ms = 40, .jitter_ms = 30, .loss = 0.1}};
  const client_side::ClientPlatform platform;
  client_side::Reconnector reconnector{options, platform, transport::link_options({})};
  const auto wait = [] { std::this_thread::sleep_for(std::chrono::milliseconds{10}); };
  std::string problem;
  std::unique_ptr<transport::ClientConnection> connection;
  for (; !connection && problem.empty(); wait()) connection = reconnector.poll(platform.now(), problem);
  if (!connection) {
    std::cerr << problem << '\n';
    return 1;
  }

  medley::Recorder recorder{connection->link()};
  for (; !recorder.has_seen_enough(); wait()) {
    const Instant now = platform.now();
    recorder.set_time(now);
    connection->receive(now, recorder);
    connection->write(now);
    if (const protocol::CloseStatus* status = connection->close_status()) {
      std::cerr << status->reason << '\n';
      return 1;
    }
  }
}
