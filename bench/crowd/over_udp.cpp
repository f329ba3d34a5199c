#include "runs.hpp"

#include "base/system/cpu_time.hpp"
#include "support/scratch_file.hpp"
#include "support/timing.hpp"
#include "support/udp_server.hpp"

namespace crowd {
namespace {

using server::SteadyClock;

/// All clients, on one thread beside the server's. Setting `rounds` to 0 starts the referee's count afresh.
void play(const std::stop_token& stop, const Setup& setup, const std::function<Ticket(UserId)>& ticket_for,
          Referee& referee, std::atomic<std::uint64_t>& rounds) {
  constexpr std::size_t joins_per_tick = 50;
  std::deque<std::pair<Client, Walker>> players;
  for (server::Pacer pacer{tick_hz, SteadyClock::now()}; !stop.stop_requested();
       pacer.finish_tick(SteadyClock::now())) {
    std::this_thread::sleep_until(pacer.due());
    for (std::size_t joins = 0; joins < joins_per_tick && players.size() < setup.clients; ++joins) {
      const UserId user{players.size() + 1};
      const auto tickets = [&, user] { return ticket_for(user); };
      const bool decodes = players.size() % decoding_stride == 0;
      players.emplace_back(Client{protocol(setup.scene), {.tickets = tickets, .keeps_entities = decodes}},
                           user);
      if (decodes) referee.watch(players.back().first);
    }
    for (auto& [client, walker] : players) {
      walker.play(client);
      client.update();
    }
    if (rounds++ == 0) referee.start_counting();
  }
  referee.finish();
}

}  // namespace

Measurement run_over_udp(const Setup& setup, Referee& referee) {
  const bench::ScratchFile file;
  LiveOptions options{.run = {.threads = setup.threads}};
  if (setup.is_disturbed) {
    options.run.split_above = (setup.clients / 15) + 1;
    options.keep = {.file = file.path(), .recovery_seconds = 1e6};
  }
  bench::UdpServer server{make_game(setup.scene, setup.clients), options};
  const World& world = server.live().world();
  server.live().subscribe({}, [&](const auto&) { referee.record(world); });
  std::atomic<std::uint64_t> rounds = 0;
  std::jthread bots{play, std::cref(setup), server.tickets(), std::ref(referee), std::ref(rounds)};
  for (const std::uint64_t deadline = setup.clients + 600; world.size() < setup.clients; server.step(1)) {
    if (world.tick() > deadline) throw Error("not all clients have joined");
  }
  server.step(settling);

  clockid_t bots_clock{};
  pthread_getcpuclockid(bots.native_handle(), &bots_clock);
  const auto server_seconds = [&] { return cpu_seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu_seconds(bots_clock); };
  const SteadyClock::time_point began = SteadyClock::now();
  Measurement measured{.before = server.statistics(), .after = {}, .gateway_seconds = -server_seconds()};
  rounds = 0;
  for (std::uint64_t tick = 0; tick < setup.ticks; ++tick) {
    measured.ticks_on_time += server.step(1);
    measured.tick_ms.push_back(server.last_tick_ms());
    if (setup.is_disturbed && tick == setup.ticks / 2)
      measured.tick_ms.back() += bench::milliseconds([&] { server.live().snapshot(); });
    measured.splits += world.statistics().splits;
  }
  measured.gateway_seconds += server_seconds();
  measured.seconds = in_seconds(SteadyClock::now() - began);
  measured.bot_rounds = rounds;
  measured.after = server.statistics();
  measured.ticks_on_time = bench::served_in_full(measured.ticks_on_time, measured.before, measured.after);
  return measured;
}

}  // namespace crowd
