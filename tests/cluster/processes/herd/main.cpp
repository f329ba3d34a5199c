// A herd that has some of each kind of state, says which process does what, and can go wrong in many ways.
// All processes of a cluster must have the same flags, so what sets one apart is in the variable QUIRK.

#include <shardless/shardless.hpp>

#include <unistd.h>

#include <csignal>
#include <fstream>
#include <mutex>
#include <thread>

using namespace shardless;

namespace {

struct Flags {
  std::uint64_t crash_tick = 0;
  std::uint64_t throw_tick = 0;
  int effort = 0;
  std::uint64_t rest_tick = 0;
  std::string diary;
};

bool has_quirk(std::string_view quirk) {
  const char* const own = std::getenv("QUIRK");
  return own != nullptr && own == quirk;
}

void say(const std::string& text) {
  const std::string line = std::to_string(getpid()) + " " + text + "\n";
  [[maybe_unused]] const ssize_t written = write(STDOUT_FILENO, line.data(), line.size());
}

std::atomic<bool> dies_in_next_save = false;

struct Animal {
  int number = 0;
  std::uint64_t heard = 0;
  std::string name{};

  static void describe(auto& field) {
    // With one thread for the ticks, only a snapshot is encoded on another.
    if (dies_in_next_save && gettid() != getpid()) std::raise(SIGKILL);
    field("number", &Animal::number);
    field("heard", &Animal::heard);
    field("name", &Animal::name);
  }
};

template <int Purpose>
struct Count {
  static constexpr std::string_view shardless_name =
      std::array<std::string_view, 5>{"Bleat", "Thought", "Census", "Pasture", "Horn"}[Purpose];
  std::uint64_t value = 0;
  static void describe(auto& field) { field("value", &Count::value); }
};
using Bleat = Count<0>;
using Thought = Count<1>;
using Census = Count<2>;
using Pasture = Count<3>;
using Horn = Count<4>;

constexpr int animals = 240;
constexpr double side = 160;

void gather(Start start) {
  Random random = start.random();
  for (int number = 0; number < animals; ++number) {
    start.spawn(Position{random.uniform(0, side), random.uniform(0, side)},
                Animal{.number = number, .name = "animal " + std::to_string(number)}, Thought{});
  }
}

void graze(Query<Position, Animal> herd, Near<const Thought> near, Inbox<Bleat> bleats, Tally<Bleat> noise,
           const Census& census, const Pasture& pasture) {
  static std::once_flag once;
  for (auto [entity, position, animal] : herd) {
    std::call_once(once, say, "grazes");
    for (const auto bleat : bleats.of(entity)) animal.heard = combine(animal.heard, bleat->value);
    for (auto [other, offset, thought] : near.within(entity, 5)) {
      entity.send_after(3, other, Bleat{thought.value + census.value + pasture.value});
      noise.add(1);
    }
    position += entity.random().direction2();
  }
}

void ponder(Query<Thought, const Animal> herd) {
  static std::once_flag once;
  for (auto [entity, thought, animal] : herd) {
    std::call_once(once, say, "ponders");
    thought.value = combine(thought.value, animal.heard);
  }
}

void count(Totals<Bleat> noise, Census& census, const Time& time) {
  census.value += noise.all().count;
  if (time.tick % 5 == 0) say("tick " + std::to_string(time.tick));
}

void misbehave(const Flags& flags, Query<const Animal> herd, const Time& time) {
  std::chrono::microseconds effort{};
  for (auto [entity, animal] : herd) {
    effort += std::chrono::microseconds{flags.effort};
    if (animal.number != 0) continue;
    if (time.tick == flags.crash_tick) std::raise(SIGKILL);
    if (time.tick == flags.throw_tick) throw std::runtime_error{"stumbled"};
  }
  if (flags.rest_tick == 0 || time.tick < flags.rest_tick) std::this_thread::sleep_for(effort);
  if (time.tick == 40 && has_quirk("dies-saving-40")) dies_in_next_save = true;
}

Game make_game(const Flags& flags) {
  Game game{{.edges = Edges::wrap, .bounds = {.max = {side, side}}, .reach = 5, .tick_hz = 50}};
  game.asset(Pasture{has_quirk("other-asset") ? 2U : 1U}).global<Census>().on_start(gather);
  game.system<graze>().background<count>();
  game.system("misbehave", [&](Query<const Animal> herd, const Time& time) { misbehave(flags, herd, time); });
  game.layer("mind", {.every = 4}).system<ponder>();
  if (has_quirk("other-schema")) game.component<Horn>();
  if (has_quirk("dies-starting")) game.on_start([](Start) { std::raise(SIGKILL); });
  return game;
}

void write_diary(const Flags& flags, const World& world) {
  if (!flags.diary.empty()) std::ofstream{flags.diary, std::ios::app} << world.size() << " animals\n";
}

}  // namespace

int main(int argc, char** argv) {
  Flags flags;
  Program program{"herd"};
  program.option("--crash-tick", flags.crash_tick, "The process that has the first animal dies in this tick");
  program.option("--throw-tick", flags.throw_tick, "The first animal throws in this tick");
  program.option("--effort", flags.effort, "Microseconds that each animal takes in a tick");
  program.option("--rest-tick", flags.rest_tick, "The effort ends in this tick");
  program.output("--diary", flags.diary, "Gets one more line at the end");
  program.on_finish([&](const World& world, Result&) { write_diary(flags, world); });
  return program.run(argc, argv, [&] { return make_game(flags); });
}
