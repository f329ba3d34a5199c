#include <atomic>

#include "support.hpp"

namespace shardless::test {
namespace {

using testing::Each;
using testing::HasSubstr;

struct Charge {
  float amount = 0;
  std::uint8_t kind = 0;
  double weight = 0;

  static void describe(auto& field) {
    field("amount", &Charge::amount);
    field("kind", &Charge::kind);
    field("weight", &Charge::weight);
  }
};

constexpr int charges = 1500;

/// Around the place where four cells meet, with about 20 within 4 of each.
Game charged(const auto& system) {
  Game game{square};
  game.component<Count>().component<Charge>().system("sum", system).on_start([](Start start) {
    Random random = start.random();
    for (int made = 0; made < charges; ++made) {
      const Position place{random.uniform(482, 542), random.uniform(482, 542)};
      const Charge charge{static_cast<float>(random.normal()), random.below<std::uint8_t>(3),
                          random.uniform()};
      start.spawn(place, charge, Score{}, Count{made});
    }
  });
  return game;
}

/// The system sets each `Score` to whether a sum was right.
void expect_all_right(const auto& system) {
  for (const Simd simd : supported_simd()) {
    on_each_layout([&](RunOptions options) {
      options.simd = simd;
      World world{charged(system), options};
      world.step();
      EXPECT_THAT(values_of<Score>(world), Each(1)) << to_string(simd);
    });
  }
}

Vec2 push_of(Vec2 offset, const Charge& other, float scale) {
  return offset * (scale * other.amount / dot(offset, offset));
}

Vec2 looped(const Neighbours<2, const Charge>& others, float scale) {
  Vec2 total{0};
  for (auto [id, offset, other] : others) total += push_of(offset, other, scale);
  return total;
}

TEST(Sums, HaveTheBitsOfAPlainLoopWhateverTheFunctionCaptures) {
  expect_all_right([](Query<Score, const Charge, const Count> all, Near<const Charge> near) {
    all.parallel_each([&](Entity entity, Score& score, const Charge& own, const Count& count) {
      const auto others = near.within(entity, 4);
      const auto by_value = [&](float scale) {
        return others.sum(
            [scale](Vec2 offset, const Charge& other) { return push_of(offset, other, scale); });
      };
      const float mostly_same = count.value % 97 == 0 ? 3 : 2;
      const bool is_right = others.sum([](Vec2 offset, const Charge& other) {
        return push_of(offset, other, 1);
      }) == looped(others, 1) &&
                            by_value(mostly_same) == looped(others, mostly_same) &&
                            others.sum([&own](Vec2 offset, const Charge& other) {
                              return push_of(offset, other, own.amount);
                            }) == looped(others, own.amount);
      score.value = is_right ? 1 : 0;
    });
  });
}

TEST(Sums, SeeAVariableThatTheLoopChangesBehindAReference) {
  expect_all_right([](Query<Score, const Charge> all, Near<const Charge> near) {
    float scale = 0;
    const auto push = [&scale](Vec2 offset, const Charge& other) { return push_of(offset, other, scale); };
    for (auto [entity, score, own] : all) {
      scale = own.amount;
      score.value = near.within(entity, 4).sum(push) == looped(near.within(entity, 4), scale) ? 1 : 0;
    }
  });
}

TEST(Sums, OfAQueryTakeEachEntitysOwnComponents) {
  expect_all_right([](Query<const Charge, Optional<const Log>> charges_only, Query<Score, const Charge> all,
                      Near<const Charge> near) {
    const double bias = 0.5;
    const auto pair = [&](Vec2 offset, const Charge& other, const Charge& own, const Log* log) {
      return own.kind == other.kind && log == nullptr ? (own.weight + bias) * offset.x * own.amount : 0;
    };
    const auto sums = near.sums(charges_only, 3, pair);
    for (auto [entity, score, own] : all) {
      double total = 0;
      const auto others = near.within(entity, 3);
      for (auto [id, offset, other] : others) total += pair(offset, other, own, nullptr);
      score.value = sums[entity] == total && sums.count(entity) == others.size() ? 1 : 0;
    }
  });
}

TEST(Sums, AndListsThatAreStillOpenSurviveLaterSearches) {
  expect_all_right([](Query<Score> all, Near<const Charge> near) {
    std::vector<std::unique_ptr<Neighbours<2, const Charge>>> kept;
    std::vector<Vec2> totals;
    for (auto [entity, score] : all) {
      // NOLINTNEXTLINE(modernize-make-unique): that would move it
      kept.emplace_back(new Neighbours<2, const Charge>{near.within(entity, 4)});
      totals.push_back(looped(*kept.back(), 1));
    }
    for (std::size_t index = 0; auto [entity, score] : all) {
      score.value = looped(*kept[index], 1) == totals[index] ? 1 : 0;
      ++index;
    }
  });
}

TEST(Sums, AreRefusedForAnEntityOfAnotherQuery) {
  const Game game = charged([](Query<const Log> none, Query<Score> all, Near<> near) {
    const auto sums = near.sums(none, 1, [](Vec2) { return 1; });
    for (auto [entity, score] : all) score.value = sums[entity];
  });
  EXPECT_THAT(error_from<Error>([&] { World{game, one_cell}.step(); }),
              HasSubstr("does not match the query"));
}

/// Those with a `Count` from 700 to 709 are poisonous.
int unless_poisonous(Vec2 /*offset*/, const Count& other) {
  if (other.value / 10 == 70) throw std::runtime_error("poison");
  return 1;
}

std::vector<EntityId> blamed_by(const auto& system, RunOptions options) {
  options.on_fault = OnFault::set_aside;
  World world{charged(system), options};
  std::vector<EntityId> blamed;
  world.subscribe({}, [&](const auto& frame) {
    for (const Fault& fault : frame->faults) blamed.push_back(fault.entity);
  });
  world.step();
  std::ranges::sort(blamed);
  return blamed;
}

TEST(Sums, ThatThrowBlameOnlyTheEntitiesThatAPlainLoopWould) {
  const auto looping = [](bool all_ask) {
    return [all_ask](Query<Score, const Charge> all, Near<const Count> near) {
      for (auto [entity, score, own] : all) {
        if (!all_ask && own.kind == 0) continue;
        for (auto [id, offset, other] : near.within(entity, 4))
          score.value += unless_poisonous(offset, other);
      }
    };
  };
  const auto summing = [](Query<Score, const Charge> all, Near<const Count> near) {
    all.parallel_each([&](Entity entity, Score& score, const Charge& own) {
      if (own.kind != 0)
        score.value = near.within(entity, 4).sum(
            [](Vec2 offset, const Count& other) { return unless_poisonous(offset, other); });
    });
  };
  const auto summing_for_all = [](Query<Score, const Charge> all, Near<const Count> near) {
    const auto sums =
        near.sums(all, 4, [](Vec2 offset, const Count& other) { return unless_poisonous(offset, other); });
    for (auto [entity, score, own] : all) score.value = sums[entity];
  };
  const std::vector<EntityId> some = blamed_by(looping(false), one_cell);
  const std::vector<EntityId> more = blamed_by(looping(true), one_cell);
  ASSERT_GT(some.size(), 50U);
  ASSERT_GT(more.size(), some.size());
  on_each_layout([&](RunOptions options) {
    EXPECT_EQ(blamed_by(summing, options), some);
    EXPECT_EQ(blamed_by(summing_for_all, options), more);
  });
}

std::atomic<int> calls_for_pairs = 0;

TEST(Sums, AreDoneAheadForALoopThatAsksForMostEntitiesButNotForOneThatAsksForFew) {
  const auto calls_beyond_those_asked = [](int one_in) {
    calls_for_pairs = 0;
    World world{charged([one_in](Query<Score, const Count> all, Near<> near) {
                  for (auto [entity, score, count] : all) {
                    if (count.value % one_in == 0)
                      score.value =
                          near.within(entity, 4).sum([](Vec2) { return ++calls_for_pairs != 0 ? 1 : 0; });
                  }
                }),
                one_cell};
    world.step();
    int asked = 0;
    for (const int score : values_of<Score>(world)) asked += score;
    return calls_for_pairs - asked;
  };
  EXPECT_GT(calls_beyond_those_asked(2), 5000);
  EXPECT_EQ(calls_beyond_those_asked(50), 0);
}

}  // namespace
}  // namespace shardless::test
