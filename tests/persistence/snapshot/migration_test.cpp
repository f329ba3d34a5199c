#include "persistence/migrating.hpp"
#include "persistence/snapshot/snapshot.hpp"
#include "persistence/support.hpp"

namespace shardless::test {
namespace {

std::int64_t plus_1(std::int64_t amount) { return amount + 1; }

std::string restore_error(const Game& game, const Bytes& saved) {
  return error_from<InputError>([&] { restore(game, saved, one_cell); });
}

/// The first part of a save is its mark, and the last its manifest.
Bytes with_manifest(const Bytes& saved, const std::function<void(persistence::Manifest&)>& change) {
  ByteReader in{saved};
  in.raw(std::string_view{"shardless snapshot\n"}.size());
  std::size_t start = 0;
  std::span<const std::byte> last;
  while (in.remaining() != 0) {
    start = saved.size() - in.remaining();
    last = in.raw(in.length());
  }
  persistence::Manifest manifest = persistence::open_manifest(last);
  change(manifest);
  ByteWriter out;
  out.raw(saved.data(), start);
  encode(out, persistence::seal_manifest(manifest));
  return out.take();
}

TEST(Migrating, AFieldThatIsRenamedAndConvertedToItsOwnTypeIsConvertedOnce) {
  Game game = game_with<CopperPurse>();
  game.migrate().renamed("Purse.copper", "gold").retyped<std::int64_t>("Purse.copper", times_100);
  const Bytes first = save_of(GoldPurse{7});
  const Bytes second = saved_again(game, first);
  EXPECT_EQ(restored<CopperPurse>(game, first).value, 700);
  EXPECT_EQ(restored<CopperPurse>(game, second).value, 700);

  Game later = game_with<CopperWallet>();
  later.migrate().renamed("Wallet", "Purse").renamed("Wallet.copper", "gold");
  later.migrate().retyped<std::int64_t>("Wallet.copper", times_100);
  Game latest = game_with<CentPurse>();
  latest.migrate().renamed("Purse.cents", "gold").renamed("Purse.cents", "copper");
  latest.migrate().retyped<std::int64_t>("Purse.cents", times_100);
  for (const Bytes& saved : {first, second}) {
    EXPECT_EQ(restored<CopperWallet>(later, saved).value, 700);
    EXPECT_EQ(restored<CentPurse>(latest, saved).value, 700);
  }
}

TEST(Migrating, ABuildThatLacksAConversionWhichHasActedIsRefused) {
  Game game = game_with<GoldPurse>();
  game.migrate().retyped<std::int64_t>("Purse.gold", times_100);
  EXPECT_THAT(restore_error(game_with<GoldPurse>(), saved_again(game, save_of(GoldPurse{7}))),
              HasSubstr("Purse.gold was saved after 1 retyped steps had converted it, and this build has 0"));
}

TEST(Migrating, EachConversionThatKeepsTheNameAndTypeActsOnceAndInOrder) {
  Game game = game_with<GoldPurse>();
  const Bytes first = save_of(GoldPurse{7});
  game.migrate().retyped<std::int64_t>("Purse.gold", times_100);
  const Bytes second = saved_again(game, first);
  EXPECT_EQ(restored<GoldPurse>(game, second).value, 700);
  game.migrate().retyped<std::int64_t>("Purse.gold", plus_1);
  for (const Bytes& saved : {first, second, saved_again(game, second)})
    EXPECT_EQ(restored<GoldPurse>(game, saved).value, 701);
}

TEST(Migrating, AConversionThatMayHaveActedAlreadyIsRefused) {
  Game game = game_with<GoldPurse>();
  game.migrate().retyped<std::int64_t>("Purse.gold", times_100);
  const Bytes unrecorded = with_manifest(
      save_of(GoldPurse{7}), [](persistence::Manifest& manifest) { manifest.conversions.reset(); });
  EXPECT_THAT(restore_error(game, unrecorded), HasSubstr("whether Purse.gold has been converted"));

  Game renamed = game_with<CopperPurse>();
  renamed.migrate().renamed("Purse.copper", "gold").retyped<std::int64_t>("Purse.copper", times_100);
  EXPECT_EQ(restored<CopperPurse>(renamed, unrecorded).value, 700);
  EXPECT_THAT(restore_error(renamed, saved_again(game, save_of(GoldPurse{7}))),
              HasSubstr("Purse.gold was saved after a retyped step"));
}

TEST(Migrating, ALostFieldBesideANewOneIsRefusedUntilItIsRenamedOrDropped) {
  const Bytes saved = save_of(GoldPurse{7});
  Game game = game_with<CopperPurse>();
  EXPECT_THAT(restore_error(game, saved),
              AllOf(HasSubstr(R"(renamed("Purse.copper", "gold"))"), HasSubstr(R"(dropped("Purse.gold"))")));
  game.migrate().dropped("Purse.gold");
  EXPECT_EQ(restored<CopperPurse>(game, saved).value, 0);
  game.migrate().renamed("Purse.copper", "gold");
  EXPECT_EQ(restored<CopperPurse>(game, saved).value, 7);
}

TEST(Migrating, ATypeWithADotInItsNameIsFoundAndMigrated) {
  using Before = OneField<dotted_name, gold>;
  using After = OneField<dotted_name, copper>;
  Game game = game_with<After>();
  game.migrate().renamed("shardless.Purse.copper", "gold");
  EXPECT_EQ(restored<After>(game, save_of(Before{7})).value, 7);
}

struct FormerStats {
  int hp = 0;
  static void describe(auto& field) { field("hp", &FormerStats::hp); }
};

struct Stats {
  int hp = 0;
  int mana = 1;
  static void describe(auto& field) {
    field("hp", &Stats::hp);
    field("mana", &Stats::mana);
  }
};

template <class Own>
Own with_mana(int mana) {
  Own stats;
  if constexpr (std::is_same_v<Own, Stats>) stats.mana = mana;
  return stats;
}

template <class Own>
struct Wizard {
  static constexpr std::string_view shardless_name = "Wizard";
  Own stats = with_mana<Own>(50);
  std::array<Own, 2> pets{with_mana<Own>(20), with_mana<Own>(30)};
  std::optional<Own> shadow = with_mana<Own>(40);
  std::vector<Own> pupils{};
  static void describe(auto& field) {
    field("stats", &Wizard::stats);
    field("pets", &Wizard::pets);
    field("shadow", &Wizard::shadow);
    field("pupils", &Wizard::pupils);
  }
};

TEST(Migrating, ANewFieldTakesItsValueFromTheOutermostStructThatGivesOne) {
  const auto wizard = restored<Wizard<Stats>>(game_with<Wizard<Stats>>(),
                                              save_of(Wizard<FormerStats>{.stats = {9}, .pupils = {{8}}}));
  EXPECT_EQ(wizard.stats.hp, 9);
  EXPECT_THAT((std::array{wizard.stats.mana, wizard.pets[0].mana, wizard.pets[1].mana,
                          wizard.shadow.value().mana, wizard.pupils.at(0).mana}),
              ElementsAre(50, 20, 30, 40, 1));
}

TEST(Migrating, ANewFieldOfAGlobalTakesTheValueThatTheGameStartsItWith) {
  const Bytes saved = save(World{Game{}.global(Wizard<FormerStats>{.stats = {9}}), one_cell});
  const World world = restore(Game{}.global(Wizard<Stats>{.stats = {.hp = 1, .mana = 77}}), saved, one_cell);
  EXPECT_EQ(world.global<Wizard<Stats>>().stats.hp, 9);
  EXPECT_EQ(world.global<Wizard<Stats>>().stats.mana, 77);
}

template <const std::string_view& First, const std::string_view& Second>
struct TwoFields {
  static constexpr std::string_view shardless_name = "Purse";
  int first = 0;
  int second = 0;
  static void describe(auto& field) {
    field(First, &TwoFields::first);
    field(Second, &TwoFields::second);
  }
};

TEST(Migrating, AFieldMayBeRenamedToTheFormerNameOfAnotherButTwoCannotSwap) {
  using Shifted = TwoFields<copper, cents>;
  Game game = game_with<Shifted>();
  game.migrate().renamed("Purse.copper", "gold").renamed("Purse.cents", "copper");
  const Bytes saved = save_of(TwoFields<gold, copper>{1, 2});
  for (const Bytes& each : {saved, saved_again(game, saved)})
    EXPECT_THAT(restored<Shifted>(game, each), testing::FieldsAre(1, 2));

  Game swapped = game_with<TwoFields<copper, gold>>();
  swapped.migrate().renamed("Purse.copper", "gold").renamed("Purse.gold", "copper");
  EXPECT_THAT(error_from<UsageError>([&] { restore(swapped, saved); }), HasSubstr("swap the name"));
}

template <class Kind>
Game tallying() {
  Game game;
  game.on_start([](Start start) { start.spawn(Count{5}); });
  return game.system("pay", [](Query<Count> all, Tally<Kind> paid) {
    for (auto [entity, count] : all) paid.add(count.value);
  });
}

TEST(Migrating, ATallyWithANewNameIsRefusedUntilItIsRenamedOrDropped) {
  World world{tallying<Red>(), one_cell};
  world.step();
  Game game = tallying<Blue>();
  EXPECT_THAT(restore_error(game, save(world)), HasSubstr(R"(renamed("Blue", "Red"))"));
  game.migrate().dropped("Red");
  EXPECT_EQ(restore(game, save(world)).totals<Blue>().all().sum, 0);
  game.migrate().renamed("Blue", "Red");
  EXPECT_EQ(restore(game, save(world)).totals<Blue>().all().sum, 5);
}

TEST(Migrating, AnOptionThatTimesOrPlacesAreMeasuredByIsRefusedByNameUnlessAllowed) {
  const WorldOptions ring{.edges = Edges::wrap, .bounds = {{0, 0}, {100, 100}}};
  const Bytes saved = save(World{Game{ring}, one_cell});
  const auto changed = [&](const std::function<void(WorldOptions&)>& change) {
    WorldOptions options = ring;
    change(options);
    EXPECT_NO_THROW(restore(Game{options}, saved, one_cell, {.allow_changed_options = true}));
    return restore_error(Game{options}, saved);
  };
  EXPECT_THAT(changed([](WorldOptions& world) { world.tick_hz = 60; }),
              HasSubstr("tick_hz was 30 and is now 60"));
  EXPECT_THAT(changed([](WorldOptions& world) { world.edges = Edges::clamp; }), HasSubstr("edges was wrap"));
  EXPECT_THAT(changed([](WorldOptions& world) { world.bounds.max.x = 200; }),
              HasSubstr("bounds was (0, 0, 0) to (100, 100, 0)"));
}

}  // namespace
}  // namespace shardless::test
