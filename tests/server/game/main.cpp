// A row of walkers, with a flag of each kind and a choice of ways to go wrong.

#include <shardless/shardless.hpp>

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <limits>
#include <thread>

using namespace shardless;

namespace {

struct Walker {
  int number = 0;
  std::uint64_t steps = 0;
  std::uint64_t company = 0;
  static void describe(auto& field) {
    field("number", &Walker::number);
    field("steps", &Walker::steps);
    field("company", &Walker::company);
  }
};

struct Flags {
  int walkers = 64;
  double speed = 1;
  double tick_hz = 100;
  bool verbose = false;
  std::string motto = "onward";
  std::string diary;
  std::string mishap;
  std::uint64_t mishap_tick = 5;
  int victims = 1;
};

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

void announce(const std::string& text) {
  std::puts(text.c_str());
  std::fflush(stdout);
}

void place_walkers(const Flags& flags, Start start) {
  for (int number = 0; number < flags.walkers; ++number) {
    start.spawn(Position{10.0 * number, start.random().uniform(0, 600)}, Walker{.number = number});
  }
  if (flags.mishap == "nan-at-start") start.spawn(Position{not_a_number, 0}, Walker{});
}

void suffer(const std::string& mishap, Position& position) {
  if (mishap == "nan") position.x = not_a_number;
  if (mishap == "throw") throw std::runtime_error{"tripped\nand fell"};
  if (mishap == "hang") {
    announce("hanging");
    while (true) pause();
  }
}

struct News {
  std::size_t page = 0;
  static void describe(auto& field) { field("page", &News::page); }
};

/// Throws once a walker has taken four steps.
class Gossip : public CellHooks {
 public:
  void entity_arrived(Cell& /*cell*/, EntityId id) override { newest_ = id; }
  std::vector<Topic> topics(const Cell& cell) override {
    const Walker* walker = cell.get<Walker>(newest_);
    if (walker != nullptr && walker->steps >= 4) throw std::runtime_error{"out of things to say"};
    return {};
  }

 private:
  EntityId newest_;
};

/// Throws that no entity or message is to blame for.
void add_fatal_mishap(Game& game, const Flags& flags) {
  if (flags.mishap == "bad-news") {
    game.system("tell", [&](Query<const Walker> walkers, const Time& time) {
      for (auto [entity, walker] : walkers) {
        if (walker.number == 0)
          entity.send(background_worker, News{time.tick + 1 == flags.mishap_tick ? 7U : 0U});
      }
    });
    game.background("read, then act", [](Mail<News> mail) {
      std::size_t page = 0;
      for (const auto news : mail) page = news->page;
      if (page > 1) throw std::out_of_range{"there is no such page"};
    });
  }
  if (flags.mishap == "bad-hook") game.hooks<Gossip>();
  const auto ponder = [&](const Time& time) {
    const char* const bad_tick = std::getenv("BAD_TICK");
    if (flags.mishap == "greedy" && time.tick == flags.mishap_tick) throw std::bad_alloc{};
    if ((flags.mishap == "stuck" && time.tick >= flags.mishap_tick) ||
        (flags.mishap == "layer-throw" && time.tick == flags.mishap_tick) ||
        (flags.mishap == "moody" && bad_tick != nullptr && bad_tick == std::to_string(time.tick)))
      throw std::runtime_error{"lost in thought"};
  };
  if (flags.mishap == "stuck" || flags.mishap == "greedy" || flags.mishap == "moody")
    game.background("ponder", ponder);
  if (flags.mishap == "layer-throw")
    game.layer("slow", {.every = 4}).system("ponder", [ponder](Query<const Walker>, const Time& time) {
      ponder(time);
    });
}

Game make_game(const Flags& flags) {
  if (flags.verbose) announce("making the game");
  if (flags.mishap == "bad-input") throw InputError{"the map is torn"};

  Game game{{.tick_hz = flags.tick_hz}};
  game.on_start([&](Start start) { place_walkers(flags, start); });
  game.system("walk", [&](Query<Position, Walker> walkers, const Time& time) {
    for (auto [entity, position, walker] : walkers) {
      position.x += flags.speed;
      ++walker.steps;
      if (flags.verbose && walker.number == flags.walkers - 1) announce("tick " + std::to_string(time.tick));
      if (time.tick == flags.mishap_tick && flags.mishap == "end") entity.end_run();
      if (time.tick == flags.mishap_tick && walker.number < flags.victims) suffer(flags.mishap, position);
    }
  });
  game.system("count", [&](Query<Walker> walkers, const Time& time) {
    if (flags.mishap != "count-the-cell" || time.tick < flags.mishap_tick) return;
    for (auto [entity, walker] : walkers) {
      if (walker.number < flags.victims) walker.company = walkers.local_count();
    }
  });
  if (flags.mishap == "late-layer") {
    game.layer("pondering").system("ponder", [](Query<const Walker> walkers) {
      for (auto [entity, walker] : walkers) {
        if (walker.number == 0) std::this_thread::sleep_for(std::chrono::milliseconds{400});
      }
    });
  }
  if (flags.mishap == "unread") {
    game.message<News>().system("shout", [](Query<const Walker> walkers) {
      for (auto [entity, walker] : walkers) entity.send(Topic{"news"}, News{});
    });
  }
  add_fatal_mishap(game, flags);
  return game;
}

void report(const Flags& flags, const World& world, Result& result) {
  std::uint64_t steps = 0;
  world.each<const Walker>([&](EntityId id, const Walker& walker) {
    steps += walker.steps;
    if (walker.number == 0) result.set("first_walker", to_string(id));
  });
  result.set("steps", -1).set("steps", steps).set("negative", -1).set("not_finite", not_a_number);
  result.set("flags",
             Result{}.set("speed", flags.speed).set("verbose", flags.verbose).set("motto", flags.motto));
  if (flags.mishap == "bad-finish") throw Error{"the diary is lost"};
}

}  // namespace

int main(int argc, char** argv) {
  Flags flags;
  Program program{"walkers", "A row of walkers."};
  program.option("--walkers", flags.walkers, "How many", {.min = 0, .max = 1000});
  program.option("--speed", flags.speed, "Distance in a tick", {.min = -5, .max = 5});
  program.option("--tick-hz", flags.tick_hz, "Ticks in a second");
  program.option("--verbose", flags.verbose, "Print each tick on standard output");
  program.option("--motto", flags.motto, "Any text");
  program.output("--diary", flags.diary, "A file to write");
  program.option("--mishap", flags.mishap, "What goes wrong");
  program.option("--mishap-tick", flags.mishap_tick, "When it does");
  program.option("--victims", flags.victims, "For how many walkers");
  program.on_finish([&](const World& world, Result& result) { report(flags, world, result); });
  return program.run(argc, argv, [&] { return make_game(flags); });
}
