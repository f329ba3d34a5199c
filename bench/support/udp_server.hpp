#pragma once

#include "app/pacer.hpp"
#include "node/host.hpp"
#include "support/timing.hpp"

#include <thread>

namespace bench {

using namespace shardless;

/// A game that is served in real time on loopback, as `run` does it, for clients in the same process.
class UdpServer {
 public:
  UdpServer(const Game& game, const LiveOptions& options)
      : station_(game, listen_, portal_, options.run.threads != 0 ? options.run.threads : Executor::cores(),
                 [](std::string_view) {}),
        live_(game, options),
        pacer_(game.definition().world.tick_hz, app::SteadyClock::now()) {}

  LiveWorld& live() { return live_; }
  GatewayStatistics statistics() { return station_.gateway().statistics(); }

  /// It may be used on any thread.
  std::function<Ticket(UserId)> tickets() const {
    const gateway::Frontage& frontage = station_.listeners().frontage();
    return [key = connection::key_text(frontage.key), gateway = frontage.public_addresses.front().text()](
               UserId user) { return Ticket{mint_token({user, gateway}, key)}; };
  }

  /// Returns how many ended before the next was due.
  std::uint64_t step(std::uint64_t ticks) {
    using app::SteadyClock;
    std::uint64_t on_time = 0;
    for (; ticks > 0; --ticks) {
      for (; SteadyClock::now() < pacer_.due(); station_.tend())
        std::this_thread::sleep_until(
            std::min(pacer_.due(), SteadyClock::now() + node::Station::longest_sleep));
      last_tick_ms_ = milliseconds([&] { host_.step(); });
      on_time += SteadyClock::now() <= pacer_.due() + pacer_.period() ? 1 : 0;
      pacer_.finish_tick(SteadyClock::now());
    }
    return on_time;
  }

  /// With its sending.
  double last_tick_ms() const { return last_tick_ms_; }

 private:
  node::ListenOptions listen_{.port = 0, .http_port = 0};
  inspect::Desk closed_;
  node::Portal portal_{listen_, closed_, {}};
  node::Station station_;
  LiveWorld live_;
  node::Host host_{station_, live_};
  app::Pacer pacer_;
  double last_tick_ms_ = 0;
};

}  // namespace bench
