#include <shardless/sim/attached.hpp>

#include <cmath>
#include <numeric>

#include "support/process_matchers.hpp"
#include "support/process_report.hpp"
#include "support/temporary_folder.hpp"

namespace support {
namespace {

using shardless::Vec3;

struct Cube {
  Vec3 centre{};
  std::array<Vec3, 3> edges{};

  float half_width(Vec3 axis) const {
    return (std::abs(dot(axis, edges[0])) + std::abs(dot(axis, edges[1])) + std::abs(dot(axis, edges[2]))) /
           2;
  }
  int quarter() const { return (centre.x < 0 ? 0 : 1) + (centre.y < 0 ? 0 : 2); }
};

/// The shortest move that would part two cubes, by separating axes. It is negative if they are apart.
float overlap(const Cube& one, const Cube& other) {
  float least = HUGE_VALF;
  const auto try_axis = [&](Vec3 axis) {
    if (length(axis) < 1e-3) return;
    axis = normalize(axis);
    least = std::min(least, one.half_width(axis) + other.half_width(axis) -
                                std::abs(dot(axis, one.centre - other.centre)));
  };
  for (std::size_t index = 0; index < 3; ++index) {
    try_axis(one.edges[index]);
    try_axis(other.edges[index]);
    for (const Vec3 edge : other.edges) try_axis(cross(one.edges[index], edge));
  }
  return least;
}

struct Pile {
  explicit Pile(const Words& flags)
      : report(report_of(joined({PILE_PROGRAM, "--poses", folder.path("poses.csv")}, flags))) {
    std::string text = folder.read("poses.csv");
    std::ranges::replace(text, ',', ' ');
    std::istringstream rows{text.substr(text.find('\n'))};
    Vec3 at;
    shardless::Orientation turn;
    for (int number = 0;
         rows >> number >> at.x >> at.y >> at.z >> turn.xyz.x >> turn.xyz.y >> turn.xyz.z >> turn.w;) {
      numbers.push_back(number);
      cubes.push_back({at, {turn.rotate({1, 0, 0}), turn.rotate({0, 1, 0}), turn.rotate({0, 0, 1})}});
    }
    std::ranges::sort(numbers);
  }

  /// Returns how many pairs touch from different quarters of the world.
  int expect_sound(int count) const {
    constexpr float tolerance = 0.05F;
    std::vector<int> each_once(count);
    std::iota(each_once.begin(), each_once.end(), 0);
    EXPECT_EQ(numbers, each_once);
    EXPECT_EQ(report.number("result/asleep"), count);
    EXPECT_EQ(report.number("result/top_speed"), 0);
    int across = 0;
    for (const Cube& cube : cubes) {
      const float above_ground = cube.centre.z - cube.half_width({0, 0, 1});
      EXPECT_GT(above_ground, -tolerance);
      bool supported = above_ground < tolerance;
      for (const Cube& other : cubes) {
        if (&cube == &other || distance(cube.centre, other.centre) > 2) continue;
        const float depth = overlap(cube, other);
        EXPECT_LT(depth, tolerance);
        if (depth < -tolerance) continue;
        supported = true;
        across += cube.quarter() < other.quarter() ? 1 : 0;
      }
      EXPECT_TRUE(supported) << "a crate hangs at height " << cube.centre.z;
    }
    return across;
  }

  TemporaryFolder folder;
  Report report;
  std::vector<int> numbers;
  std::vector<Cube> cubes;
};

TEST(Pile, AThousandBoxesOnTheCornerOfFourCellsComeToRestWithNoneLostDoubledOrSunk) {
  const Pile pile{{"--cells", "4", "--ticks", "720"}};
  EXPECT_GT(pile.expect_sound(1000), 50);
  EXPECT_EQ(pile.report.number("cells"), 4);
  EXPECT_GT(pile.report.number("handovers"), 20);
  EXPECT_GT(pile.report.number("result/height"), 2);
  for (int quarter = 0; quarter < 4; ++quarter)
    EXPECT_GT(std::ranges::count(pile.cubes, quarter, &Cube::quarter), 200);
}

TEST(Pile, KeptWholeItIsThePileOfOneCell) {
  const Words small{"--boxes", "125", "--ticks", "600"};
  const Pile whole{joined(small, {"--cells", "4", "--keep-whole"})};
  whole.expect_sound(125);
  EXPECT_EQ(whole.report.number("handovers"), 0);
  const auto hash_with = [&](const std::string& cells) {
    return Pile{joined(small, {"--cells", cells})}.report.text("state_hash");
  };
  EXPECT_EQ(whole.report.text("state_hash"), hash_with("1"));
  EXPECT_NE(whole.report.text("state_hash"), hash_with("4"));
}

}  // namespace
}  // namespace support
