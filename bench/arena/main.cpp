// bench_arena --seconds S: a full match of the arena over real UDP, with bots that predict like players.

#include "bot.hpp"
#include "server/server.hpp"

#include <list>
#include <mutex>

#include "base/system/cpu_time.hpp"
#include "server/exit_code.hpp"
#include "support/report.hpp"
#include "support/udp_server.hpp"

namespace arena {
namespace {

constexpr double ticks_per_second = 60;
/// The crowd's density.
constexpr double area_per_body = 100;

struct Setup {
  std::uint32_t clients = 200;
  std::uint32_t ai = 2000;
  double seconds = 20;
  RunOptions run{.cells = 16};
  NetworkConditions network{};
};

/// What each rifle shot has hit, by the shooter and the tick.
using Shots = std::map<std::pair<EntityId, std::uint64_t>, EntityId>;

/// All clients, on one thread beside the server's. `seen` gets the shots that hit a body on their screens.
void play(const std::stop_token& stop, const Setup& setup, const std::function<Ticket(UserId)>& ticket_for,
          Shots& seen) {
  struct Player {
    Client client;
    std::optional<Robot> robot{};
    bool is_watched = false;
  };
  constexpr std::size_t joins_per_tick = 4;
  std::list<Player> players;
  for (server::Pacer pacer{ticks_per_second, server::SteadyClock::now()}; !stop.stop_requested();
       pacer.finish_tick(server::SteadyClock::now())) {
    std::this_thread::sleep_until(pacer.due());
    for (std::size_t joins = 0; joins < joins_per_tick && players.size() < setup.clients; ++joins) {
      const UserId user{players.size() + 1};
      Player& player = players.emplace_back(Client{
          protocol(), {.tickets = [&, user] { return ticket_for(user); }, .conditions = setup.network}});
      player.robot.emplace(player.client, Random{user.value});
    }
    for (Player& player : players) {
      player.robot->update();
      Prediction<Command>* prediction = player.robot->prediction();
      if (prediction == nullptr || std::exchange(player.is_watched, true)) continue;
      prediction->on<Hit>([&seen, prediction](const Effect<Hit>& hit, bool is_predicted) {
        if (is_predicted && prediction->get<Status>(hit.value.target))
          seen[{hit.entity, hit.tick}] = hit.value.target;
      });
    }
  }
}

/// Players' shots.
void note_shots(Game& game, Shots& fired) {
  game.system("note shots", [&fired, noting = std::make_shared<std::mutex>()](
                                Query<const Arms, With<Avatar>> players, Inbox<Hit> hits, const Time& time) {
    const std::scoped_lock lock{*noting};
    for (auto [player, arms] : players) {
      if (arms.rifle.phase == Ability::Phase::active) fired[{player.id(), time.tick}];
    }
    for (auto [hit, target] : hits) {
      if (const auto shot = fired.find({hit->shooter, hit->fired_tick}); shot != fired.end())
        shot->second = hit->target;
    }
  });
}

struct InputCounts {
  std::uint32_t started = 0;
  double guessed = 0;
};

InputCounts count_inputs(const World& world) {
  InputCounts counts;
  world.each<const InputTiming>([&](EntityId, const InputTiming& timing) {
    // Guesses are counted from the first input that is in time.
    counts.started += timing.newest >= world.tick() ? 1 : 0;
    counts.guessed += timing.guessed;
  });
  return counts;
}

nlohmann::ordered_json run_match(const Setup& setup) {
  constexpr std::uint64_t settling = 180;
  constexpr std::uint64_t ticks_to_land = 10;
  const double side = std::sqrt((setup.clients + setup.ai) * area_per_body);
  Game game = server({static_cast<std::uint32_t>(std::ceil(side / Map::block_side))}, {.free_ai = setup.ai});
  Shots fired;
  Shots seen;
  note_shots(game, fired);
  bench::UdpServer server{game, {.run = setup.run}};
  const World& world = server.live().world();
  std::jthread bots{play, std::cref(setup), server.tickets(), std::ref(seen)};
  for (; count_inputs(world).started < setup.clients; server.step(1)) {
    if (world.tick() > setup.clients + 3600) throw Error("not all clients have joined");
  }
  server.step(settling);

  clockid_t bots_clock{};
  pthread_getcpuclockid(bots.native_handle(), &bots_clock);
  const auto ticks = static_cast<std::uint64_t>(setup.seconds * ticks_per_second);
  const std::uint64_t first_tick = world.tick() + 1;
  const GatewayStatistics before = server.statistics();
  const double guessed_before = count_inputs(world).guessed;
  const double process_before = cpu_seconds(CLOCK_PROCESS_CPUTIME_ID);
  const double bots_before = cpu_seconds(bots_clock);
  const Instant began = server::SteadyClock::now();
  const std::uint64_t on_time = server.step(ticks);
  const double seconds = in_seconds(server::SteadyClock::now() - began);
  const double bots_seconds = cpu_seconds(bots_clock) - bots_before;
  const double server_seconds = cpu_seconds(CLOCK_PROCESS_CPUTIME_ID) - process_before - bots_seconds;
  const double guessed = count_inputs(world).guessed - guessed_before;
  const GatewayStatistics gateway = server.statistics();
  server.step(ticks_to_land);
  bots = {};

  double aimed = 0;
  double hit = 0;
  double refused = 0;
  for (const auto& [shot, target] : seen) {
    if (shot.second < first_tick || shot.second >= first_tick + ticks) continue;
    const auto real = fired.find(shot);
    ++(real == fired.end() ? refused : aimed);
    hit += real != fired.end() && real->second == target ? 1 : 0;
  }
  const auto count = static_cast<double>(ticks);
  return {{"ticks", ticks},
          {"entities", world.size()},
          {"cells", world.cells().size()},
          {"result",
           {{"ticks_on_time", static_cast<double>(bench::served_in_full(on_time, before, gateway)) / count},
            {"aimed_shots_hit", hit / std::max(aimed, 1.0)},
            {"inputs_guessed", guessed / count / setup.clients},
            {"ticks_per_second", count / seconds},
            {"aimed_shots", aimed},
            {"shots_refused", refused},
            {"clients", gateway.clients},
            {"updates_per_client_second",
             static_cast<double>(gateway.updates - before.updates) / setup.clients / seconds},
            {"server_cores", server_seconds / seconds},
            {"bot_cores", bots_seconds / seconds}}}};
}

void run_arena(int argc, const char* const* argv) {
  using detail::number_setting;
  Setup setup;
  bench::Reporter reporter;
  const detail::ProgramDefinition program{
      "bench_arena",
      "Plays the arena over UDP on loopback.",
      {number_setting("--seconds", setup.seconds, "For how long it measures, once all have joined",
                      {0.1, 3600.0}),
       number_setting("--clients", setup.clients, "How many bots", {1, 16'000}),
       number_setting("--ai", setup.ai, "How many AI", {0, 1'000'000}),
       number_setting("--threads", setup.run.threads, "Of the server; 0 is one for each core",
                      {0, max_threads}),
       number_setting("--cells", setup.run.cells, "About how many; 0 splits by load", {0, max_fixed_cells}),
       number_setting("--delay", setup.network.delay_ms, "Added in each direction, in ms", {0.0, 1000.0}),
       number_setting("--loss", setup.network.loss, "The chance that a packet is lost", {0.0, 0.9})}};
  if (reporter.read_flags(program, argc, argv)) reporter.write(run_match(setup));
}

}  // namespace
}  // namespace arena

int main(int argc, char** argv) {
  return shardless::server::exit_code_of("bench_arena", shardless::server::LogFormat::text,
                                         [&] { arena::run_arena(argc, argv); });
}
