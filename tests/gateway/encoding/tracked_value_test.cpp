#include "gateway/tracked_value.hpp"

#include <shardless/core/random.hpp>

#include <gmock/gmock.h>

namespace shardless::test {
namespace {

TEST(TrackedValues, TheirWidthCoversEveryValueSinceTheBaseAndForgetsAJump) {
  Random random{1};
  std::vector<std::int64_t> past{0, 0};
  gateway::TrackedValue tracked{0, 1};
  for (gateway::FrameNumber frame = 2; frame < 3000; ++frame) {
    const int most = frame < 1500 ? 15 : 1 << (frame / 150 % 12);
    const bool jumps = frame < 1500 ? frame % 50 == 0 : random.chance(0.1);
    past.push_back(past.back() + (jumps ? random.between(-90'000, 90'000) : random.between(-most, most)));
    if (!tracked.set(static_cast<std::uint64_t>(past.back()), 64, frame)) continue;
    std::int64_t farthest = 0;
    for (gateway::FrameNumber base = frame - 1; base > 0 && base + 140 > frame; --base) {
      farthest = std::max(farthest, std::abs(past[base] - past.back()));
      const unsigned width = tracked.width_since(base);
      ASSERT_TRUE(width == 0 || farthest < std::int64_t{1} << (width - 1)) << frame << " since " << base;
    }
    if (frame >= 1500 || frame % 50 <= 5) continue;
    ASSERT_THAT(tracked.width_since(frame - 4), testing::AllOf(testing::Gt(0U), testing::Le(7U)));
  }
}

}  // namespace
}  // namespace shardless::test
