#include "cell/serving.hpp"

namespace shardless::test {
namespace {

constexpr int players = 40;

/// A user's note gives the avatar a `Count`, from which its centre follows unless it is negative.
Game with_fallible_centres() {
  Game game{square};
  game.centre(+[](const Count& count) {
    require(count.value >= 0);
    return place_of(count.value);
  });
  game.on_start([](Start start) {
    for (std::uint64_t user = 1; user <= players; ++user) start.spawn(Avatar{UserId{user}}, Count{}, Score{});
  });
  game.system("obey", [](Inbox<Note, Count, Score> notes) {
    for (auto [note, avatar, count, heard] : notes) {
      ++heard.value;
      if (note->value % 3 == 0) count.value = note->value;
      if (note->value % 3 == 1 || note->value % 3 == -1) avatar.add(Count{note->value});
    }
  });
  return game;
}

TEST(Avatars, ThoseWhoseCentreKeepsFailingFareAlikeOnEveryLayout) {
  const Game game = with_fallible_centres();
  Served reference{game, one_cell};
  Served spread{game, four_workers};
  Random random{1};
  for (int tick = 1; tick <= 100; ++tick) {
    for (int sent = 0; sent < players / 2; ++sent) {
      const UserId user{random.below<std::uint64_t>(players) + 1};
      const Note note{random.below(601) - 300};
      for (Served* served : {&reference, &spread}) served->send(user.value, user, note);
    }
    for (Served* served : {&reference, &spread}) served->world.step();
    ASSERT_EQ(spread.world.state_hash(), reference.world.state_hash()) << tick;
  }
  EXPECT_EQ(spread.faults, reference.faults);
  EXPECT_THAT(reference.costs(), testing::Contains(Fault::Cost::system));
  EXPECT_THAT((values_of<Score, Optional<SetAside>>(reference.world)), Each(testing::Gt(10)));
}

TEST(Avatars, OneThatIsSetAsideWhileItsUsersMessageWaitsForALayerGetsItOnce) {
  Game game = listening();
  game.on_start([](Start start) { start.spawn(Position{}, Avatar{UserId{7}}, Log{}, Count{}); });
  game.system("fall", [](Query<Position> all) {
    for (auto [entity, position] : all) position.x = HUGE_VAL;
  });
  game.layer("slow", {.every = 4}).system("hear", [](Inbox<Note, Count> notes) {
    for (auto [note, avatar, count] : notes) count.value += note->value;
  });
  on_each_layout([&](RunOptions options) {
    Served served{game, options};
    for (int sent = 0; sent < 8; ++sent) {
      served.world.step(13);
      served.send(7, UserId{7}, Note{1});
    }
    served.world.step(13);
    EXPECT_THAT((values_of<Count, Optional<SetAside>>(served.world)), ElementsAre(8));
    EXPECT_THAT(recorded(served.world), IsEmpty());
  });
}

}  // namespace
}  // namespace shardless::test
