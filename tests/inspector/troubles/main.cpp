// A game with clients that goes wrong on request: it throws, drops messages, dawdles and hangs.

#include <shardless/shardless.hpp>

#include <atomic>
#include <filesystem>
#include <iostream>
#include <thread>

using namespace shardless;

namespace {

constexpr std::chrono::milliseconds dawdling{1500};

/// The inspector's edits set it off.
struct Rock {
  bool throws = false;
  bool echoes = false;
  bool dawdles = false;
  bool prays = false;
  int weight = 0;

  static void describe(auto& field) {
    field("throws", &Rock::throws);
    field("echoes", &Rock::echoes);
    field("dawdles", &Rock::dawdles);
    field("prays", &Rock::prays);
    field("weight", &Rock::weight);
  }
};

struct Pick {
  std::uint8_t index = 0;
  static void describe(auto& field) { field("index", &Pick::index); }
};

/// Only rocks read it.
struct Echo {};

/// Its service fails once, and then gives it up.
struct Prayer {};

std::atomic<bool> next_look_is_slow = false;

/// What the gateway is slow to read, once a rock has asked for that.
struct Look {
  int shade = 0;
  static void describe(auto& field) {
    if (next_look_is_slow.exchange(false)) std::this_thread::sleep_for(dawdling);
    field("shade", &Look::shade);
  }
};

void place_rocks(Start start) {
  for (int number = 0; number < 60; ++number)
    start.spawn(Position{(number * 3.0) - 90, (number % 2 * 100.0) - 50}, Rock{});
}

void greet(Mail<Unclaimed<Connected>> newcomers) {
  for (const auto newcomer : newcomers) newcomer.spawn(Position{}, Avatar{newcomer.sender().user}, Look{});
}

void choose(Inbox<Pick, Look> picks) {
  for (auto [pick, player, look] : picks) {
    look.shade += std::array{1, 2}.at(pick->index);
    next_look_is_slow = pick->index == 1;
  }
}

void crumble(Query<Rock> rocks) {
  for (auto [entity, rock] : rocks) {
    if (rock.throws) throw std::runtime_error{"<b>crumbled</b> \xff"};
    if (std::exchange(rock.echoes, false)) entity.send(entity.id(), Echo{});
    if (std::exchange(rock.prays, false)) entity.send(to_service, Prayer{});
    if (std::exchange(rock.dawdles, false)) std::this_thread::sleep_for(dawdling);
  }
}

/// No rock has a look, so no echo is read.
void hear(Inbox<Echo, const Look> /*echoes*/) {}

/// While the file exists, a tick takes the gateway longer than its period, or for ever if the file is not
/// empty.
class GatewayBrake : public GatewayHooks {
 public:
  explicit GatewayBrake(std::string file) : file_(std::move(file)) {}

  void on_tick(Relay& /*relay*/) override {
    std::error_code is_absent;
    for (bool holds = true; holds;) {
      holds = std::filesystem::file_size(file_, is_absent) != 0;
      if (is_absent) return;
      std::this_thread::sleep_for(std::chrono::milliseconds{45});
    }
  }

 private:
  std::string file_;
};

}  // namespace

int main(int argc, char** argv) {
  std::string barrier;
  std::string brake;
  std::string gateway_brake;
  Program program{"troubles"};
  program.option("--barrier", barrier, "While this file exists, a rock with a weight holds up its tick");
  program.option("--brake", brake, "While this file exists, a rock with a weight takes 100 ms");
  program.option("--gateway-brake", gateway_brake, "While this file exists, the gateway dawdles or hangs");
  return program.run(argc, argv, [&] {
    Game game{{.edges = Edges::clamp, .bounds = {{-100, -100}, {100, 100}}}};
    game.on_start(place_rocks).background<greet>().system<choose>().system<crumble>().system<hear>();
    game.system("block", [&](Query<const Rock> rocks) {
      for (auto [entity, rock] : rocks) {
        while (rock.weight != 0 && std::filesystem::exists(barrier))
          std::this_thread::sleep_for(std::chrono::milliseconds{10});
        if (rock.weight == 0 || !std::filesystem::exists(brake)) continue;
        std::cout << "braking\n" << std::flush;
        std::this_thread::sleep_for(std::chrono::milliseconds{100});
      }
    });
    game.service<Prayer>("oracle", [](Call& call, const Prayer&) {
      if (call.attempt() == 1) throw std::runtime_error{"the oracle is out"};
      call.give_up("the oracle has no answer");
    });
    serve(game, Protocol{}.replicate<Look>().from_clients<Pick>(),
          {.interest = Interest{}.watch(where::sphere({10, 12})),
           .hooks = [&] { return std::make_unique<GatewayBrake>(gateway_brake); }});
    return game;
  });
}
