#include "pattern.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <ostream>

#include "shardless/core/error.hpp"
#include "shardless/core/random.hpp"
#include "support/temporary_folder.hpp"

namespace life {

// NOLINTNEXTLINE(misc-use-internal-linkage): GoogleTest finds it by argument-dependent lookup
std::ostream& operator<<(std::ostream& out, Square square) { return out << square.x << ',' << square.y; }

namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using testing::StartsWith;
using Squares = std::vector<Square>;

Squares glider() { return {{1, 0}, {2, 1}, {0, 2}, {1, 2}, {2, 2}}; }

std::string glider_with_rule(std::string_view rule) {
  return fmt::format("x = 3, y = 3, rule = {}\nbo$2bo$3o!\n", rule);
}

void expect_gliders(std::initializer_list<std::string> texts) {
  for (const std::string& text : texts) EXPECT_EQ(parse_pattern(text), glider()) << text;
}

std::string error_of(const auto& read) {
  try {
    read();
  } catch (const shardless::InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string refusal(std::string_view text) {
  return error_of([&] { parse_pattern(text); });
}
std::string file_refusal(const std::string& path) {
  return error_of([&] { read_pattern(path); });
}

TEST(Pattern, TheBundledFilesHoldTheirShapes) {
  EXPECT_EQ(read_pattern(LIFE_PATTERNS "/glider.cells"), glider());
  EXPECT_EQ(read_pattern(LIFE_PATTERNS "/r-pentomino.rle"),
            (Squares{{1, 0}, {2, 0}, {0, 1}, {1, 1}, {1, 2}}));
  EXPECT_EQ(read_pattern(LIFE_PATTERNS "/acorn.rle"),
            (Squares{{1, 0}, {3, 1}, {0, 2}, {1, 2}, {4, 2}, {5, 2}, {6, 2}}));
}

TEST(Pattern, AnRleHeaderMayHaveAnySpacingCaseOrOrderOrBeMissing) {
  for (const std::string header :
       {"x=3,y=3,rule=B3/S23", "  X = 3 ,\tY = 3 , RULE = b3/s23 ", "x = 3, y = 3", "x=3 y=3 rule=Life",
        "y = 3; x = 3;", "rule = Life, x = 3, y = 3", "x = 3, y = 3,\nrule = 23/3", "x = 0, y = 0",
        "x = 3, y = 3, h = -1, v = 2", "x = 3, y = 3 # small", ""}) {
    expect_gliders({header + "\nbo$2bo$3o!"});
  }
}

TEST(Pattern, EverySpellingOfConwaysRuleIsAccepted) {
  for (const char* rule : {"B3/S23", "b3s23", "S23/B3", "23/3", "32/3", "B3/S32", "B3 / S23", "B3_S23",
                           "LIFE", "Conway's Life", "B3/S23,", ""}) {
    expect_gliders({glider_with_rule(rule)});
  }
  expect_gliders({"#r 23/3\nx = 3, y = 3\nbo$2bo$3o!", "!Rule: B3/S23 (Life)\n.O\n..O\nOOO"});
}

TEST(Pattern, CommentsAndTextAfterTheEndAreIgnored) {
  expect_gliders(
      {"#N G\n\n#C x = 9, rule = B2/S!\n#R -1 -1\n#random\nx = 3, y = 3\n#C a\nbo$\n#C 9o\n2bo$3o! 4o\nBy me",
       "!Name: G\nx = 3, y = 3\n!note\nbo$2bo$3o\n!\n5o", "#C caf\xe9\nbo$2bo$3o!",
       "!Name: G\n!\n\n.O.\n! 3o$\n..O\nOOO\n\n# end"});
}

TEST(Pattern, RunsMayBeBrokenAnywhere) {
  expect_gliders({"x = 3, y = 3\nb o $ 2\nb\n\no$3 \n o !"});
  EXPECT_EQ(parse_pattern("x = 13, y = 12\n1\n2bo1\n1$o!"), (Squares{{12, 0}, {0, 11}}));
}

TEST(Pattern, OtherMarksForTwoStatesAreAccepted) {
  expect_gliders({"x=3,y=3\n.A$2.A$3A!", "X=3,Y=3\nBO$2BO$3O!", "x=3,y=3\nbx$2by$3z!", ".*\n..*\n***",
                  ".o.\n..o\nooo", ".X.\n..X\nXXX", " O\n  O\nOOO", "\t.O. \n\t..O\n\tOOO"});
}

TEST(Pattern, ABlankPlaintextLineIsAnEmptyRow) {
  EXPECT_EQ(parse_pattern("O\n\n.O"), (Squares{{0, 0}, {1, 2}}));
}

TEST(Pattern, APatternMayHaveNoLiveSquares) {
  EXPECT_EQ(parse_pattern("x = 0, y = 0, rule = B3/S23\n!\nsome text"), Squares{});
  EXPECT_EQ(parse_pattern("...\n..."), Squares{});
}

TEST(Pattern, ExtendedRleGivesThePosition) {
  EXPECT_EQ(parse_pattern("#CXRLE Pos=-5,7 Gen=3480106827776\nx = 2, y = 2\no$bo!"),
            (Squares{{-5, 7}, {-4, 8}}));
}

TEST(Pattern, CharactersFromWordProcessorsMakeNoDifference) {
  expect_gliders(
      {".O\n..O\nOOO\n\x1a", ".O\u2026\n..O\nOOO", "\ufeffx\u00a0=\u00a03, y = 3\nbo$2b\u200bo$3o!"});
}

TEST(Pattern, AFileFromNotepadReadsLikeAPlainOne) {
  const support::TemporaryFolder folder;
  const std::string text = "\xff\xfe.\0O\0\r\0\n\0.\0.\0O\0\r\0\n\0O\0O\0O\0"s;
  EXPECT_EQ(read_pattern(folder.write("glider.cells", text)), glider());
}

TEST(Pattern, OtherRulesAreRefusedByName) {
  for (const std::string rule : {"B36/S23", "3/23", "B3/S23H", "B3/S2-a3", "23/3/3", "LifeHistory", "B32/S3",
                                 "R5,C0,M1,S34..58,B34..45,NM"}) {
    EXPECT_THAT(refusal(glider_with_rule(rule)), StartsWith("pattern:1: the rule \"" + rule + '"'));
  }
  for (const char* text :
       {"#r 23/36\nx=1,y=1\no!", "#R 23/36\n*", "!Rule: 23/36\nO", "x=1,y=1\nrule=23/36\no!"}) {
    EXPECT_THAT(refusal(text), HasSubstr("the rule \"23/36\""));
  }
  EXPECT_THAT(refusal("x=1,y=1,rul=B36/S23\no!"), HasSubstr("\"rul\""));
}

TEST(Pattern, BoundedGridsAreRefusedByName) {
  EXPECT_THAT(refusal(glider_with_rule("B3/S23:T100,100")), HasSubstr("bounded grid \":T100,100\""));
}

TEST(Pattern, MoreThanTwoStatesAreRefused) {
  for (const std::string state : {"B", "C", "O", "pA"}) {
    EXPECT_THAT(refusal("x=3,y=1\n.A" + state + "!"),
                testing::AllOf(HasSubstr("multi-state"), HasSubstr('"' + state + '"')));
  }
}

TEST(Pattern, OtherFormatsAreRefusedByName) {
  EXPECT_THAT(refusal("[M2] (golly 4.2)\n#R B3/S23\n.*$"), HasSubstr("macrocell"));
  EXPECT_THAT(refusal("#Life 1.05\n#P 0 0\n**"), HasSubstr("Life 1.05"));
  EXPECT_THAT(refusal("#P 0 0\n**\n#P 9 -9\n**"), HasSubstr("Life 1.05"));
  EXPECT_THAT(refusal("#Life 1.06\n0 1"), HasSubstr("Life 1.06"));
  EXPECT_THAT(refusal("#MCell 4.00\n#L 3A"), HasSubstr("MCell"));
  EXPECT_THAT(refusal("<!DOCTYPE html>"), HasSubstr("HTML"));
}

TEST(Pattern, DamageIsRefusedWithItsLine) {
  expect_gliders({"x = 3, y = 3\nbo$2bo$3o"});
  EXPECT_THAT(refusal("x = 3, y = 3\nbo$2bo"), StartsWith("pattern:2: the pattern is cut short"));
  EXPECT_THAT(refusal("x = 3, y = 3\nbo$2bo$3"), HasSubstr("cut short"));
  EXPECT_THAT(refusal("x = 3, y = 1\n"), HasSubstr("cut short"));
  EXPECT_THAT(refusal("x = 3, y = 3\nbo$\n0o!"), StartsWith("pattern:3: a run has a length of 0"));
  EXPECT_THAT(refusal("x = three, y = 3\no!"), StartsWith("pattern:1: x is \"three\""));
  EXPECT_THAT(refusal(". O .\n. . O"), StartsWith("pattern:1: spacing"));
  EXPECT_THAT(refusal(".O.\n  O"), StartsWith("pattern:2: spacing"));
  EXPECT_THAT(refusal("Dear all"), HasSubstr("\"Dear all\""));
  EXPECT_THAT(refusal("#C nothing"), HasSubstr("before any pattern"));
  EXPECT_THAT(refusal(""), HasSubstr("empty"));
}

TEST(Pattern, ErrorsEscapeControlCharactersAndStayShort) {
  EXPECT_THAT(refusal("x=1,y=1\no\x1b[2J"), HasSubstr("\"\\x1b[2J\""));
  EXPECT_LT(refusal(glider_with_rule(std::string(10'000, 'q'))).size(), 200U);
}

TEST(Pattern, AFileErrorNamesTheFile) {
  EXPECT_THAT(file_refusal(LIFE_PATTERNS), HasSubstr("patterns: Is a directory"));
  EXPECT_THAT(file_refusal(LIFE_PATTERNS "/../pattern.hpp"), HasSubstr("pattern.hpp:"));
}

TEST(Pattern, LimitsAreExact) {
  EXPECT_EQ(std::ssize(parse_pattern("5000000o$5000000o!")), max_live_squares);
  EXPECT_THAT(refusal("5000000o$5000001o!"), HasSubstr("limit of 10000000 live squares"));
  EXPECT_EQ(parse_pattern("1000000000$1000000000bo!"), (Squares{{max_coordinate, max_coordinate}}));
  EXPECT_EQ(parse_pattern("#CXRLE Pos=-1000000000,0\nx = 2000000001, y = 1\no1999999999bo!"),
            (Squares{{-max_coordinate, 0}, {max_coordinate, 0}}));
  EXPECT_THAT(refusal("x = 2000000002, y = 1\no!"), HasSubstr("limit of 2000000001"));
  for (const char* text :
       {"1000000000b2o!", "1000000001$o!", "99999999999999999999999o!", "#CXRLE Pos=-1000000001,0\no!"}) {
    EXPECT_THAT(refusal(text), HasSubstr("limit of 1000000000")) << text;
  }
  EXPECT_THAT(file_refusal("/dev/zero"), HasSubstr("limit of 67108864 bytes"));
}

TEST(Pattern, AMutatedFileGivesOrderedSquaresOrAOneLineError) {
  shardless::Random random{1};
  const std::string alphabet = "xy=, \n\r#!$boO.AB019-:/\0\xff\xfe\xe2"s;
  for (int round = 0; round < 10'000; ++round) {
    std::string text =
        round % 2 == 0 ? "#CXRLE Pos=1,2\n" + glider_with_rule("B3/S23") : "!Rule: Life\n.O\n..O\nOOO";
    for (auto edits = random.between(1, 4); edits > 0; --edits) {
      const std::size_t at = random.below(text.size());
      const std::size_t removed = random.below(3U);
      text.replace(at, removed, 1, alphabet[random.below(alphabet.size())]);
    }
    const std::string message = error_of([&] {
      EXPECT_TRUE(
          std::ranges::is_sorted(parse_pattern(text), {}, [](Square s) { return std::pair{s.y, s.x}; }));
    });
    ASSERT_TRUE(std::ranges::none_of(message, [](unsigned char c) { return c < ' '; })) << message;
  }
}

}  // namespace
}  // namespace life
