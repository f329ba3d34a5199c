#pragma once

#include "persistence/world_backend.hpp"
#include "server/driver/pacer.hpp"
#include "server/gateways/gateway_runner.hpp"
#include "support/timing.hpp"

#include <thread>

namespace bench {

using namespace shardless;

/// A game that is served in real time on loopback, as `run` does it, for clients in the same process.
class UdpServer {
 public:
  UdpServer(const Game& game, const LiveOptions& options)
      : gateway_runner_(game, listen_, http_endpoint_,
                        options.run.threads != 0 ? options.run.threads : Executor::cores(),
                        [](std::string_view) {}),
        live_(LiveWorldAccess::open(game, options, nullptr, &link_)),
        pacer_(game.definition().world.tick_hz, server::SteadyClock::now()) {
    link_.add(gateway_runner_.gateway());
  }

  LiveWorld& live() { return live_; }
  GatewayStatistics statistics() { return gateway_runner_.gateway().statistics(); }

  /// It may be used on any thread.
  std::function<Ticket(UserId)> tickets() const {
    const gateway::ListenConfig& listen_config = gateway_runner_.listeners().listen_config();
    return [key = protocol::key_text(listen_config.key),
            gateway = listen_config.public_addresses.front().text()](UserId user) {
      return Ticket{mint_token({user, gateway}, key)};
    };
  }

  /// Returns how many ended before the next was due.
  std::uint64_t step(std::uint64_t ticks) {
    using server::SteadyClock;
    std::uint64_t on_time = 0;
    for (; ticks > 0; --ticks) {
      for (; SteadyClock::now() < pacer_.due(); gateway_runner_.poll())
        std::this_thread::sleep_until(
            std::min(pacer_.due(), SteadyClock::now() + server::GatewayRunner::longest_sleep));
      last_tick_ms_ = milliseconds([&] { gateway_runner_.tick(live_, link_); });
      on_time += SteadyClock::now() <= pacer_.due() + pacer_.period() ? 1 : 0;
      pacer_.finish_tick(SteadyClock::now());
    }
    return on_time;
  }

  /// With its sending.
  double last_tick_ms() const { return last_tick_ms_; }

 private:
  server::ListenOptions listen_{.port = 0, .http_port = 0};
  inspector::RequestQueue closed_;
  server::HttpEndpoint http_endpoint_{listen_, closed_, {}};
  server::GatewayRunner gateway_runner_;
  gateway::LocalGatewayLink link_{gateway_runner_.replication_schema(), [] { return system_clock().now(); }};
  LiveWorld live_;
  server::Pacer pacer_;
  double last_tick_ms_ = 0;
};

}  // namespace bench
