#include "persistence/support.hpp"

namespace shardless::test {
namespace {

struct Item {
  std::int16_t weight = 0;
  std::string label;
  static void describe(auto& field) {
    field("weight", &Item::weight);
    field("label", &Item::label);
  }
};

struct Hero {
  int hp = 0;
  std::vector<Item> items;
  std::optional<Item> held;
  bool cursed = false;
  static void describe(auto& field) {
    field("hp", &Hero::hp);
    field("items", &Hero::items);
    field("held", &Hero::held);
    field("cursed", &Hero::cursed);
  }
};

/// `Hero` as a later build has it: with fields added, removed and reordered, at both levels.
template <class Weight>
struct LaterItem {
  std::string label;
  int uses = 3;
  Weight weight = 0;
  friend bool operator==(const LaterItem&, const LaterItem&) = default;
  static void describe(auto& field) {
    field("label", &LaterItem::label);
    field("uses", &LaterItem::uses);
    field("weight", &LaterItem::weight);
  }
};

template <class Weight>
struct LaterHero {
  static constexpr std::string_view shardless_name = "Hero";
  std::optional<LaterItem<Weight>> held;
  int armour = 5;
  std::vector<LaterItem<Weight>> items;
  int hp = 0;
  friend bool operator==(const LaterHero&, const LaterHero&) = default;
  static void describe(auto& field) {
    field("held", &LaterHero::held);
    field("armour", &LaterHero::armour);
    field("items", &LaterHero::items);
    field("hp", &LaterHero::hp);
  }
};

struct Thing {
  std::string title;
  static void describe(auto& field) { field("title", &Thing::title); }
};

/// `hp` has become `health`, and its name has gone to a new field.
struct Champion {
  int hp = -1;
  int health = 0;
  std::vector<Thing> bag;
  static void describe(auto& field) {
    field("hp", &Champion::hp);
    field("health", &Champion::health);
    field("bag", &Champion::bag);
  }
};

struct Terrain {};

/// A file with 1,000 heroes, one more as a global, and one more in a timer for tick 3.
class OldSave : public WithWorldFile {
 protected:
  OldSave() {
    const Hero hero{70, {{2, "rope"}, {9, "axe"}}, Item{1, "torch"}, true};
    Game game = later<Hero>();
    game.component<Count>().asset(Terrain{}, 1).on_start([&](Start start, Hero& global) {
      global = hero;
      start.send_after(3, background_worker, hero);
      for (int index = 0; index < 1000; ++index) start.spawn(Position{1.0 * index, 5}, hero, Count{8});
    });
    LiveWorld{game, options}.close();
    options.keep.build = "second";
    options.run = four_workers;
  }

  template <class Now>
  static Game later(const WorldOptions& world = square) {
    Game game{world};
    game.component<Score>().template component<Now>().template message<Now>().template global<Now>();
    return game;
  }

  /// Expects this value of each entity, of the global and of the message.
  template <class Now>
  void expect_everywhere(Game game, const Now& expected) {
    std::vector<Now> seen;
    game.background("read", [&](Mail<Now> mail) {
      for (const auto message : mail) seen.push_back(*message);
    });
    LiveWorld live{game, options};
    live.step(3);
    seen.push_back(live.world().global<Now>());
    live.world().each<const Now>([&](EntityId, const Now& now) { seen.push_back(now); });
    EXPECT_TRUE(seen == std::vector(1002, expected));
    EXPECT_EQ(values_of<Count>(live.world()), std::vector(1000, 8));
    live.close();
  }
};

TEST_F(OldSave, FieldsAndComponentsAreAddedDroppedAndReordered) {
  using Now = LaterHero<std::int16_t>;
  Game game = later<Now>().component<Count>().component<Link>();
  game.migrate().dropped("Hero.cursed");
  expect_everywhere(game, Now{{{"torch", 3, 1}}, 5, {{"rope", 3, 2}, {"axe", 3, 9}}, 70});
}

TEST_F(OldSave, ARetypedFieldIsRefusedByNameUntilAMigrationConvertsIt) {
  using Now = LaterHero<double>;
  const auto halve = [](std::int16_t weight) { return weight / 2.0; };
  Game game = later<Now>().component<Count>();
  EXPECT_THAT(refusal(game),
              AllOf(HasSubstr(file), HasSubstr("Hero.held.weight was saved as int16 and is now float64")));
  game.migrate().retyped<std::int16_t>("Hero.held.weight", halve).dropped("Hero.cursed");
  EXPECT_THAT(refusal(game), HasSubstr("Hero.items.weight was saved as int16"));
  game.migrate().retyped<std::int16_t>("Hero.items.weight", halve);
  expect_everywhere(game, Now{{{"torch", 3, 0.5}}, 5, {{"rope", 3, 1}, {"axe", 3, 4.5}}, 70});

  const LiveWorld again{game, options};
  EXPECT_EQ(again.world().global<Now>().items.at(1).weight, 4.5);
}

TEST_F(OldSave, RenamedTypesAndFieldsKeepTheirValuesAndANewFieldMayTakeAFormerName) {
  Game game = later<Champion>().component<Count>();
  EXPECT_THAT(refusal(game), HasSubstr("the component \"Hero\", which the game lacks"));
  game.migrate()
      .renamed("Champion", "Hero")
      .renamed("Champion.health", "hp")
      .renamed("Champion.bag", "items")
      .renamed("Champion.bag.title", "label");
  for (const char* field : {"held", "cursed", "bag.weight"})
    game.migrate().dropped(std::string{"Champion."} + field);
  const LiveWorld live{game, options};
  const Champion champion = live.world().get<Champion>(live.world().entities().front()).value();
  EXPECT_EQ(champion.health, 70);
  EXPECT_EQ(champion.hp, -1);
  EXPECT_EQ(champion.bag.at(1).title, "axe");
  EXPECT_EQ(live.world().global<Champion>().health, 70);
}

TEST_F(OldSave, AFieldThatIsDroppedIsNamedAndKeptInACopy) {
  std::string log;
  options.log = [&](std::string_view line) { log += line; };
  Game game = later<Champion>().component<Count>();
  game.migrate().renamed("Champion", "Hero").renamed("Champion.bag", "items");
  for (const char* field : {"held", "cursed", "bag.weight", "bag.label"})
    game.migrate().dropped(std::string{"Champion."} + field);
  LiveWorld forgetful{game, options};
  forgetful.step(2);
  forgetful.close();
  EXPECT_THAT(log, AllOf(HasSubstr("dropped the field Champion.bag.label"),
                         HasSubstr(file + ".backup-1 still has it"), Not(HasSubstr("Champion.hp")),
                         Not(HasSubstr("Champion.items"))));

  game.migrate().renamed("Champion.bag.title", "label");
  options.keep.build = "third";
  options.keep.file += ".backup-1";
  EXPECT_EQ(LiveWorld(game, options).world().global<Champion>().bag.at(1).title, "axe");
}

TEST_F(OldSave, ATypeIsLostOnlyIfTheGameSaysSo) {
  Game game{square};
  game.component<Count>();
  EXPECT_THAT(refusal(game), HasSubstr("\"Hero\", which the game lacks"));
  game.migrate().dropped("Hero");
  LiveWorld live{game, options};
  live.step(4);
  EXPECT_EQ(values_of<Count>(live.world()), std::vector(1000, 8));
}

TEST_F(OldSave, AMigrationThatFitsNothingInTheGameIsAMistakeAtOnce) {
  const auto mistake = [](const std::function<void(Migration)>& migrate) {
    Game game = later<Hero>();
    migrate(game.migrate());
    return error_from<UsageError>([&] { const LiveWorld live{game, {}}; });
  };
  EXPECT_THAT(mistake([](Migration steps) { steps.renamed("Heroine", "Hero"); }), HasSubstr("names Heroine"));
  EXPECT_THAT(mistake([](Migration steps) { steps.renamed("Hero.items.mass", "weight"); }),
              HasSubstr("no field \"mass\""));
  EXPECT_THAT(mistake([](Migration steps) { steps.retyped<bool>("Hero.hp", [](bool) { return 1.0; }); }),
              HasSubstr("gives a float64"));
}

TEST_F(OldSave, AChangedAssetNeedsTheOperatorsConsent) {
  const Game game = later<Hero>().component<Count>().asset(Terrain{}, 2);
  EXPECT_THAT(refusal(game), AllOf(HasSubstr("Terrain has changed"), HasSubstr("--allow-changed-assets")));
  options.keep.allow_changed_assets = true;
  LiveWorld{game, options}.close();
  options.keep.allow_changed_assets = false;
  EXPECT_EQ(LiveWorld(game, options).world().size(), 1000U);
}

TEST_F(OldSave, AWorldThatHasShrunkOrGainedADimensionIsRefused) {
  WorldOptions small = square;
  small.bounds.max.x = 500;
  EXPECT_THAT(refusal(later<Hero>(small).component<Count>()), HasSubstr("outside WorldOptions::bounds"));
  EXPECT_THAT(refusal(later<Hero>({.dimensions = 3}).component<Count>()),
              HasSubstr("saved with 2 dimensions"));
}

TEST_F(OldSave, ATransientComponentStaysOnItsEntityButLosesItsValue) {
  const Game lasting = later<Hero>().component<Count>();
  const Game transient = later<Hero>().component<Count>({.transient = true});
  LiveWorld live{transient, options};
  EXPECT_EQ(values_of<Count>(live.world()), std::vector(1000, 0));
  live.submit({.bytes = edit::set(live.world().entities().front(), Count{3})});
  live.step();
  EXPECT_EQ(values_of<Count>(live.world()).back(), 3);

  const Bytes saved = save(live.world());
  EXPECT_EQ(restore(transient, saved).state_hash(), live.world().state_hash());
  EXPECT_EQ(values_of<Count>(restore(transient, saved)), std::vector(1000, 0));
  EXPECT_EQ(values_of<Count>(restore(lasting, saved)), std::vector(1000, 0));
}

}  // namespace
}  // namespace shardless::test
