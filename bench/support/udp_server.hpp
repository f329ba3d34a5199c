#pragma once

#include "persistence/world_backend.hpp"
#include "server/driver/pacer.hpp"
#include "server/gateways/gateway_thread.hpp"
#include "support/timing.hpp"

#include <thread>

namespace bench {

using namespace shardless;

/// Takes off the ticks between two statistics that the gateway has sent late or at lowered rates. One that
/// was both counts twice, which errs on the safe side.
inline std::uint64_t served_in_full(std::uint64_t on_time, const GatewayStatistics& before,
                                    const GatewayStatistics& after) {
  return on_time - std::min(on_time, after.ticks_slowed - before.ticks_slowed + after.ticks_merged -
                                         before.ticks_merged);
}

/// A game that is served in real time on loopback, as `run` does it, for clients in the same process.
class UdpServer {
 public:
  UdpServer(const Game& game, const LiveOptions& options)
      : gateway_(
            game, [&] { return open_gateway(game, options.run.threads); }, ignore),
        live_(LiveWorldAccess::open(game, options, nullptr, &gateway_)),
        pacer_(game.definition().world.tick_hz, server::SteadyClock::now()) {}

  LiveWorld& live() { return live_; }
  /// It waits until the gateway has sent all ticks so far.
  GatewayStatistics statistics() { return gateway_.statistics(); }

  /// It may be used on any thread.
  std::function<Ticket(UserId)> tickets() const {
    return [key = key_, gateway = address_](UserId user) { return Ticket{mint_token({user, gateway}, key)}; };
  }

  /// Returns how many ended before the next was due. The world does not wait for its gateway; see
  /// `served_in_full`.
  std::uint64_t step(std::uint64_t ticks) {
    using server::SteadyClock;
    std::uint64_t on_time = 0;
    for (; ticks > 0; --ticks) {
      std::this_thread::sleep_until(pacer_.due());
      gateway_.raise_failure();
      last_tick_ms_ = milliseconds([&] { live_.step(); });
      on_time += SteadyClock::now() <= pacer_.due() + pacer_.period() ? 1 : 0;
      pacer_.finish_tick(SteadyClock::now());
    }
    return on_time;
  }

  /// Of the world's thread, which does not send.
  double last_tick_ms() const { return last_tick_ms_; }

 private:
  static void ignore(std::string_view /*text*/) {}

  std::unique_ptr<server::GatewayRunner> open_gateway(const Game& game, int threads) {
    auto runner = std::make_unique<server::GatewayRunner>(
        game, listen_, http_endpoint_, threads != 0 ? threads : Executor::cores(), ignore, ignore);
    const gateway::ListenConfig& listen_config = runner->listeners().listen_config();
    key_ = protocol::key_text(listen_config.key);
    address_ = listen_config.public_addresses.front().text();
    return runner;
  }

  server::ListenOptions listen_{.port = 0, .http_port = 0};
  inspector::RequestQueue closed_;
  server::HttpEndpoint http_endpoint_{listen_, closed_, {}};
  std::string key_;
  std::string address_;
  server::GatewayThread gateway_;
  LiveWorld live_;
  server::Pacer pacer_;
  double last_tick_ms_ = 0;
};

}  // namespace bench
