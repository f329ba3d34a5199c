// A tally keeps some keys as running totals and others as lists, and none of that may show.

#include "cell/messages/tallies.hpp"

#include "world/support.hpp"

namespace shardless::test {
namespace {

struct Expected {
  Total total;
  ExactSum sum;

  void add(double value) {
    sum.add(value);
    total = {total.count + 1, 0, std::min(total.min, value), std::max(total.max, value)};
  }
  Total finish() const { return {total.count, sum.value(), total.min, total.max}; }
};

/// Some come often, some a few times, and most once.
std::int64_t any_key(Random& random) {
  if (random.chance(0.001)) return random.chance(0.5) ? INT64_MIN : INT64_MAX;
  return static_cast<std::int64_t>(
      mix(random.below(std::array{400U, 10'000U, 1U << 30U}.at(random.below(3)))));
}

double any_amount(Random& random) {
  if (random.chance(0.001)) return random.chance(0.5) ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
  const double fraction = random.chance(0.5) ? 1 : random.uniform(-1, 1);
  return std::ldexp(fraction, static_cast<int>(random.between(-40, 40)));
}

TEST(PartialTally, ManyKeysGiveTheSameTotalsHoweverTheyAreDividedAndSent) {
  for (const std::size_t part_count : {1U, 2U, 300U}) {
    Random random{5};
    std::vector<PartialTally> parts(part_count);
    std::map<std::int64_t, Expected> by_key;
    for (std::size_t made = 0; made < 60'000; ++made) {
      const std::int64_t key = any_key(random);
      const double value = any_amount(random);
      parts[made % part_count].add(key, value);
      by_key[key].add(value);
    }
    PartialTally whole;
    std::uint64_t fingerprints = 0;
    for (std::size_t part = 0; part < part_count; ++part) {
      fingerprints += parts[part].fingerprint("name");
      if (part % 2 == 0) {
        PartialTally cell;
        cell.absorb(parts[part]);
        whole.absorb(cell);
        EXPECT_TRUE(cell.empty());
      } else {
        ByteWriter out;
        parts[part].encode(out);
        ByteReader in{out.bytes()};
        whole.absorb(in);
      }
    }
    EXPECT_EQ(whole.fingerprint("name"), fingerprints);
    const auto [groups, keys] = whole.finish(max_tally_groups);
    EXPECT_EQ(keys, by_key.size());
    EXPECT_EQ(groups->all.count, 60'000U);
    std::vector<std::pair<std::int64_t, Total>> expected;
    for (const auto& [key, group] : by_key) expected.emplace_back(key, group.finish());
    EXPECT_TRUE(encode(groups->by_key) == encode(expected)) << part_count << " parts";
  }
}

TEST(PartialTally, ListsGrowWithTheKeysAndNotWithTheValues) {
  PartialTally tally;
  for (int made = 0; made < 200'000; ++made) tally.add(made % 1000, made);
  EXPECT_LT(tally.listed(), 20'000U);
  EXPECT_THAT(tally.finish(1000).groups->by_key.back().second,
              testing::FieldsAre(200, 200 * (999 + 199'999) / 2, 999, 199'999));
}

TEST(PartialTally, AKeyWithOneValueTakesNoRunningTotalInTheWhole) {
  PartialTally part;
  for (int key = 0; key < 1000; ++key) part.add(key, 0.1);
  PartialTally whole;
  whole.absorb(part);
  EXPECT_EQ(whole.listed(), 1000U);
}

}  // namespace
}  // namespace shardless::test
