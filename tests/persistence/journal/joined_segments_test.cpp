#include "persistence/journal/joined_segments.hpp"

#include "persistence/storage/history.hpp"

#include <gmock/gmock.h>

namespace shardless::persistence {
namespace {

TEST(JoinedSegments, TheyHoldTheSameTicksAndEndAtAGapAnotherBuildOrDamage) {
  std::vector<StoredSegment> journal;
  for (const std::uint64_t tick : {1, 2, 3, 5, 6, 7, 8, 9, 10}) {
    journal.push_back(seal_segment({.first_tick = tick,
                                    .last_tick = tick,
                                    .build = tick < 7 ? "first" : "second",
                                    .has_faults = tick == 2,
                                    .inputs = {{tick, 1, {}}},
                                    .hashes = {{tick, "hash"}}}));
  }
  journal[6].sealed.pop_back();
  const std::vector<StoredSegment> joined = join_segments(journal);
  const auto spans = [](int first, int last) { return testing::FieldsAre(first, last, testing::_); };
  ASSERT_THAT(joined, testing::ElementsAre(spans(1, 3), spans(5, 6), spans(7, 7), spans(8, 8), spans(9, 10)));
  EXPECT_EQ(joined[3].sealed, journal[6].sealed);
  const Segment first = open_segment(joined[0]);
  EXPECT_TRUE(first.has_faults);
  EXPECT_EQ(first.hashes.size(), 3U);
  ASSERT_EQ(first.inputs.size(), 3U);
  EXPECT_EQ(first.inputs.back().tick, 3U);
}

}  // namespace
}  // namespace shardless::persistence
