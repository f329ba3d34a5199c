// An avatar obeys its player again, whatever has come between them.

#include "shooter/range.hpp"

namespace shardless::range {
namespace {

constexpr RunOptions serving{.on_fault = OnFault::set_aside};

class Recovery : public Range {
 protected:
  std::uint32_t claps_of(EntityId id) const { return world().get<Motion>(id).value().claps; }

  void expect_obedience(Player& player) {
    play(30);
    const EntityId avatar = player.client.avatar();
    const std::uint32_t before = claps_of(avatar);
    const std::size_t corrections = player.corrections.size();
    player.held = {.move = {0, 1}, .presses = claps};
    play(40);
    const double start = world().get<Position>(avatar)->y;
    const double speed = 6.1 * (1 + (0.1 * std::sin(world().get<Motion>(avatar)->heading)));
    play(60);
    player.held = {};
    EXPECT_NEAR(world().get<Position>(avatar)->y - start, speed, 0.01);
    EXPECT_EQ(claps_of(avatar), before + 1);
    EXPECT_EQ(player.corrections.size(), corrections);
    EXPECT_LE(world().get<detail::InputBuffer<Stick>>(avatar)->waiting.size(), 5U);
  }
};

TEST_F(Recovery, AnAvatarWithoutControlsStandsStillOnBothSidesAndItsPressesOfThatTimeNeverAct) {
  open({100});
  Player& player = join();
  const EntityId avatar = player.client.avatar();
  for (const std::uint64_t ticks : {1, 30, 200}) {
    const std::uint32_t before = claps_of(avatar);
    const std::uint64_t first = player.prediction.tick() + 1;
    submit(edit::remove<Controls<Stick>>(avatar), first - 1);
    submit(edit::set(avatar, Controls<Stick>{}), first + ticks - 1);
    player.script = [&] {
      return player.prediction.tick() + 1 < first + ticks ? Stick{.move = {0, 1}, .presses = claps} : Stick{};
    };
    play(first + ticks - 1 - world().tick());
    if (ticks > 1) {
      EXPECT_EQ(player.position(), world().get<Position>(avatar));
    }
    play(20);
    player.script = {};
    EXPECT_EQ(claps_of(avatar), before);
    expect_obedience(player);
  }
}

void stumble(Query<Position, const Controls<Stick>> bodies) {
  for (auto [body, position, controls] : bodies) {
    if ((controls.input.presses & 0x80U) != 0) position.x = std::nan("");
  }
}

TEST_F(Recovery, AnAvatarThatComesBackByItselfIsNotSetAsideAgainByTheSamePress) {
  open({.ping_ms = 100, .run = serving, .extend = [](Game& more) { more.system<stumble>(); }});
  Player& player = join();
  std::size_t faults = 0;
  stage->live().subscribe({}, [&](const auto& frame) { faults += frame->faults.size(); });
  player.held.presses = 0x80;
  play(30);
  expect_obedience(player);
  EXPECT_EQ(faults, 1U);
}

TEST_F(Recovery, AnAvatarThatWasSetAsideObeysOnceItIsRescued) {
  // A game that names the tag does the rescuing itself.
  open({.ping_ms = 100, .run = serving, .extend = [](Game& more) {
          more.system<stumble>().system("look after", [](Query<With<SetAside>>) {});
        }});
  Player& player = join();
  const EntityId avatar = player.client.avatar();
  for (const std::uint64_t ticks : {10, 200}) {
    player.held.presses = 0x80;
    play(ticks);
    ASSERT_TRUE(world().get<SetAside>(avatar));
    submit(edit::remove<SetAside>(avatar));
    expect_obedience(player);
  }
}

TEST_F(Recovery, APressThatMakesASystemThrowIsTriedOnceEvenIfItComesLate) {
  int throws_so_far = 0;
  const auto jam = [&](Query<const Controls<Stick>> bodies) {
    for (auto [body, controls] : bodies) {
      if ((controls.input.presses & 0x80U) != 0) throw std::runtime_error{std::to_string(++throws_so_far)};
    }
  };
  open({.ping_ms = 100, .run = serving, .extend = [&](Game& more) { more.system("jam", jam); }});
  Player& player = join();
  for (const std::uint64_t silence : {0, 10}) {
    player.held.presses = 0x80;
    mute(silence);
    play(100);
    expect_obedience(player);
    EXPECT_EQ(std::exchange(throws_so_far, 0), 1);
  }
}

TEST_F(Recovery, AnAvatarWhoseTicksWereTakenBackForLongObeysAfterwards) {
  const auto jam = [](Query<const Controls<Stick>> bodies) {
    for (auto [body, controls] : bodies) {
      if (controls.input.number == 13) throw std::runtime_error{"unlucky"};
    }
  };
  open({.ping_ms = 100, .run = serving, .extend = [&](Game& more) { more.system("jam", jam); }});
  Player& player = join();
  player.held.number = 13;
  play(300);
  player.held = {};
  expect_obedience(player);
}

TEST_F(Recovery, NoValueInItsInputBufferKeepsAnAvatarFromObeying) {
  open({100});
  Player& player = join();
  const float nan = std::nanf("");
  for (const std::uint64_t tick : {std::uint64_t{1}, UINT64_MAX}) {
    submit(edit::set(player.client.avatar(),
                     detail::InputBuffer<Stick>{.user = {1},
                                                .taken = tick,
                                                .waiting = {{tick, {}}},
                                                .arrival = {.mean = nan, .spread = -5, .usual_lag = nan},
                                                .used_tick = world().tick() + 1}));
    play(60);
    expect_obedience(player);
  }
}

TEST_F(Recovery, EachPressActsOnceWhileThePlayerChangesBodies) {
  // For how many ticks both bodies are avatars.
  for (const std::uint64_t overlap : {0, 1}) {
    open({100});
    Player& player = join();
    const EntityId first = player.client.avatar();
    const std::uint64_t swap = world().tick() + 20;
    const EntityId second = submit(
        edit::spawn(Position{10, 10}, Avatar{{1}}, Predicted{}, Controls<Stick>{}, Motion{}, Frozen{}), swap);
    submit(edit::remove<Avatar>(first), swap + overlap);
    std::uint32_t pressed = 0;
    player.script = [&] { return pressed < 40 ? (++pressed, Stick{.presses = claps}) : Stick{}; };
    play(80);
    EXPECT_GT(claps_of(first), 0U);
    EXPECT_EQ(claps_of(first) + claps_of(second), 40U) << overlap;
  }
}

TEST_F(Recovery, APressWhosePacketIsLostActsThoughTheClientThenFallsBehindTheServer) {
  open({});
  Player& player = join();
  player.held.presses = claps;
  mute(1);
  // The client takes the world for paused, and so makes no ticks while that runs ahead of it.
  stage->set_filter([](const Rehearsal::Packet& packet) { return packet.is_to_client; });
  stage->idle(30);
  stage->set_filter([](const Rehearsal::Packet&) { return false; });
  play(20);
  stage->set_filter({});
  play(60);
  EXPECT_EQ(claps_of(player.client.avatar()), 1U);
}

}  // namespace
}  // namespace shardless::range
