#include <png.h>

#include <map>
#include <numbers>
#include <set>

#include "examples/soup.hpp"
#include "pattern.hpp"
#include "support/process_matchers.hpp"
#include "support/process_report.hpp"
#include "support/temporary_folder.hpp"

namespace support {
namespace {

struct Picture {
  using Colour = std::array<std::uint8_t, 3>;
  static constexpr Colour white{255, 255, 255};

  explicit Picture(const std::string& path) {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    if (png_image_begin_read_from_file(&image, path.c_str()) == 0) throw std::runtime_error{image.message};
    image.format = PNG_FORMAT_RGB;
    width = image.width;
    pixels.resize(width * image.height);
    if (png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr) == 0) {
      throw std::runtime_error{image.message};
    }
  }

  /// The columns, or the rows, that are white from end to end.
  std::vector<std::size_t> white_lines(bool columns) const {
    std::vector<std::size_t> lines;
    for (std::size_t line = 0; line < width; ++line) {
      bool all_white = true;
      for (std::size_t at = 0; at < width; ++at) {
        all_white &= pixels.at(columns ? at * width + line : line * width + at) == white;
      }
      if (all_white) lines.push_back(line);
    }
    return lines;
  }

  /// The sky is dark and the borders are white.
  std::ptrdiff_t bird_pixels() const {
    return std::ranges::count_if(pixels, [](Colour pixel) { return pixel[0] >= 40 && pixel != white; });
  }

  std::size_t width = 0;
  std::vector<Colour> pixels;
};

Picture picture_of(const Words& flags) {
  const TemporaryFolder folder;
  report_of(joined({FLOCK_PROGRAM, "--ticks", "2", "--png", folder.path("flock.png")}, flags));
  return Picture{folder.path("flock.png")};
}

double mean_neighbours(const Words& flags) {
  return report_of(joined({FLOCK_PROGRAM}, flags)).number("result/mean_neighbours");
}

TEST(Flock, BirdsStartWithTheNeighboursThatTheirDensityGives) {
  // On so small a square, a fifth of the birds look across an edge.
  EXPECT_NEAR(mean_neighbours({"--birds", "5000", "--side", "100", "--ticks", "1"}),
              0.5 * std::numbers::pi * 5 * 5, 0.5);
}

TEST(Flock, BirdsGather) {
  const Words flock{"--birds", "500", "--side", "100", "--threads", "1", "--ticks"};
  EXPECT_GT(mean_neighbours(joined(flock, {"400"})), 3 * mean_neighbours(joined(flock, {"1"})));
}

TEST(Flock, ThePlainLoopSteersAsTheSumDoes) {
  const Words flock{"--birds", "2000", "--side", "60", "--ticks", "10"};
  EXPECT_NEAR(mean_neighbours(joined(flock, {"--loop"})), mean_neighbours(flock), 0.01);
}

TEST(Flock, ThePictureShowsEachBird) {
  const Picture picture = picture_of({"--birds", "100", "--cells", "1"});
  EXPECT_EQ(picture.width, 1024);
  EXPECT_EQ(picture.pixels.size(), 1024 * 1024);
  // Four pixels each, but for any under a border or another bird.
  EXPECT_THAT(picture.bird_pixels(), testing::AllOf(testing::Ge(390), testing::Le(400)));
  EXPECT_EQ(picture_of({"--birds", "0"}).bird_pixels(), 0);
}

TEST(Flock, ThePictureShowsTheCellBorders) {
  const Picture one = picture_of({"--birds", "2000", "--side", "256", "--cells", "1"});
  const Picture sixteen = picture_of({"--birds", "2000", "--side", "256", "--cells", "16"});
  for (const bool columns : {true, false}) {
    EXPECT_THAT(one.white_lines(columns), testing::ElementsAre(0, 1023));
    EXPECT_THAT(sixteen.white_lines(columns), testing::ElementsAre(0, 256, 512, 768, 1023));
  }
}

TEST(Flock, ASquareTooSmallToWrapIsRefused) {
  EXPECT_THAT(run({FLOCK_PROGRAM, "--side", "10", "--ticks", "1"}), Refused("--side takes a number from 11"));
}

using Squares = std::set<std::pair<std::int64_t, std::int64_t>>;

Squares squares_in(const std::string& path) {
  Squares squares;
  for (const auto [x, y] : life::read_pattern(path)) squares.emplace(x, y);
  return squares;
}

Squares next_generation(const Squares& live) {
  std::map<Squares::value_type, int> neighbours;
  for (const auto& [x, y] : live) {
    for (const int across : {-1, 0, 1}) {
      for (const int down : {-1, 0, 1})
        neighbours[{x + across, y + down}] += across != 0 || down != 0 ? 1 : 0;
    }
  }
  Squares next;
  for (const auto& [square, count] : neighbours) {
    if (count == 3 || (count == 2 && live.contains(square))) next.insert(square);
  }
  return next;
}

Report life_report(const std::string& file, int ticks, const Words& flags = {}) {
  return report_of(joined({LIFE_PROGRAM, file, "--ticks", std::to_string(ticks), "--threads", "1"}, flags));
}

TEST(Life, TheRPentominoHas116SquaresAtTick1103) {
  EXPECT_EQ(life_report(LIFE_PATTERNS "/r-pentomino.rle", 1103).number("entities"), 116);
}

TEST(Life, TheAcornHas633SquaresAtTick5206) {
  EXPECT_EQ(life_report(LIFE_PATTERNS "/acorn.rle", 5206).number("entities"), 633);
}

TEST(Life, AGliderMovesOneSquareEveryFourTicks) {
  const Report seen = life_report(LIFE_PATTERNS "/glider.cells", 400, {"--cells", "16"});
  EXPECT_EQ(seen.number("result/population"), 5);
  for (const auto& [field, value] : {std::pair{"x", 100}, {"y", 100}, {"width", 3}, {"height", 3}}) {
    EXPECT_EQ(seen.number(std::string{"result/bounding_box/"} + field), value) << field;
  }
}

TEST(Life, TheOutputOfASoupIsWhatTheRuleGivesSquareBySquare) {
  const TemporaryFolder folder;
  const std::string soup = folder.write("soup.cells", life_soup(60));
  life_report(soup, 40, {"--cells", "16", "--output", folder.path("last.rle")});
  Squares expected = squares_in(soup);
  for (int tick = 0; tick < 40; ++tick) expected = next_generation(expected);
  EXPECT_GT(expected.size(), 100);
  EXPECT_EQ(squares_in(folder.path("last.rle")), expected);
  EXPECT_THAT(folder.read("last.rle"), testing::Not(testing::ContainsRegex("[^\n]{71}")));
}

TEST(Life, PatternsAtOppositeEndsOfTheWorldBothRun) {
  const TemporaryFolder folder;
  const std::string blinkers =
      folder.write("far.rle", "#CXRLE Pos=-999999999,-999999999\n3o1999999990$1999999990b3o!");
  life_report(blinkers, 3, {"--output", folder.path("last.rle")});
  const Squares expected = next_generation(squares_in(blinkers));
  EXPECT_EQ(expected.size(), 6);
  EXPECT_EQ(squares_in(folder.path("last.rle")), expected);
}

TEST(Life, APatternThatDiesOutWritesAnEmptyOne) {
  const TemporaryFolder folder;
  const Report seen =
      life_report(folder.write("pair.cells", "OO\n"), 2, {"--output", folder.path("last.rle")});
  EXPECT_EQ(seen.number("entities"), 0);
  EXPECT_FALSE(seen.has("result/bounding_box/x"));
  EXPECT_EQ(squares_in(folder.path("last.rle")), Squares{});
}

TEST(Life, TheFileMayComeFromAConfig) {
  const TemporaryFolder folder;
  const std::string config = folder.write("life.toml", "file = '" LIFE_PATTERNS "/acorn.rle'\nticks = 0\n");
  EXPECT_EQ(report_of({LIFE_PROGRAM, "--config", config}).number("entities"), 7);
}

TEST(Life, ABadFileIsRefusedInOneLine) {
  const TemporaryFolder folder;
  const auto life = [&](const Words& words) {
    return run(joined({LIFE_PROGRAM, "--ticks", "1"}, words), {.folder = folder.path()});
  };
  folder.write("high.rle", "x = 3, y = 1, rule = B36/S23\n3o!");
  folder.write("huge.rle", "x = 1, y = 1\n900000000o!");
  EXPECT_THAT(life({}), Refused("FILE is missing"));
  EXPECT_THAT(life({"no.rle"}), Refused("cannot read no.rle: No such file or directory"));
  EXPECT_THAT(life({"high.rle"}), Refused("high.rle:1: the rule \"B36/S23\" is not supported"));
  EXPECT_THAT(life({"huge.rle"}), Refused("more than the limit of 10000000 live squares"));
  EXPECT_THAT(life({"high.rle", "--output", "high.rle"}), Refused("--output would overwrite high.rle"));
}

TEST(Epidemic, ItSpreadsThroughEveryDistrictAndEndsTheRunWhenNobodyIsSick) {
  const Words town{EPIDEMIC_PROGRAM, "--agents", "8000", "--side", "200", "--ticks"};
  const Report early = report_of(joined(town, {"2"}));
  double first_cases = 0;
  const Report raging = report_of(joined(town, {"200"}));
  for (const std::string district : {"0", "1", "100", "101"}) {
    const std::string field = "result/sick_by_district/" + district;
    first_cases += early.has(field) ? early.number(field) : 0;
    EXPECT_GT(raging.number(field), 8);
  }
  EXPECT_EQ(first_cases, 8);
  EXPECT_EQ(raging.text("stopped_by"), "ticks");

  const Report over = report_of({EPIDEMIC_PROGRAM, "--agents", "1000", "--side", "30", "--ticks", "5000"});
  EXPECT_EQ(over.text("stopped_by"), "game");
  EXPECT_LT(over.number("ticks"), 5000);
  EXPECT_GT(over.number("result/ever_sick"), over.number("result/peak"));
}

#ifdef WITH_ENTT
TEST(Shockwave, ItRunsThroughADenseCloudAndDiesOutInAThinOne) {
  const auto exploded = [](const char* side) {
    return report_of({SHOCKWAVE_PROGRAM, "--mines", "2000", "--side", side, "--ticks", "60"})
        .number("result/exploded");
  };
  EXPECT_GT(exploded("50"), 1900);
  EXPECT_LT(exploded("250"), 20);
}
#endif

}  // namespace
}  // namespace support
