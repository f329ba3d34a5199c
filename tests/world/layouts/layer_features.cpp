// The features that use layers and attachment.

#include "features.hpp"

namespace shardless::random_game {
namespace {

/// Each number has a layer of its own, which folds all that it observes into this.
template <int Number>
struct Thought {
  static constexpr std::string_view shardless_name = Number == 0 ? "Plan" : "Mood";

  Mind mind{};
  std::vector<std::uint8_t> notes{};

  static void describe(auto& field) {
    field("mind", &Thought::mind);
    field("notes", &Thought::notes);
  }
};
using Plan = Thought<0>;
using Mood = Thought<1>;

struct Memo {
  std::uint64_t value = 0;
  std::string words{};
  static void describe(auto& field) {
    field("value", &Memo::value);
    field("words", &Memo::words);
  }
};

/// Every layer adds and removes it.
struct Badge {
  std::uint64_t value = 0;
  static void describe(auto& field) { field("value", &Badge::value); }
};

Mind& mind_in(Mind& mind) { return mind; }
Mind& mind_in(auto& thought) { return thought.mind; }

LayerOptions any_layer(const Recipe& recipe, std::uint64_t salt) {
  Random random{combine(recipe.seed, salt)};
  LayerOptions options{
      .every = random.below(5U) + 1, .threads = random.below(2) + 1, .workers = random.below(3)};
  if (random.chance(0.6)) options.reach = random.chance(0.5) ? recipe.beacon_reach() : recipe.world.reach;
  return options;
}

/// The same dealings with messages and other entities, for any layer.
template <class Own>
void add_dealings(auto& layer, const std::string& name, const Recipe& recipe) {
  layer.system(name + " acts", [recipe](Query<Own, Optional<const Badge>> actors, Tally<Badge> tally) {
    actors.parallel_each([&](Entity actor, Own& own, const Badge* badge) {
      Mind& mind = mind_in(own);
      Random random = actor.random();
      if (badge != nullptr) remember(mind, badge->value);
      const Destination to = any_destination(recipe, random, mind.companion);
      if (random.chance(0.15))
        actor.send_after(random.between(1, 3), to, Memo{mind.memory, "a long enough memo"});
      if (random.chance(0.1)) remember(mind, actor.request(to, Memo{}, random.between(2, 9)).value);
      if (random.chance(0.2)) actor.add(Badge{mind.memory});
      if (random.chance(0.2)) actor.remove<Badge>();
      if (random.chance(0.1)) actor.add<Plan>();
      stumble(recipe, actor);
      if (random.chance(0.1)) actor.add(Mood{mind});
      if (random.chance(0.03)) actor.remove<Plan>();
      if (random.chance(0.02)) actor.add(anywhere(recipe, random));
      if (random.chance(0.01)) actor.remove<Position>();
      if (random.chance(0.005)) actor.add(Position{HUGE_VAL, 0});
      if (random.chance(0.02)) mind.companion = actor.spawn(anywhere(recipe, random), Mind{}, Plan{}, Mood{});
      if (random.chance(0.02)) actor.despawn();
      tally.add_to(mind.memory % 3, random.normal());
    });
  });
  layer.system(name + " reads", [](Inbox<Memo, Own> memos, Inbox<Returned<Memo>, Own> returned,
                                   Mail<Memo> mail) {
    for (auto [memo, reader, own] : memos) {
      Mind& mind = mind_in(own);
      remember(mind, combine(memo->value + memo->words.size(), memo.sent_tick() + memo.request_id().value));
      if (memo.sender().entity) mind.companion = memo.sender().entity;
      if (mind.memory % 2 == 0) remember(mind, memo.reply(Memo{mind.memory}) ? 1 : 0);
    }
    for (auto [memo, reader, own] : returned) remember(mind_in(own), memo->value + memo.refused_by().value);
    for (const auto memo : mail) memo.send(memo.sender().entity, Memo{memo.random().bits()});
  });
}

template <int Dimensions, class Own, class Other>
void add_thinking(Layer& layer, const std::string& name, double reach) {
  using Others = NearIn<Dimensions, const Mind, Optional<const Other>>;
  layer.system(name + " looks", [reach](Query<Own> thinkers, Others near, const Time& time) {
    for (auto [thinker, own] : thinkers) {
      // Some values stay as they were, and so are not sent back.
      if (thinker.random().chance(0.2)) continue;
      for (auto [id, offset, mind, other] : near.seen_by(thinker)) {
        remember(own.mind, id.value + mind.memory + (other != nullptr ? other->mind.memory : 0));
        own.mind.companion = id;
      }
      own.mind.warmth =
          time.step +
          near.within(thinker, reach).sum([](auto offset, const Mind&, const Other*) { return offset.x; });
      own.notes.push_back(own.mind.memory & 0xffU);
    }
  });
}

template <class Own, class Other>
void add_thinking_layer(Game& game, const Recipe& recipe) {
  const std::string name{Own::shardless_name};
  const LayerOptions options = any_layer(recipe, content_hash(name));
  Layer layer = game.layer(name, options);
  (recipe.world.dimensions == 2
       ? add_thinking<2, Own, Other>
       : add_thinking<3, Own, Other>)(layer, name, options.reach.value_or(recipe.world.reach));
  add_dealings<Own>(layer, name, recipe);
}

double attachment_reach(const Recipe& recipe) { return recipe.world.reach / 2; }

/// Long chains go beyond the reach, which is a fault.
Attached any_link(const Recipe& recipe, Random& random, EntityId parent) {
  const auto length = [&] { return snap(recipe, random.uniform(-0.6, 0.6) * attachment_reach(recipe)); };
  const Vec3 offset{DVec3{length(), length(), length()}};
  const Vec3 axis = random.direction3();
  return {parent, offset, recipe.on_lattice ? Orientation{} : Orientation::around(axis, random.normal()),
          random.chance(0.2) ? WithoutParent::despawn : WithoutParent::detach};
}

}  // namespace

void add_layers(Game& game, const Recipe& recipe) {
  game.message<Memo>({.inbox_limit = 3});
  add_thinking_layer<Plan, Mood>(game, recipe);
  add_thinking_layer<Mood, Plan>(game, recipe);
  add_dealings<Mind>(game, "Mind", recipe);
  game.background("review", [recipe](Background worker, Totals<Badge> totals, Mail<Unclaimed<Memo>> lost) {
    Random random = worker.random();
    std::uint64_t digest = content_hash(encode(totals.all()));
    for (const auto memo : lost) digest = combine(digest, memo->value);
    worker.send(any_destination(recipe, random, {}), Memo{digest});
  });
}

void send_field_edits(const Recipe& /*recipe*/, const World& world, Random& random,
                      std::vector<WorldInput>& inputs) {
  std::vector<EntityId> ids;
  world.each<With<Plan>>([&](EntityId id) { ids.push_back(id); });
  std::ranges::sort(ids);
  for (const EntityId id : ids) {
    if (random.chance(0.2)) inputs.push_back({0, 0, edit::set_field<Plan>(id, "mind.memory", random.bits())});
    if (random.chance(0.2)) inputs.push_back({0, 0, edit::set_field<Plan>(id, "notes[0]", std::uint8_t{1})});
  }
}

void add_attachment(Game& game, const Recipe& recipe) {
  game.definition().world.attachment_reach = attachment_reach(recipe);
  game.system("ride", [recipe](Query<Mind, Optional<Attached>, Optional<Orientation>> riders) {
    for (auto [rider, mind, link, orientation] : riders) {
      Random random = rider.random();
      if (link != nullptr && random.chance(0.05)) *link = any_link(recipe, random, mind.companion);
      if (link != nullptr && random.chance(0.1)) *link = any_link(recipe, random, link->parent);
      if (orientation != nullptr) *orientation = *orientation * any_link(recipe, random, {}).turn;
      if (random.chance(0.08)) rider.add(any_link(recipe, random, mind.companion));
      if (random.chance(0.08)) rider.remove<Attached>();
      if (random.chance(0.1)) rider.add<Orientation>();
      if (random.chance(0.04))
        mind.companion = rider.spawn(any_link(recipe, random, rider.id()), Mind{0, 0, rider.id()});
    }
  });
}

/// Chains of far-flung entities, some of which close into a cycle.
void send_links(const Recipe& recipe, const World& world, Random& random, std::vector<WorldInput>& inputs) {
  std::vector<EntityId> ids;
  world.each<With<Mind>>([&](EntityId id) { ids.push_back(id); });
  if (ids.empty()) return;
  std::ranges::sort(ids);
  const EntityId first = ids[random.below(ids.size())];
  EntityId child = first;
  for (int link = random.below(6); link >= 0; --link) {
    const EntityId parent = link == 0 && random.chance(0.3) ? first : ids[random.below(ids.size())];
    inputs.push_back({0, 0, edit::set(std::exchange(child, parent), any_link(recipe, random, parent))});
  }
}

/// Takes the systems that write `Position` or, since a hook writes much else too, all of the base layer.
void move_to_a_layer(Game& game, const Recipe& recipe) {
  using detail::Parameter;
  auto& systems = game.definition().systems;
  const auto any_parameter = [](const auto& system, const auto& test) {
    return std::ranges::any_of(system.parameters, test);
  };
  const auto is_cell = [](const Parameter& parameter) { return parameter.kind == Parameter::Kind::cell; };
  const auto writes_position = [](const Parameter& parameter) {
    return std::ranges::any_of(parameter.terms, [](const detail::QueryTerm& term) {
      return term.type == &detail::value_type<Position> && term.use == detail::Use::write;
    });
  };
  const bool has_hook =
      std::ranges::any_of(systems, [&](const auto& one) { return any_parameter(one, is_cell); });
  Layer layer = game.layer("motion", any_layer(recipe, 0));
  if (has_hook) claim_what_the_hook_writes(layer);
  for (detail::SystemDefinition& system : systems) {
    if (system.layer == 0 && (has_hook || any_parameter(system, writes_position)))
      system.layer = game.definition().layers.size();
  }
}

}  // namespace shardless::random_game
