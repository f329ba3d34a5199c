#include "runs.hpp"

#include "app/pacer.hpp"
#include "core/cpu_time.hpp"
#include "node/host.hpp"

#include <thread>

namespace crowd {
namespace {

using app::SteadyClock;

/// All clients, on one thread beside the server's.
void play(const std::stop_token& stop, std::size_t clients, const std::string& key,
          const std::string& gateway, Referee& referee) {
  constexpr std::size_t joins_per_tick = 25;
  std::deque<std::pair<Client, Walker>> players;
  for (app::Pacer pacer{tick_hz, SteadyClock::now()}; !stop.stop_requested();
       pacer.finish_tick(SteadyClock::now())) {
    std::this_thread::sleep_until(pacer.due());
    for (std::size_t joins = 0; joins < joins_per_tick && players.size() < clients; ++joins) {
      const UserId user{players.size() + 1};
      const auto tickets = [&, user] { return Ticket{mint_token({user, gateway}, key)}; };
      players.emplace_back(
          Client{protocol(), {.tickets = tickets, .keeps_entities = players.size() % decoding_stride == 0}},
          user);
      referee.watch(players.back().first);
    }
    for (auto& [client, walker] : players) {
      walker.play(client);
      client.update();
    }
  }
  for (std::size_t index = 0; index < players.size(); index += decoding_stride)
    referee.check_view(players[index].first);
}

}  // namespace

Measurement run_over_udp(const Setup& setup, Referee& referee) {
  const Game game = make_game(setup.clients);
  const node::ListenOptions listen{.port = 0, .http_port = 0};
  const auto log = [](std::string_view) {};
  inspect::Desk closed;
  node::Portal portal{listen, closed, {}};
  node::Station station{game, listen, portal, setup.threads, log};
  LiveWorld live{game, {.run = {.threads = setup.threads}}};
  live.subscribe({}, [&](const auto&) { referee.record(live.world()); });
  node::Host host{station, live};
  const gateway::Frontage& frontage = station.listeners().frontage();
  std::jthread bots{play, setup.clients, connection::key_text(frontage.key),
                    frontage.public_addresses.front().text(), std::ref(referee)};

  app::Pacer pacer{tick_hz, SteadyClock::now()};
  // Returns how many ended before the next was due.
  const auto step = [&](std::uint64_t ticks) {
    std::uint64_t on_time = 0;
    for (; ticks > 0; --ticks) {
      for (; SteadyClock::now() < pacer.due(); station.tend())
        std::this_thread::sleep_until(
            std::min(pacer.due(), SteadyClock::now() + node::Station::longest_sleep));
      host.step();
      on_time += SteadyClock::now() <= pacer.due() + pacer.period() ? 1 : 0;
      pacer.finish_tick(SteadyClock::now());
    }
    return on_time;
  };
  for (const std::uint64_t deadline = setup.clients + 600; live.world().size() < setup.clients; step(1)) {
    if (live.world().tick() > deadline) throw Error("not all clients have joined");
  }
  step(settling);

  clockid_t bots_clock{};
  pthread_getcpuclockid(bots.native_handle(), &bots_clock);
  const auto server_seconds = [&] { return cpu_seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu_seconds(bots_clock); };
  const SteadyClock::time_point began = SteadyClock::now();
  Measurement measured{
      .before = station.gateway().statistics(), .after = {}, .gateway_seconds = -server_seconds()};
  measured.ticks_on_time = step(setup.ticks);
  measured.gateway_seconds += server_seconds();
  measured.seconds = in_seconds(SteadyClock::now() - began);
  measured.after = station.gateway().statistics();
  return measured;
}

}  // namespace crowd
