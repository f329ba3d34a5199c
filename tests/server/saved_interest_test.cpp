#include "persistence/migrating.hpp"

namespace shardless::test {
namespace {

template <class Money>
Interest interest_in(decltype(Money::value) amount) {
  return Interest{}
      .watch<Money, Count>(where::has<Money>() && where::equals(&Money::value, amount))
      .watch(where::same(&Money::value) || where::has<Count>());
}

TEST(Migrating, ASavedInterestFollowsWhatItNamesThroughRenamesAndConversions) {
  using Narrow = OneField<purse_name, gold, std::int16_t>;
  Game game = game_with<Interest, CopperWallet, Count>();
  game.migrate().renamed("Wallet", "Purse").renamed("Wallet.copper", "gold");
  game.migrate().retyped<std::int16_t>("Wallet.copper", times_100);
  // In the second, no entity has the component, so the save does not describe it.
  for (const Bytes& saved : {save_of(interest_in<Narrow>(7), Narrow{}), save_of(interest_in<Narrow>(7))}) {
    for (const Bytes& each : {saved, saved_again(game, saved)})
      EXPECT_EQ(encode(restored<Interest>(game, each)), encode(interest_in<CopperWallet>(700)));
  }
}

TEST(Migrating, ASavedInterestLosesOnlyWhatItSaysAboutADroppedComponent) {
  const Interest before = Interest{}
                              .watch<GoldPurse>(where::everything())
                              .watch<GoldPurse, Count>(where::has<GoldPurse>() || where::self());
  Game game = game_with<Interest, Count>();
  game.migrate().dropped("Purse");
  EXPECT_EQ(encode(restored<Interest>(game, save_of(before))),
            encode(Interest{}.watch<Count>(where::entity({}) || where::self())));
}

}  // namespace
}  // namespace shardless::test
