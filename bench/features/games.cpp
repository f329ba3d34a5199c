// Each game uses one feature about once for each person and tick, and counts that in `Person::visits`.

#include <fmt/format.h>

#include "features/town.hpp"

#ifdef WITH_ENTT
#include <shardless/entt/store.hpp>
#endif

namespace town {
namespace {

struct Letter {
  float amount = 0;
  std::uint32_t subject = 0;
  static void describe(auto& field) {
    field("amount", &Letter::amount);
    field("subject", &Letter::subject);
  }
};

struct Thanks {};

void read_letters(Inbox<Letter, Person> letters) {
  for (auto [letter, reader, person] : letters) {
    person.wealth += letter->amount;
    ++person.visits;
  }
}

Game with_messages(int people) {
  return make_town(people).system<read_letters>().system("write", [](Query<const Person> writers) {
    for (auto [writer, person] : writers) {
      if (person.acquaintance) writer.send(person.acquaintance, Letter{1, person.number});
    }
  });
}

Game with_requests(int people) {
  Game game = make_town(people);
  game.system("ask", [](Query<const Person> askers) {
    for (auto [asker, person] : askers) {
      if (person.acquaintance) asker.request(person.acquaintance, Letter{1, person.number}, 30);
    }
  });
  game.system("answer", [](Inbox<Letter, const Person> letters) {
    for (auto [letter, reader, person] : letters) letter.reply(Thanks{});
  });
  return game.system("be thanked", [](Inbox<Thanks, Person> answers) {
    for (auto [thanks, asker, person] : answers) ++person.visits;
  });
}

Game with_topics(int people) {
  constexpr int guild_size = 40;
  const auto guild_of = [=](const Person& person) { return Topic{"guild", person.number / guild_size}; };
  const auto join = [=](Start start, const Position& home, const Walk& walk, const Person& person) {
    return start.spawn(home, walk, person, Subscriptions{{guild_of(person)}});
  };
  return make_town(people, join)
      .system<read_letters>()
      .system("announce", [=](Query<const Person> members, const Time& time) {
        for (auto [member, person] : members) {
          if ((person.number + time.tick) % guild_size == 0)
            member.send(guild_of(person), Letter{1, person.number});
        }
      });
}

Game with_areas(int people) {
  Game game = make_town(people);
  game.message<Letter>({.needs_reader = false}).system<read_letters>();
  return game.system("shout", [](Query<const Position, const Person> shouters, const Time& time) {
    for (auto [shouter, position, person] : shouters) {
      if ((person.number + time.tick) % 20 == 0)
        shouter.send(Sphere{position, 2 + (person.age / 6.0)}, Letter{1, person.number});
    }
  });
}

/// Each has one timer of up to two seconds, so most of them only wait.
Game with_timers(int people) {
  const auto set_timer = [](Start start, const Position& home, const Walk& walk, const Person& person) {
    const EntityId id = start.spawn(home, walk, person);
    start.send_after(start.random().between(1, 60), id, Letter{});
    return id;
  };
  return make_town(people, set_timer).system("wake", [](Inbox<Letter, Person> alarms) {
    for (auto [alarm, sleeper, person] : alarms) {
      ++person.visits;
      sleeper.send_after(sleeper.random().between(1, 60), sleeper.id(), Letter{});
    }
  });
}

Game with_events(int people) {
  Game game = make_town(people);
  game.system("earn", [](Query<const Person> workers, Events<Letter> payments) {
    for (auto [worker, person] : workers) {
      if (person.age >= 18 && person.age < 65) payments.push(worker, Letter{3});
    }
  });
  game.system("spend", [](Query<const Person> buyers, Events<Letter> payments) {
    for (auto [buyer, person] : buyers) {
      if (person.health > 50) payments.push(buyer, Letter{-2});
    }
  });
  return game.system("settle", [](Drain<Letter, Person> payments) {
    for (auto [payment, payee, person] : payments) {
      person.wealth += payment.amount;
      ++person.visits;
    }
  });
}

/// It changes everyone in every fourth tick.
Game with_layer(int people) {
  Game game = make_town(people);
  game.layer("minds", {.every = 4}).system("think", [](Query<Walk, Person> thinkers) {
    for (auto [thinker, walk, person] : thinkers) {
      if (person.age % 4 == 0) walk.velocity = {-walk.velocity.y, walk.velocity.x};
      ++person.visits;
    }
  });
  return game;
}

/// Half of the people ride on the one who was born before them, who may ride too.
Game with_attachment(int people) {
  const auto mount = [last = std::make_shared<EntityId>()](Start start, const Position& home,
                                                           const Walk& walk, const Person& person) {
    const bool rides = person.age % 2 == 0 && person.number % 8 != 0;
    return *last = rides ? start.spawn(Attached{.parent = *last, .offset = {0.5F, 0, 0.25F}}, Orientation{},
                                       person)
                         : start.spawn(home, walk, Orientation::heading(person.age), person);
  };
  return make_town(people, mount, 4).system("ride", [](Query<Person, const Attached, const Position> riders) {
    for (auto [rider, person, attached, position] : riders) ++person.visits;
  });
}

/// Keeps an object for each entity of its cell, as a physics engine would, and writes each back by id.
class Scene : public CellHooks {
 public:
  void entity_arrived(Cell& cell, EntityId id) override {
    if (const Person* person = cell.get<Person>(id)) bodies_[id] = person->wealth;
  }
  void entity_leaving(const Cell& /*cell*/, EntityId id, Leaving /*why*/) override { bodies_.erase(id); }

  void tick(Cell& cell) {
    for (auto& [id, wealth] : bodies_) {
      Person& person = *cell.modify<Person>(id);
      person.wealth = ++wealth;
      ++person.visits;
    }
  }

 private:
  std::unordered_map<EntityId, float> bodies_;
};

Game with_hooks(int people) { return make_town(people).hooks<Scene>(); }

#ifdef WITH_ENTT
Game with_entt(int people) {
  Game game = make_town(people);
  return use_entt<Walk, Person>(game).system("tire", [](entt::registry& registry) {
    for (auto [handle, person, walk] : registry.view<Person, const Walk>(entt::exclude<Ghost>).each()) {
      person.wealth -= walk.velocity.x;
      ++person.visits;
    }
  });
}
#endif

struct Prices {
  std::map<std::uint32_t, float> by_good;
  std::vector<float> by_district;
  static void describe(auto& field) {
    field("by_good", &Prices::by_good);
    field("by_district", &Prices::by_district);
  }
};

/// A global that grows with the world, changes a little in every tick, and is read for everyone.
Game with_globals(int people) {
  Prices prices{{}, std::vector<float>(1 + (people / 10), 1)};
  for (int good = 0; good <= people / 100; ++good) prices.by_good[good] = 1;
  Game game = make_town(people);
  game.global(prices).background("trade", [](Background worker, Prices& traded) {
    Random random = worker.random();
    traded.by_good[random.below(traded.by_good.size())] += 1;
    traded.by_district[random.below(traded.by_district.size())] += 1;
  });
  return game.system("buy", [](Query<Person> buyers, const Prices& seen) {
    for (auto [buyer, person] : buyers) {
      person.wealth -= seen.by_district[person.number / 10];
      ++person.visits;
    }
  });
}

}  // namespace

Game make_town_with(std::string_view feature, int people) {
  const std::map<std::string_view, Game (*)(int)> games{
      {"messages", with_messages}, {"requests", with_requests},     {"topics", with_topics},
      {"areas", with_areas},       {"timers", with_timers},         {"events", with_events},
      {"layers", with_layer},      {"attachment", with_attachment}, {"hooks", with_hooks},
#ifdef WITH_ENTT
      {"entt", with_entt},
#endif
      {"globals", with_globals}};
  if (!games.contains(feature)) throw InputError(fmt::format("this build has no feature '{}'", feature));
  return games.at(feature)(people);
}

}  // namespace town
