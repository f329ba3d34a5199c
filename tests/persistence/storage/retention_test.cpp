#include "persistence/storage/retention.hpp"

#include <gmock/gmock.h>

namespace shardless::persistence {
namespace {

/// Their ids and ticks count from 1.
ExpiredHistory expired_among_snapshots_at(std::initializer_list<std::int64_t> minutes,
                                          const KeepOptions& options) {
  std::vector<Snapshot> snapshots;
  for (const std::int64_t minute : minutes) {
    Snapshot& snapshot = snapshots.emplace_back();
    snapshot.id = snapshot.manifest.tick = snapshots.size();
    snapshot.manifest.saved_at = 60 * minute;
  }
  return find_expired(snapshots, options);
}

TEST(Retention, TheFirstSnapshotOfEachRecentHourStaysBesideTheNewest) {
  const auto minutes = {10L, 70L, 80L, 130L, 140L, 150L, 190L, 200L, 210L};
  EXPECT_THAT(expired_among_snapshots_at(minutes, {.snapshots = 2, .hours = 3}),
              testing::FieldsAre(testing::ElementsAre(1, 3, 5, 6), 2));
  EXPECT_THAT(expired_among_snapshots_at(minutes, {.snapshots = 7, .hours = 0}),
              testing::FieldsAre(testing::ElementsAre(1, 2), 3));
}

TEST(Retention, AStepOfTheWallClockEitherWayCountsAsOneHour) {
  constexpr std::int64_t year = std::int64_t{365} * 24 * 60;
  for (const std::int64_t later : {std::int64_t{0}, 2 * year}) {
    EXPECT_THAT(
        expired_among_snapshots_at({year, year + 60, year + 70, year + 120, later, later + 10, later + 20},
                                   {.snapshots = 1, .hours = 3})
            .snapshots,
        testing::ElementsAre(1, 3, 6));
  }
}

}  // namespace
}  // namespace shardless::persistence
