#pragma once

#include "gateway/game.hpp"
#include "gateway/local_gateway_link.hpp"
#include "persistence/world_backend.hpp"
#include "protocol/format/message_kinds.hpp"
#include "transport/client_connection.hpp"
#include "transport/memory/memory_network.hpp"
#include "transport/ticket.hpp"

namespace shardless::echo_game {

/// The game, a gateway, and a connection to it on which user 1 can send any bytes.
class RawSession final : private protocol::Link::Handler {
 public:
  /// It returns once the welcome has come.
  RawSession() {
    gateway_link_.add(gateway_);
    while (heard.empty()) step();
  }

  void send(ByteView message, protocol::LinkChannel channel = protocol::LinkChannel::reliable) {
    client_.link().send(channel, message);
  }

  void step(int ticks = 1) {
    for (; ticks > 0; --ticks) {
      client_.write(now_);
      gateway_.receive(now_, date + std::chrono::seconds{1});
      live_.step();
      gateway_.send(now_);
      now_ += std::chrono::milliseconds{33};
      client_.receive(now_, *this);
    }
  }

  /// Empty while the connection lasts.
  std::string close_reason() const {
    return client_.close_status() != nullptr ? client_.close_status()->reason : "";
  }
  GatewayStatistics statistics() const { return gateway_.statistics(); }
  gateway::Gateway& gateway() { return gateway_; }
  LiveWorld& live() { return live_; }

  /// As a client would send it, and with a number as a call.
  template <class Content>
  Bytes message(const Content& content, std::optional<std::uint32_t> call = {}) const {
    using protocol::FromClient;
    ByteWriter out = protocol::begin_message(call ? FromClient::call : FromClient::message);
    if (call) encode(out, std::pair{*call, std::uint32_t{1000}});
    out.count(protocol::find_type(schema_.schema().from_clients, detail::type_name<Content>()).value());
    encode(out, content);
    return out.take();
  }

  static constexpr protocol::UnixTime date{std::chrono::seconds{1'800'000'000}};

  /// All from the gateway, each with whether it is a state section.
  std::vector<std::pair<bool, Bytes>> heard;

 private:
  void on_open() override {}
  void on_message(protocol::LinkChannel /*channel*/, ByteView bytes) override {
    heard.emplace_back(false, Bytes{bytes.begin(), bytes.end()});
  }
  bool on_state(std::uint64_t /*packet*/, ByteView bytes) override {
    heard.emplace_back(true, Bytes{bytes.begin(), bytes.end()});
    return true;
  }

  Instant now_{std::chrono::seconds{1}};
  Game game_ = game({.shows_cells = true});
  replication::ReplicationSchema schema_{game_};
  transport::MemoryNetwork network_{1};
  std::unique_ptr<transport::Socket> socket_ = network_.open();
  gateway::ListenConfig listen_config_{{socket_.get()}, protocol::random_key(), {socket_->address()}};
  gateway::Gateway gateway_{schema_, listen_config_, 7, date};
  gateway::LocalGatewayLink gateway_link_{schema_, [this] { return now_; }};
  LiveWorld live_ = LiveWorldAccess::open(game_, {.run = {.threads = 1}}, nullptr, &gateway_link_);
  transport::ClientConnection client_{
      transport::mint_token({{1}, socket_->address().text()}, listen_config_.key,
                            date + std::chrono::seconds{1}),
      network_.open(), now_, transport::link_options({})};
};

}  // namespace shardless::echo_game
