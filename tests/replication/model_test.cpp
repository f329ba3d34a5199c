// Random worlds, interests and networks, against a model that tries every entity with every watch.

#include "replication/test_server.hpp"
#include "testing/rehearsal_access.hpp"

namespace shardless::test {
namespace {

constexpr std::uint64_t users = 3;
constexpr double side = 256;

/// One replicated component.
struct Slot {
  std::uint64_t name;
  std::optional<Bytes> (*on_server)(const World&, EntityId);
  std::optional<Bytes> (*on_client)(const RemoteEntity&);
  Bytes (*removal)(EntityId);
};

template <class Component>
Slot slot_of() {
  static constexpr auto encoded = [](const std::optional<Component>& value) {
    return value ? std::optional{encode(*value)} : std::nullopt;
  };
  return {detail::name_hash<Component>(),
          [](const World& world, EntityId id) { return encoded(world.get<Component>(id)); },
          [](const RemoteEntity& entity) { return encoded(entity.get<Component>()); },
          [](EntityId id) { return edit::remove<Component>(id); }};
}

const std::array slots{slot_of<Purse>(), slot_of<Position>(), slot_of<Health>(), slot_of<Team>(),
                       slot_of<Bag>(),   slot_of<Friends>(),  slot_of<Boss>()};
using Values = std::array<std::optional<Bytes>, slots.size()>;

struct Record {
  Values values;
  std::set<UserId> owners;

  Values as_seen_by(UserId user) const {
    Values seen = values;
    if (seen[0] && !owners.contains(user)) seen[0] = encode(Purse{0, decode<Purse>(*seen[0]).rank});
    return seen;
  }
};

struct Question {
  UserId user;
  EntityId avatar;
  EntityId entity;
  bool is_held;
};

/// A constraint, and what it means.
struct Rule {
  Constraint constraint;
  std::function<bool(Question)> holds;
};

struct RandomInterest {
  Interest interest;
  std::vector<Rule> rules;
};

/// Positions are whole numbers and sizes are not, so that rounding decides nothing.
class Trial {
 public:
  explicit Trial(std::uint64_t seed)
      : random_(mix(seed)),
        wraps_(seed % 3 == 0),
        has_height_(seed % 3 == 1),
        names_components_(seed % 2 == 0),
        usual_(random_interest()),
        server_(
            {.world = {.dimensions = has_height_ ? 3 : 2,
                       .edges = wraps_ ? Edges::wrap : Edges::open,
                       .bounds = wraps_ ? Box{.max = {side, side}} : Box{},
                       .tick_hz = 20},
             .protocol = usual_protocol({.position_step = 0.25}),
             .gateway = {.interest = usual_.interest, .bytes_per_second = seed % 5 == 0 ? 5000.0 : 256'000},
             .run = {.seed = seed, .threads = 1, .workers = 1 + random_.below(3), .shuffle = seed % 4},
             .seed = seed,
             .gateways = 2}) {
    server_.rehearsal.live().subscribe({}, [this](const auto&) { remember(); });
    for (std::uint64_t user = 1; user <= users; ++user) {
      Client& client = server_.rehearsal.connect(UserId{user}, {.gateway = user % 2});
      clients_.push_back(&client);
      client.on_enter([this, user](const RemoteEntity& entity) {
        EXPECT_TRUE(in_view_.emplace(user, entity.id()).second);
        check_state(UserId{user}, entity);
      });
      client.on_change([this, user](const RemoteEntity& entity) { check_state(UserId{user}, entity); });
      client.on_leave([this, user](const RemoteEntity& entity, Departure why) {
        EXPECT_EQ(in_view_.erase({user, entity.id()}), 1U);
        EXPECT_FALSE(why == Departure::destroyed && world().alive(entity.id()));
      });
    }
    while (ids_.size() < 40) ids_.push_back(spawn());
    server_.step();
    for (std::uint64_t user = 1; user <= users; ++user) server_.set(any_id(), avatar_of(user));
  }

  void storm() {
    for (int tick = 0; tick < 80; ++tick) {
      if (tick % 40 == 0) {
        const double delay = random_.uniform(0, 300);
        server_.rehearsal.set_network(
            {delay, random_.uniform(0, delay), random_.uniform(0, 0.3), random_.uniform(0, 0.3)});
        RehearsalAccess::set_slowdown(server_.rehearsal, random_.chance(0.2) ? random_.below(5U) : 0);
      }
      for (int edits = random_.below(6); edits > 0; --edits) random_.chance(0.6) ? edit_value() : edit_role();
      // The gateways fall behind, and have to cover several ticks at once.
      if (random_.chance(0.1))
        server_.rehearsal.live().step(random_.chance(0.03) ? 130 : 1 + random_.below(4));
      server_.step();
    }
  }

  void calm() {
    for (const EntityId id : ids_) {
      server_.submit(edit::remove<Movement>(id));
      server_.submit(edit::remove<Healing>(id));
    }
    server_.rehearsal.set_network({});
    RehearsalAccess::set_slowdown(server_.rehearsal, 0);
    server_.step(80);
  }

  void check_views() {
    for (const Client* client : clients_) {
      ASSERT_EQ(client->state(), Client::State::connected) << client->problem();
      const EntityId avatar = avatar_in_world(client->user());
      EXPECT_EQ(client->avatar(), avatar);
      for (const RemoteEntity& entity : client->entities()) EXPECT_TRUE(world().alive(entity.id()));
      for (const EntityId id : world().entities()) {
        const auto entity = client->find(id);
        const Values expected = selected({client->user(), avatar, id, entity.has_value()});
        EXPECT_EQ(entity ? values_of(*entity) : Values{}, expected)
            << "user " << client->user().value << ", entity " << to_string(id) << ", tick " << world().tick();
        EXPECT_EQ(entity.has_value(), expected != Values{});
      }
    }
    EXPECT_EQ(server_.log, "");
  }

  std::size_t states_checked = 0;

 private:
  const World& world() const { return server_.world(); }
  EntityId any_id() { return ids_.empty() ? EntityId{1} : ids_[random_.below(ids_.size())]; }
  double whole(std::int64_t low, std::int64_t high) {
    return static_cast<double>(random_.between(low, high));
  }
  DVec3 vector(std::int64_t low, std::int64_t high) {
    return {whole(low, high), whole(low, high), has_height_ ? whole(low / 4, high / 4) : 0};
  }
  Position place() { return Position::at(wraps_ ? vector(0, 255) : vector(-128, 127)); }
  EntityId spawn() {
    return server_.spawn(place(), Movement{vector(-2, 2)}, Health{}, Team{random_.below<std::uint8_t>(3)});
  }

  std::set<UserId> owners_of(EntityId id) const {
    return {world().get<Avatar>(id).value_or(Avatar{}).user, world().get<Owner>(id).value_or(Owner{}).user};
  }

  EntityId avatar_in_world(UserId user) const {
    for (const EntityId id : world().entities()) {
      if (world().get<Avatar>(id).value_or(Avatar{}).user == user) return id;
    }
    return {};
  }

  DVec3 shortest(DVec3 way) const {
    return wraps_ ? DVec3{std::remainder(way.x, side), std::remainder(way.y, side), 0} : way;
  }

  Rule shape(bool may_have_margin = true) {
    const int kind = random_.below(4);
    const bool is_relative = kind == 3 || random_.chance(0.7);
    const DVec3 centre = kind == 3 ? DVec3{} : (is_relative ? vector(-20, 20) : place().xyz());
    const double size = whole(5, 90) + 0.5;
    const double margin = may_have_margin ? whole(0, 1) * 10 : 0;
    const Distance distance{size, size + margin};
    const Position at = Position::at(centre);
    const std::array constraints{
        is_relative ? where::sphere(distance, centre) : where::sphere_at(at, distance),
        is_relative ? where::cylinder(distance, centre) : where::cylinder_at(at, distance),
        is_relative ? where::box(Vec3{DVec3{size}}, margin, centre)
                    : where::box_at({at - DVec3{size}, at + DVec3{size}}, margin),
        where::cone(distance, 1, {0, 1, 0})};
    return {constraints[kind], [=, this](Question question) {
              const auto origin = is_relative ? world().get<Position>(question.avatar) : Position{};
              const auto position = world().get<Position>(question.entity);
              if (!origin || !position) return false;
              const DVec3 way = shortest(position->xyz() - origin->xyz() - centre);
              const double most = size + (question.is_held ? margin : 0);
              if (kind == 1) return std::hypot(way.x, way.y) <= most;
              if (kind == 2) return std::max({std::abs(way.x), std::abs(way.y), std::abs(way.z)}) <= most;
              return length(way) <= most && (kind == 0 || way.y >= length(way) * std::cos(1));
            }};
  }

  Rule property() {
    const auto team = [this](EntityId id) {
      const auto own = world().get<Team>(id);
      return own ? own->id : -1;
    };
    const EntityId named = any_id();
    const std::array<Rule, 7> rules{{
        {where::everything(), [](Question) { return true; }},
        {where::entity(named), [named](Question asked) { return asked.entity == named; }},
        {where::owned(), [this](Question asked) { return owners_of(asked.entity).contains(asked.user); }},
        {where::has<Boss>(), [this](Question asked) { return world().get<Boss>(asked.entity).has_value(); }},
        {where::equals(&Team::id, 1), [team](Question asked) { return team(asked.entity) == 1; }},
        {where::same(&Team::id),
         [team](Question asked) {
           return team(asked.entity) >= 0 && team(asked.entity) == team(asked.avatar);
         }},
        {where::referenced_by(&Friends::others),
         [this](Question asked) {
           const Friends friends = world().get<Friends>(asked.avatar).value_or(Friends{});
           return std::ranges::count(friends.others, asked.entity) != 0;
         }},
    }};
    return rules[random_.below(rules.size())];
  }

  Rule rule(int depth) {
    if (depth == 0 || random_.chance(0.5)) return random_.chance(0.65) ? shape() : property();
    const Rule left = rule(depth - 1);
    if (random_.chance(0.2)) {
      return {!left.constraint, [left](Question question) {
                question.is_held = !question.is_held;
                return !left.holds(question);
              }};
    }
    const Rule right = rule(depth - 1);
    if (random_.chance(0.5))
      return {left.constraint && right.constraint,
              [=](Question asked) { return left.holds(asked) && right.holds(asked); }};
    return {left.constraint || right.constraint,
            [=](Question asked) { return left.holds(asked) || right.holds(asked); }};
  }

  /// Its rule holds only for so many of the nearest.
  Rule nearest(std::uint32_t count) {
    const Rule among = random_.chance(0.5) ? property() : shape(false);
    return {among.constraint, [=, this](Question asked) {
              const auto origin = world().get<Position>(asked.avatar);
              const auto rank = [&](EntityId id) -> std::optional<std::pair<double, EntityId>> {
                const auto position = world().get<Position>(id);
                if (!origin || !position || !among.holds({asked.user, asked.avatar, id, false})) return {};
                const DVec3 way = shortest(position->xyz() - origin->xyz());
                return std::pair{dot(way, way), id};
              };
              const auto own = rank(asked.entity);
              return own && std::ranges::count_if(world().entities(), [&](EntityId id) {
                              return rank(id).value_or(*own) < *own;
                            }) < count;
            }};
  }

  RandomInterest random_interest() {
    RandomInterest made;
    for (int watches = 1 + random_.below(3); watches > 0; --watches) {
      constexpr std::array rates{0.0, 0.0, 7.0, 2.0, 0.7};
      const std::uint32_t count = random_.chance(0.15) ? 1 + random_.below(8U) : 0;
      made.interest.watch(made.rules.emplace_back(count != 0 ? nearest(count) : rule(2)).constraint,
                          {.hz = rates[random_.below(rates.size())], .nearest = count});
      for (const Slot& slot : slots) {
        if (names_components_ && random_.chance(0.4))
          made.interest.watches.back().components.push_back(slot.name);
      }
    }
    return made;
  }

  void edit_value() {
    const EntityId id = any_id();
    switch (random_.below(10)) {
      case 0:
        return server_.set(id, place());
      case 1:
        return server_.set(id, Movement{vector(-9, 9)});
      case 2:
        return server_.set(id, Health{static_cast<int>(random_.bits() >> random_.below(64))});
      case 3:
        return server_.set(id, Healing{1 + random_.below<std::uint64_t>(5)});
      case 4:
        return server_.set(id, Team{random_.below<std::uint8_t>(3)});
      case 5:
        return server_.set(id, Purse{random_.below(1000), random_.below(3)});
      case 6:
        return server_.set(id, Bag{std::vector(random_.chance(0.1) ? 400 : 2, random_.below(1 << 30))});
      case 7:
        return server_.set(id, Boss{});
      default:
        server_.submit(slots[random_.below(slots.size())].removal(id));
    }
  }

  void edit_role() {
    const UserId user{1 + random_.below(users)};
    const EntityId avatar = avatar_in_world(user);
    const EntityId id = any_id();
    const int choice = random_.below(20);
    if (choice < 5) {
      server_.despawn(id);
      *std::ranges::find(ids_, id) = spawn();
    } else if (choice < 9) {
      server_.set(id, Owner{user});
    } else if (choice == 9) {
      server_.set(id, AlwaysRelevant{});
    } else if (choice == 10) {
      server_.submit(edit::remove<AlwaysRelevant>(id));
    } else if (choice == 11 || !avatar) {
      if (avatar && random_.chance(0.7)) server_.submit(edit::remove<Avatar>(avatar));
      server_.set(id, Avatar{user});
    } else if (choice == 12) {
      server_.submit(edit::remove<Interest>(avatar));
    } else if (choice < 15) {
      server_.set(avatar, Friends{id, {any_id(), any_id()}});
    } else {
      server_.set(avatar, (interests_[avatar] = random_interest()).interest);
    }
  }

  void remember() {
    for (const EntityId id : world().entities()) {
      Record record{{}, owners_of(id)};
      for (std::size_t index = 0; index < slots.size(); ++index)
        record.values[index] = slots[index].on_server(world(), id);
      auto& past = history_[id];
      if (past.empty() || past.rbegin()->second.values != record.values ||
          past.rbegin()->second.owners != record.owners)
        past.emplace(world().tick(), std::move(record));
    }
  }

  static Values values_of(const RemoteEntity& entity) {
    Values values;
    for (std::size_t index = 0; index < slots.size(); ++index) values[index] = slots[index].on_client(entity);
    return values;
  }

  void check_state(UserId user, const RemoteEntity& entity) {
    ++states_checked;
    const auto& past = history_.at(entity.id());
    const auto later = past.upper_bound(entity.tick());
    const Values values = values_of(entity);
    if (!names_components_) {
      EXPECT_EQ(values, std::prev(later)->second.as_seen_by(user)) << "tick " << entity.tick();
      return;
    }
    // A slower component may be older. The two parts of a purse may be of two ticks.
    for (std::size_t index = 1; index < slots.size(); ++index) {
      const auto is_it = [&](const auto& entry) { return entry.second.values[index] == values[index]; };
      EXPECT_TRUE(!values[index] || std::any_of(std::make_reverse_iterator(later), past.rend(), is_it))
          << "component " << index << ", tick " << entity.tick();
    }
  }

  Values selected(Question question) const {
    Values values = history_.at(question.entity).rbegin()->second.as_seen_by(question.user);
    if (question.entity == question.avatar || world().get<AlwaysRelevant>(question.entity)) return values;
    const RandomInterest& own =
        world().get<Interest>(question.avatar) ? interests_.at(question.avatar) : usual_;
    for (std::size_t index = 0; index < slots.size(); ++index) {
      bool is_wanted = false;
      for (std::size_t watch = 0; watch < own.rules.size(); ++watch) {
        const auto& names = own.interest.watches[watch].components;
        is_wanted = is_wanted || ((names.empty() || std::ranges::count(names, slots[index].name) != 0) &&
                                  own.rules[watch].holds(question));
      }
      if (!is_wanted) values[index].reset();
    }
    return values;
  }

  Random random_;
  bool wraps_;
  bool has_height_;
  bool names_components_;
  std::vector<EntityId> ids_;
  RandomInterest usual_;
  std::map<EntityId, RandomInterest> interests_;
  /// By the tick of each change.
  std::map<EntityId, std::map<std::uint64_t, Record>> history_;
  std::set<std::pair<std::uint64_t, EntityId>> in_view_;
  TestServer server_;
  std::vector<const Client*> clients_;
};

TEST(Model, EachStateIsTheServersAndAQuietViewIsWhatTheInterestSelects) {
  const char* const asked = std::getenv("SHARDLESS_MODEL_SEEDS");
  const std::uint64_t seeds = asked != nullptr ? std::stoull(asked) : 12;
  for (std::uint64_t seed = 1; seed <= seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Trial trial{seed};
    for (int round = 0; round < 3 && !HasFailure(); ++round) {
      trial.storm();
      trial.calm();
      trial.check_views();
    }
    EXPECT_GT(trial.states_checked, 100U);
  }
}

}  // namespace
}  // namespace shardless::test
