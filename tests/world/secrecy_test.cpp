// What players see must not lead them to the seed, or to another draw.

#include "world/support.hpp"

namespace shardless::test {
namespace {

std::uint64_t unshift(std::uint64_t value, unsigned by) {
  return value ^ (value >> by) ^ (value >> (2 * by));
}

std::uint64_t unmix(std::uint64_t value) {
  value = unshift(value, 31) * 0x319642b2d24d8ec3U;
  return unshift(unshift(value, 27) * 0x96de1b173f119089U, 30);
}

/// The key, from `combine(key, value)`.
std::uint64_t uncombine(std::uint64_t combined, std::uint64_t value) {
  return unmix(combined) - mix(value + golden_gamma);
}

TEST(Secrecy, NeitherAnIdNorADrawLeadsToTheSeedOrToTheOther) {
  constexpr std::uint64_t seed = 0x1234'5678'9abc'def0;
  ASSERT_EQ(uncombine(combine(seed, 5), 5), seed);
  EntityId parent;
  std::array<EntityId, 2> children;
  std::uint64_t drawn = 0;
  Game game;
  game.component<Blue>().on_start([&](Start start) { parent = start.spawn(Red{}); });
  game.system("breed", [&](Query<Red> all) {
    for (auto [entity] : all) {
      for (EntityId& child : children) child = entity.spawn(Blue{});
      drawn = entity.random().bits();
    }
  });
  World{game, {.seed = seed, .threads = 1}}.step();

  const auto system_key = [&](std::uint64_t seen, std::uint64_t ordinal) {
    return uncombine(uncombine(seen, ordinal), parent.value);
  };
  const std::uint64_t of_ids = system_key(children[0].value, 0);
  ASSERT_EQ(system_key(children[1].value, 1), of_ids);
  const std::uint64_t of_draws = system_key(unmix(drawn) - golden_gamma, 2);
  EXPECT_NE(of_draws, of_ids);
  for (const std::uint64_t key : {of_ids, of_draws})
    EXPECT_NE(unmix(uncombine(uncombine(key, content_hash("breed")), 1)), seed);
}

}  // namespace
}  // namespace shardless::test
