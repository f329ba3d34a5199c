#include "protocol.hpp"

#include <shardless/shardless.hpp>

using namespace medley;

namespace {

constexpr double side = 100;

/// Metres in each tick.
struct Pace {
  Vec2 step{};
  static void describe(auto& field) { field("step", &Pace::step); }
};

struct Walker {};

Position anywhere(Random& random) { return {random.uniform(0, side), random.uniform(0, side)}; }

void spawn_actor(const auto& source, Random& random) {
  const Position place = anywhere(random);
  source.spawn(place, Pace{0.7F * random.direction2()}, Medley{}, Packed{}, Orientation{});
}

/// Near the ends of its range, near its former value, or anywhere.
template <class Number>
void change_integer(Number& number, Random& random) {
  const auto former = std::uint64_t{static_cast<std::make_unsigned_t<Number>>(number)};
  const std::array<std::uint64_t, 5> near{0, std::uint64_t{1} << (8 * sizeof number - 1), former,
                                          former + (random.bits() >> random.below(64U)), random.bits()};
  if (!random.chance(0.2)) return;
  const std::uint64_t chosen = near[random.below(near.size())];
  number = static_cast<Number>(chosen + random.between(-2, 2));
}

double step_of_any_size(Random& random) {
  const double fraction = random.uniform(-1, 1);
  return std::ldexp(fraction, 8 - random.below(12));
}

template <class Number>
void change_float(Number& number, Random& random) {
  const std::array odd{0.0, -0.0, 1e-40, -3e38, HUGE_VAL, -HUGE_VAL, std::nan("")};
  const double former = std::abs(number) < 1e30 ? number : 0;
  const double next = random.chance(0.1) ? odd[random.below(odd.size())] : former + step_of_any_size(random);
  if (random.chance(0.5)) number = static_cast<Number>(next);
}

void change(Medley& value, Random& random) {
  const auto integers = [&](auto&... numbers) { (change_integer(numbers, random), ...); };
  const unsigned one_of_few = random.below(3U);
  integers(value.i8, value.u8, value.i16, value.u16, value.i32, value.u32, value.i64, value.u64,
           value.id.value, value.few[one_of_few], value.many[random.below(33U)]);
  change_float(value.f32, random);
  change_float(value.f64, random);
  change_float(value.vector.y, random);
  if (!random.chance(0.2)) return;
  value.flag = random.chance(0.5);
  value.mood = random.chance(0.5) ? Mood::wild : Mood::calm;
  value.text = std::string(random.below(3U), 'a');
  if (random.chance(0.5)) value.text += "é€😀";
  value.maybe = random.chance(0.5) ? std::nullopt : std::optional{Label{255, value.text}};
  value.table[value.text].push_back(value.i64);
  if (random.chance(0.2)) value.table.clear();
}

void change(Packed& value, Random& random) {
  const auto floats = [&](auto&... numbers) { (change_float(numbers, random), ...); };
  floats(value.stepped, value.fine, value.turn, value.fine_turn);
  const auto integers = [&](auto&... numbers) { (change_integer(numbers, random), ...); };
  integers(value.count, value.large, value.gold, value.secret);
  if (!random.chance(0.3)) return;
  value.bounded = static_cast<float>(random.uniform(-2, 4));
  value.mood = random.chance(0.5) ? Mood::wild : Mood::calm;
  for (double& number : value.spin) number = random.normal();
  const unsigned samples = random.below(3U);
  value.samples.assign(samples, static_cast<float>(random.normal(0, 100)));
}

void act(Query<Position, Medley, Packed, Orientation, Optional<const Avatar>> actors) {
  for (auto [actor, position, medley, packed, orientation, avatar] : actors) {
    Random random = actor.random();
    change(medley, random);
    change(packed, random);
    if (random.chance(0.2)) {
      const Vec3 axis = random.direction3();
      orientation = Orientation::around(axis, random.uniform(-7, 7));
    }
    if (avatar != nullptr) continue;
    const int event = random.below(150);
    if (event == 0) {
      actor.despawn();
      spawn_actor(actor, random);
    } else if (event == 1) {
      position = anywhere(random);
    } else if (event == 2) {
      actor.add(Bag{std::vector<std::uint32_t>(400, static_cast<std::uint32_t>(random.bits()))});
    } else if (event < 12) {
      actor.remove<Bag>();
    } else if (event < 14) {
      actor.add(Boss{});
    } else if (event < 16) {
      actor.remove<Boss>();
    }
  }
}

void walk(Query<Position, const Pace> walkers) {
  for (auto [walker, position, pace] : walkers) position += pace.step;
}

void greet(Mail<Unclaimed<Connected>> newcomers) {
  // In the corner, so that it sees entities wrap.
  for (const auto newcomer : newcomers)
    newcomer.spawn(Position{}, Avatar{newcomer.sender().user}, Medley{}, Packed{}, Orientation{});
}

void populate(Mail<Unclaimed<Populate>> orders) {
  for (const auto order : orders) {
    Random random = order.random();
    for (int left = order->actors; left > 0; --left) spawn_actor(order, random);
    for (int left = order->walkers; left > 0; --left) {
      const Position place = anywhere(random);
      order.spawn(place, Pace{0.1F * random.direction2()}, Walker{});
    }
  }
}

void answer(Mail<Unclaimed<Medley>> medleys, Mail<Unclaimed<Blip>> blips,
            Mail<Unclaimed<Question>> questions) {
  for (const auto medley : medleys)
    medley.send(client_of(medley.sender().user), Heard{*medley, fields_of<Medley>(*medley)});
  for (const auto blip : blips) blip.send(client_of(blip.sender().user), Blip{blip->text});
  for (const auto question : questions) {
    if (question->number > 0) question.reply(Question{2 * question->number});
    if (question->number < 0) question.send(client_of(question.sender().user), Kick{"for rudeness"});
  }
}

struct Greeter : GatewayHooks {
  void on_connect(Relay& relay, UserId user) override {
    relay.send_bytes(user, encode(user.value), Reliability::reliable);
  }
};

}  // namespace

int main(int argc, char** argv) {
  Game game{{.edges = Edges::wrap, .bounds = {.max = {side, side}}, .tick_hz = 60}};
  game.component<Walker>().component<Bag>().component<Boss>();
  game.system<act>().system<walk>().background<greet>().background<populate>().background<answer>();
  serve(game, protocol(),
        {.interest = Interest{}
                         .watch(where::sphere(25))
                         .watch(where::sphere(40), {.hz = 10})
                         .watch(where::has<Walker>(), {.hz = 30}),
         .shows_cells = true,
         .hooks = [] { return std::make_unique<Greeter>(); }});
  return run(game, argc, argv);
}
