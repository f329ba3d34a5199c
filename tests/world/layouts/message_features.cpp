// The features that use messages, events, tallies and the background worker.

#include "features.hpp"

namespace shardless::random_game {
namespace {

/// Owns memory, so a message that is moved or freed too early shows.
struct Gossip {
  std::uint64_t news = 0;
  std::string words;
  static void describe(auto& field) {
    field("news", &Gossip::news);
    field("words", &Gossip::words);
  }
};

struct Question {};

struct Figure {
  std::uint64_t value = 0;
  static void describe(auto& field) { field("value", &Figure::value); }
};

/// A request that is answered in a later tick, often too late.
struct Debt {
  ReplyTo creditor{};
  static void describe(auto& field) { field("creditor", &Debt::creditor); }
};

/// Depends on all that the background worker has observed, and on the order.
struct Chronicle {
  Mind mind{};
  static void describe(auto& field) { field("mind", &Chronicle::mind); }
};

Topic any_topic(Random& random) { return Topic{"club", random.below(12U)}; }

Gossip any_gossip(Random& random) { return {random.bits(), std::string(random.below(40U), 'g')}; }

template <class Content>
void note(Mind& mind, const Message<Content>& message) {
  for (const std::uint64_t fact :
       {content_hash(encode(*message)), message.sender().entity.value, message.sender().user.value,
        message.sent_tick(), message.request_id().value, message.refused_by().value,
        static_cast<std::uint64_t>(message.reason())}) {
    remember(mind, fact);
  }
  if (message.sender().entity) mind.companion = message.sender().entity;
}

/// Whether a message fails depends on those before it, too.
void digest(const Mind& mind, const Clumsiness& clumsiness) {
  if (Random{mind.memory}.chance(3 * clumsiness.chance)) throw std::runtime_error("it choked");
}

template <class Content>
void note_inbox(Inbox<Content, Mind> inbox, const Clumsiness& clumsiness) {
  for (auto [message, entity, mind] : inbox) {
    note(mind, message);
    digest(mind, clumsiness);
  }
}

template <class Content>
void note_mail(Mail<Content> mail, Chronicle& chronicle, const Clumsiness& clumsiness) {
  for (const auto message : mail) {
    note(chronicle.mind, message);
    digest(chronicle.mind, clumsiness);
  }
}

void add_chronicle(Game& game) {
  const auto& resources = game.definition().resources;
  if (std::ranges::any_of(resources, [](const auto& known) { return known.type == typeid(Chronicle); }))
    return;
  game.global<Chronicle>().system("read the chronicle", [](Query<Mind> minds, const Chronicle& chronicle) {
    for (auto [entity, mind] : minds) {
      if (mind.memory % 4 == 0) remember(mind, chronicle.mind.memory);
    }
  });
}

}  // namespace

Destination any_destination(const Recipe& recipe, Random& random, EntityId known) {
  const double radius = snap(recipe, random.uniform() * recipe.world.reach);
  // Some areas start outside the world.
  const DVec3 outwards{random.chance(0.2) ? recipe.world.reach : 0};
  const Position from = anywhere(recipe, random) - outwards;
  const Position far = anywhere(recipe, random);
  switch (random.below(9)) {
    case 0:
      return Sphere{from, random.chance(0.1) ? 9 * radius : 2 * radius};
    case 1:
      return Box{from, from + DVec3{radius, random.chance(0.2) ? 30 * radius : radius, 3 * radius}};
    case 2:
      // Short enough for the narrowest wrapping world.
      return Ray{from, snap(recipe, from + ((far.xyz() - from.xyz()) * 0.4)), snap(recipe, radius / 2)};
    case 3:
      return NearestCell{from};
    case 4:
      return UserId{random.below(5U)};
    case 5:
      return any_topic(random);
    case 6:
      return background_worker;
    default:
      return known;
  }
}

void add_subscriptions(Game& game, const Recipe& /*recipe*/) {
  game.system("subscribe", [](Query<Optional<Subscriptions>, With<Mind>> minds) {
    for (auto [entity, subscriptions] : minds) {
      Random random = entity.random();
      if (subscriptions != nullptr && random.chance(0.2)) subscriptions->topics.insert(any_topic(random));
      if (subscriptions != nullptr && random.chance(0.5)) subscriptions->topics.erase(any_topic(random));
      if (random.chance(0.05)) entity.add(Subscriptions{{any_topic(random)}});
      if (random.chance(0.15)) entity.remove<Subscriptions>();
      if (random.chance(0.15)) entity.add(Avatar{UserId{random.below(4U)}});
      if (random.chance(0.1)) entity.remove<Avatar>();
    }
  });
}

void add_gossip(Game& game, const Recipe& recipe) {
  add_chronicle(game);
  game.message<Gossip>({.inbox_limit = 2});
  game.on_start([recipe](Start start) {
    Random random = start.random();
    for (std::uint64_t delay = 1; delay < 9; ++delay) {
      const Destination to = any_destination(recipe, random, {});
      start.send_after((delay / 3) + 1, to, any_gossip(random));
    }
  });
  game.system("gossip", [recipe](Query<const Mind> minds) {
    minds.parallel_each([&](Entity entity, const Mind& mind) {
      Random random = entity.random();
      while (random.chance(0.3)) {
        const Destination to =
            any_destination(recipe, random, random.chance(0.8) ? mind.companion : entity.id());
        const std::uint64_t delay = random.chance(0.7) ? 1 : random.between(2, 6);
        entity.send_after(delay, to, any_gossip(random));
      }
    });
  });
  game.system("pass on", [recipe](Mail<Gossip> mail) {
    for (const auto gossip : mail) {
      Random random = gossip.random();
      if (random.chance(0.2)) gossip.spawn(anywhere(recipe, random), Mind{gossip->news});
      gossip.send(any_destination(recipe, random, gossip.sender().entity), *gossip);
      stumble(recipe, gossip);
    }
  });
  game.system("sort out", note_inbox<Figure>);
  game.system("repeat", [recipe](Query<With<Mind>> minds, Inbox<Gossip, With<Mind>> inbox) {
    minds.parallel_each([&](Entity entity) {
      for (const auto gossip : inbox.of(entity)) stumble(recipe, gossip);
    });
  });
  game.system("hear", note_inbox<Gossip>).system("hear again", note_inbox<Returned<Gossip>>);
  game.background("overhear", note_mail<Gossip>).background("refused", note_mail<Returned<Gossip>>);
  game.background("unheard", note_mail<Unclaimed<Gossip>>);
  game.background("orphaned", note_mail<Unclaimed<Returned<Gossip>>>);
  game.background("proclaim", [recipe](Background worker, const Chronicle& chronicle) {
    Random random = worker.random();
    const Destination to = any_destination(recipe, random, chronicle.mind.companion);
    worker.send(to, any_gossip(random));
    if (random.chance(0.2)) worker.spawn(anywhere(recipe, random), chronicle.mind);
  });
}

void send_gossip(const Recipe& recipe, const World& world, Random& random, std::vector<WorldInput>& inputs) {
  const std::vector<EntityId> ids = world.entities();
  for (int input = 0; input < 4; ++input) {
    const EntityId known = ids.empty() || random.chance(0.2) ? EntityId{1} : ids[random.below(ids.size())];
    const Destination to = any_destination(recipe, random, known);
    inputs.push_back({0, random.below(3U), edit::send(to, any_gossip(random))});
  }
  // Enough for a receiver that fails at some to have its inbox searched.
  for (int input = 0; input < 150 && !ids.empty() && world.tick() == 4; ++input)
    inputs.push_back({0, random.below(40U), edit::send(ids.front(), Figure{random.bits()})});
  const UserId player{random.below(4U)};
  inputs.push_back({0, player.value, edit::send(player, any_gossip(random))});
}

void add_requests(Game& game, const Recipe& recipe) {
  add_chronicle(game);
  game.message<Question>({.inbox_limit = 1});
  game.system("ask", [recipe](Query<Mind> minds) {
    for (auto [entity, mind] : minds) {
      Random random = entity.random();
      if (!random.chance(0.3)) continue;
      const Destination to = any_destination(recipe, random, mind.companion);
      remember(mind, entity.request(to, Question{}, random.between(2, 5)).value);
    }
  });
  game.system("answer", [recipe](Inbox<Question, Mind> questions, Mail<Question> for_the_cell) {
    for (auto [question, entity, mind] : questions) {
      note(mind, question);
      if (mind.memory % 3 == 0) question.reply(Figure{mind.memory});
      if (mind.memory % 2 == 1) entity.add(Debt{question.reply_to()});
      if (mind.memory % 5 == 0) entity.send(Topic{"club", mind.memory % 12}, Debt{question.reply_to()});
      stumble(recipe, question);
    }
    for (const auto question : for_the_cell) question.reply(Figure{question.random().bits()});
  });
  game.system("answer for another", [](Inbox<Debt, With<Mind>> debts) {
    for (auto [debt, entity] : debts) {
      if (entity.reply(debt->creditor, Figure{entity.id().value})) entity.add(*debt);
    }
  });
  game.system("answer late", [](Query<Mind, const Debt> debtors) {
    for (auto [entity, mind, debt] : debtors) {
      if (entity.random().chance(0.5)) continue;
      remember(mind, entity.reply(debt.creditor, Figure{mind.memory}) ? 1 : 0);
      if (mind.memory % 2 == 0) entity.remove<Debt>();
    }
  });
  game.system("learn", note_inbox<Figure>).system("give up", note_inbox<Returned<Question>>);
  game.background("inquire",
                  [recipe](Background worker, Mail<Unclaimed<Question>> lost, Chronicle& chronicle) {
                    for (const auto question : lost)
                      remember(chronicle.mind, question.reply(Figure{7}) ? 1 : 0);
                    Random random = worker.random();
                    worker.request(any_destination(recipe, random, chronicle.mind.companion), Question{}, 3);
                  });
  game.background("answered", note_mail<Figure>).background("unanswered", note_mail<Returned<Question>>);
  game.background("answered too late", note_mail<Unclaimed<Figure>>);
  game.background("never answered", note_mail<Unclaimed<Returned<Question>>>);
}

void add_events(Game& game, const Recipe& recipe) {
  const auto push = [](Query<With<Mind>> minds, Events<Figure> events) {
    minds.parallel_each([&](Entity entity) {
      for (Random random = entity.random(); random.chance(0.4);) events.push(entity, {random.bits()});
    });
  };
  game.system("hurt", push).system("heal", push).system("feel", [recipe](Drain<Figure, Mind> events) {
    for (auto [event, entity, mind] : events) {
      remember(mind, event.value);
      stumble(recipe, entity);
    }
  });
}

void add_tallies(Game& game, const Recipe& /*recipe*/) {
  add_chronicle(game);
  game.system("weigh", [](Query<const Mind> minds, Tally<Mind> weights) {
    minds.parallel_each([&](Entity entity, const Mind& mind) {
      Random random = entity.random();
      const double weight = random.normal();
      weights.add_to(mind.memory % 7, std::ldexp(weight, random.below(60)));
    });
  });
  game.background("add up", [](Totals<Mind> weights, Chronicle& chronicle) {
    for (const auto& group : weights) remember(chronicle.mind, content_hash(encode(group)));
    remember(chronicle.mind, content_hash(encode(weights.all())));
  });
}

}  // namespace shardless::random_game
