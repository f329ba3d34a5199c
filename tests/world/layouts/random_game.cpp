#include "random_game.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ostream>

#include "features.hpp"
#include "support/tags.hpp"

namespace shardless::random_game {
namespace {

struct Drift {
  Vec3 value{};
  static void describe(auto& field) { field("value", &Drift::value); }
};

/// Owns memory, so neighbours read it through a pointer.
struct Diary {
  std::string title;
  std::deque<std::uint16_t> entries;
  static void describe(auto& field) {
    field("title", &Diary::title);
    field("entries", &Diary::entries);
  }
};

/// Owns memory and no system writes it, so ghosts can point at it.
struct Heirloom {
  std::string name;
  static void describe(auto& field) { field("name", &Heirloom::name); }
};

/// Mostly stands still, and its size is no multiple of a word.
struct Rock {
  std::array<std::uint8_t, 3> colour{};
  static void describe(auto& field) { field("colour", &Rock::colour); }
};

struct Marked {};

struct Wind {
  Vec3 value{};
};

Drift any_drift(const Recipe& recipe, Random& random) {
  const Vec3 direction = random.direction3();
  return {direction * static_cast<float>(random.uniform() * recipe.world.reach)};
}

/// One in five does not hold its own entity.
Reach any_box(const Recipe& recipe, Random& random) {
  const double widest = random.chance(0.3) ? recipe.widest_box() : recipe.world.reach * 0.75;
  const auto length = [&] { return static_cast<float>(snap(recipe, random.uniform() * widest)); };
  Reach box{-Vec3{length(), length(), length()}, Vec3{length(), length(), length()}};
  if (random.chance(0.2)) box.min.x = box.max.x / 2;
  return box;
}

Rock any_rock(Random& random) {
  return {{random.below<std::uint8_t>(255), 1, random.below<std::uint8_t>(9)}};
}

double round_down(double length) { return std::floor(length / grain) * grain; }

std::uint64_t bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }

void add_movers(Game& game, const Recipe& recipe) {
  game.component<Drift>().component<Diary>().component<Rock>().component<Marked>().component<Mind>();
  game.component<Beacon>({.reach = recipe.beacon_reach()}).singleton<Wind>();
  game.asset(clumsiness_of(recipe));
  game.on_start([recipe](Start start) {
    Random random = start.random();
    for (int mover = 0; mover < recipe.movers; ++mover) {
      const Position position = anywhere(recipe, random);
      const Drift drift = any_drift(recipe, random);
      start.spawn(position, drift, Mind{random.bits()});
    }
  });
  game.system("drift", [recipe](Query<Position, const Drift> movers, const Wind& wind) {
    movers.each([&](Entity mover, Position& position, const Drift& drift) {
      position = snap(recipe, position + (drift.value + wind.value));
      stumble(recipe, mover);
    });
  });
}

void add_wind(Game& game, const Recipe& recipe) {
  game.system("blow", [reach = recipe.world.reach](Wind& wind, const Time& time) {
    wind.value.x = static_cast<float>(reach * static_cast<double>(time.tick % 3));
  });
}

void add_teleports(Game& game, const Recipe& recipe) {
  game.system("teleport", [recipe](Query<Position, With<Drift>> movers) {
    for (auto [mover, position] : movers) {
      Random random = mover.random();
      if (random.chance(0.05)) position = anywhere(recipe, random);
      if (random.chance(0.01)) position.y += snap(recipe, random.normal(0, 1e5));
    }
  });
}

void add_births_and_deaths(Game& game, const Recipe& recipe) {
  game.system("breed", [recipe](Query<Mind, const Position, const Drift> movers) {
    movers.parallel_each([&](Entity mover, Mind& mind, const Position& position, const Drift& drift) {
      Random random = mover.random();
      for (std::int64_t child = random.poisson(0.08); child > 0; --child) {
        const Position birthplace = random.chance(0.5) ? position : anywhere(recipe, random);
        mind.companion = mover.spawn(birthplace, Drift{-drift.value}, Mind{mind.memory, 0, mover.id()});
      }
      if (random.chance(0.07)) mover.despawn();
      stumble(recipe, mover);
    });
  });
}

/// Two systems that may run at the same time, and that often disagree about one entity.
void add_changing_components(Game& game, const Recipe& recipe) {
  game.system("gain", [](Query<const Mind> minds) {
    minds.parallel_each([](Entity entity, const Mind& mind) {
      Random random = entity.random();
      if (random.chance(0.3)) entity.add<Marked>();
      if (random.chance(0.3)) entity.add(Diary{std::string(mind.memory % 40, 'a'), {}});
    });
  });
  game.system("lose", [recipe](Query<With<Mind>> minds) {
    for (auto [entity] : minds) {
      Random random = entity.random();
      if (random.chance(0.3)) entity.remove<Marked>();
      if (random.chance(0.2)) entity.remove<Diary>();
      if (random.chance(0.1)) entity.add(Diary{"replaced", {7}});
      stumble(recipe, entity);
    }
  });
  game.system("write", [](Query<Diary, const Mind> writers) {
    for (auto [writer, diary, mind] : writers) diary.entries.push_front(mind.memory & 0xffffU);
  });
}

void add_many_tables(Game& game, const Recipe& /*recipe*/) { test::shuffle_tags<Mind>(game); }

void add_boxes(Game& game, const Recipe& recipe) {
  game.system("reshape", [recipe](Query<Optional<Reach>, With<Drift>> movers) {
    for (auto [mover, box] : movers) {
      Random random = mover.random();
      if (box != nullptr && random.chance(0.2)) *box = any_box(recipe, random);
      if (random.chance(0.05)) mover.add(any_box(recipe, random));
      if (random.chance(0.1)) mover.remove<Reach>();
      if (random.chance(0.03)) mover.add<Beacon>();
      if (random.chance(0.1)) mover.remove<Beacon>();
    }
  });
}

/// Enough of them, and quiet enough, for the index to stop rebuilding them.
void add_rocks(Game& game, const Recipe& recipe) {
  game.on_start([recipe](Start start) {
    Random random = start.random();
    for (int rock = 0; rock < 700; ++rock) {
      const Position position = anywhere(recipe, random);
      start.spawn(position, any_rock(random));
    }
  });
  game.system("erode", [recipe](Query<With<Rock>> rocks) {
    for (auto [rock] : rocks) {
      Random random = rock.random();
      if (random.chance(0.0002)) rock.despawn();
      if (random.chance(0.0002)) rock.add(any_rock(random));
      if (random.chance(0.0002)) rock.add(anywhere(recipe, random));
    }
  });
}

void add_leaving_space(Game& game, const Recipe& recipe) {
  game.system("vanish", [recipe](Query<Optional<const Position>, With<Mind>> minds) {
    for (auto [entity, position] : minds) {
      Random random = entity.random();
      if (position != nullptr && random.chance(0.05)) entity.remove<Position>();
      if (position == nullptr && random.chance(0.3)) entity.add(anywhere(recipe, random));
    }
  });
}

void add_faults(Game& game, const Recipe& recipe) {
  game.system("break", [](Query<Position, With<Drift>> movers) {
    for (auto [mover, position] : movers) {
      if (mover.random().chance(0.01)) position.x = std::numeric_limits<double>::quiet_NaN();
    }
  });
  // Without a system that names the tag, avatars come back by themselves.
  if (recipe.seed % 4 == 0) return;
  game.system("mend", [](Query<SetAside> broken) {
    for (auto [entity] : broken) {
      if (entity.random().chance(0.3)) entity.remove<SetAside>();
    }
  });
}

template <int Dimensions>
void add_sums(Game& game, const Recipe& recipe) {
  using Offset = glm::vec<Dimensions, float>;
  struct Totals {
    Offset pull;
    double warmth;
    std::uint64_t memories;
  };
  game.system("sum", [reach = recipe.world.reach](Query<Mind> minds, NearIn<Dimensions, const Mind> near) {
    minds.parallel_each([&](Entity entity, Mind& mind) {
      const Totals totals = near.within(entity, reach).sum([](Offset offset, const Mind& other) {
        return Totals{offset * 0.3F / (0.1F + length(offset)), other.warmth * 0.7, other.memory};
      });
      mind.warmth = totals.pull.x - totals.pull[Dimensions - 1] + static_cast<float>(totals.warmth / 1000);
      remember(mind, totals.memories);
    });
  });
}

template <int Dimensions>
void add_loops(Game& game, const Recipe& recipe) {
  using Anything = NearIn<Dimensions, Optional<const Diary>, Optional<Marked>, const Position>;
  using Rocks = NearIn<Dimensions, const Rock, Without<Mind>>;
  game.system("look", [reach = recipe.world.reach](Query<Mind> minds, Anything anything, Rocks rocks) {
    for (auto [entity, mind] : minds) {
      for (auto [id, offset, diary, marked, position] : anything.seen_by(entity)) {
        remember(mind, id.value + (marked != nullptr ? 1 : 0));
        remember(mind, bits_of(offset[Dimensions - 1] + static_cast<float>(position.x)));
        if (diary != nullptr) remember(mind, diary->title.size() + diary->entries.size());
      }
      for (auto [id, offset, rock] : rocks.within(entity, entity.random().uniform() * reach)) {
        remember(mind, id.value + rock.colour[0] + rock.colour[2]);
      }
    }
  });
}

template <int Dimensions>
void add_lookups(Game& game, const Recipe& /*recipe*/) {
  game.system("follow", [](Query<Mind, Drift> followers, NearIn<Dimensions, const Mind, const Drift> near) {
    for (auto [follower, mind, drift] : followers) {
      if (const auto companion = near.find(follower, mind.companion)) {
        const auto& [id, offset, its_mind, its_drift] = *companion;
        remember(mind, its_mind.memory);
        drift = its_drift;
      } else {
        for (auto [id, offset, its_mind, its_drift] : near.seen_by(follower)) mind.companion = id;
      }
    }
  });
}

template <int Dimensions>
void add_choices(Game& game, const Recipe& recipe) {
  using Offset = glm::vec<Dimensions, float>;
  const double reach = recipe.world.reach;
  game.system("choose", [reach](Query<Mind> minds, NearIn<Dimensions> near) {
    const auto pulls =
        near.sums(minds, reach / 3, [](Offset offset, const Mind& own) { return offset.x * own.warmth; });
    minds.parallel_each([&](Entity entity, Mind& mind) {
      remember(mind, bits_of(pulls[entity]) + pulls.count(entity));
      if (const auto other = near.nearest(entity, reach)) remember(mind, std::get<EntityId>(*other).value);
      for (auto [id, offset] : near.nearest(entity, reach / 2, 3)) remember(mind, id.value);
      if (const auto other = near.within(entity, reach / 5).pick(entity.random()))
        remember(mind, std::get<EntityId>(*other).value);
    });
  });
  game.system("inherit", [reach](Query<Mind> minds, NearIn<Dimensions, const Heirloom> near) {
    for (auto [entity, mind] : minds) {
      for (auto [id, offset, heirloom] : near.within(entity, reach))
        remember(mind, content_hash(heirloom.name));
      if (mind.memory % 8 == 0) entity.add(Heirloom{std::string(mind.memory % 50, 'h')});
    }
  });
}

void send_edits(const Recipe& recipe, const World& world, Random& random, std::vector<WorldInput>& inputs) {
  const std::vector<EntityId> ids = world.entities();
  const auto anyone = [&] { return ids.empty() ? EntityId{1} : ids[random.below(ids.size())]; };
  const auto send = [&](Bytes bytes) { inputs.push_back({0, random.below(3U), std::move(bytes)}); };
  const Drift drift = any_drift(recipe, random);
  send(edit::spawn(anywhere(recipe, random), drift, Mind{}));
  const EntityId moved = anyone();
  send(edit::set(moved, anywhere(recipe, random)));
  send(edit::set(moved, anywhere(recipe, random), Marked{}));
  send(edit::remove<Drift>(anyone()));
  send(edit::despawn(anyone()));
  send(edit::remove<SetAside>(anyone()));
}

struct Feature {
  using Rules = void (*)(Game&, const Recipe&);

  std::string_view name;
  Rules rules = nullptr;
  /// Used instead of `rules` in three dimensions.
  Rules rules_3d = nullptr;
  void (*inputs)(const Recipe&, const World&, Random&, std::vector<WorldInput>&) = nullptr;
};

constexpr std::array features{
    Feature{"wind", add_wind},
    Feature{"teleports", add_teleports},
    Feature{"births and deaths", add_births_and_deaths},
    Feature{"changing components", add_changing_components},
    Feature{"many tables", add_many_tables},
    Feature{"boxes", add_boxes},
    Feature{"rocks", add_rocks},
    Feature{"leaving space", add_leaving_space},
    Feature{"faults", add_faults},
    Feature{throws},
    Feature{"sums", add_sums<2>, add_sums<3>},
    Feature{"loops", add_loops<2>, add_loops<3>},
    Feature{"lookups", add_lookups<2>, add_lookups<3>},
    Feature{"choices", add_choices<2>, add_choices<3>},
    Feature{"spaces", add_spaces},
    Feature{.name = "edits", .inputs = send_edits},
    Feature{"subscriptions", add_subscriptions},
    Feature{.name = "gossip", .rules = add_gossip, .inputs = send_gossip},
    Feature{"requests", add_requests},
    Feature{"events", add_events},
    Feature{"tallies", add_tallies},
    Feature{"cell topics", add_cell_topics},
    Feature{.name = "attachment", .rules = add_attachment, .inputs = send_links},
    Feature{.name = "layers", .rules = add_layers, .inputs = send_field_edits},
    Feature{"edges", add_edge_walkers},
    // After the last system that acts, since an entity that it destroys on EnTT loses what it wrote.
    Feature{"hook", add_hook},
    // Last, since it takes over the systems of the others.
    Feature{"motion in a layer", move_to_a_layer},
};

bool uses(const Recipe& recipe, const Feature& feature) {
  return std::ranges::find(recipe.features, feature.name) != recipe.features.end();
}

}  // namespace

double snap(const Recipe& recipe, double length) { return recipe.on_lattice ? round_down(length) : length; }

Position snap(const Recipe& recipe, const Position& position) {
  return {snap(recipe, position.x), snap(recipe, position.y), snap(recipe, position.z)};
}

/// A third of all places are in one corner, so that cells differ in depth.
Position anywhere(const Recipe& recipe, Random& random) {
  const double share = random.chance(0.33) ? 0.2 : 1;
  Position position = recipe.area.min;
  for (int axis = 0; axis < 3; ++axis) {
    position[axis] += random.uniform() * share * (recipe.area.max[axis] - recipe.area.min[axis]);
  }
  return snap(recipe, position);
}

void remember(Mind& mind, std::uint64_t value) { mind.memory = combine(mind.memory, value); }

double Recipe::widest_box() const {
  double widest = 20 * world.reach;
  for (int axis = 0; axis < world.dimensions && world.edges == Edges::wrap; ++axis) {
    widest = std::min(widest, 0.49 * (area.max[axis] - area.min[axis]));
  }
  return snap(*this, widest);
}

double Recipe::beacon_reach() const { return std::min(3 * world.reach, widest_box()); }

std::ostream& operator<<(std::ostream& out, const Recipe& recipe) {
  const auto& [min, max] = recipe.area;
  return out << fmt::format("{}D, {} edges, split_height {}, reach {}, from {} to {}, on_lattice {}, ",
                            recipe.world.dimensions,
                            std::array{"open", "clamp", "wrap"}.at(static_cast<int>(recipe.world.edges)),
                            recipe.world.split_height, recipe.world.reach, std::array{min.x, min.y, min.z},
                            std::array{max.x, max.y, max.z}, recipe.on_lattice)
             << fmt::format("{} movers, seed {}, on_entt {}, {}", recipe.movers, recipe.seed, recipe.on_entt,
                            recipe.features);
}

std::vector<std::string> feature_names() {
  std::vector<std::string> names;
  for (const Feature& feature : features) names.emplace_back(feature.name);
  return names;
}

Game make_game(const Recipe& recipe) {
  Game game{recipe.world};
  add_movers(game, recipe);
  for (const Feature& feature : features) {
    const bool spatial = recipe.world.dimensions == 3 && feature.rules_3d != nullptr;
    const Feature::Rules rules = spatial ? feature.rules_3d : feature.rules;
    if (rules != nullptr && uses(recipe, feature)) rules(game, recipe);
  }
  return game;
}

std::vector<WorldInput> next_inputs(const Recipe& recipe, const World& world) {
  Random random{combine(recipe.seed, world.tick())};
  std::vector<WorldInput> inputs;
  for (const Feature& feature : features) {
    if (feature.inputs != nullptr && uses(recipe, feature)) feature.inputs(recipe, world, random, inputs);
  }
  return inputs;
}

}  // namespace shardless::random_game
