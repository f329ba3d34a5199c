#include "server/walkers.hpp"

namespace support {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

class Config : public WalkersTest {
 protected:
  Words with(std::string_view text) const {
    folder.write("game.toml", text);
    return {"--config", "game.toml"};
  }
};

TEST_F(Config, SetsEveryKindOfFlag) {
  ASSERT_THAT(walkers(with("# A comment\nticks = 3\nwalkers = 1_0\nspeed = 2\ntick_hz = 0.5\nverbose = true\n"
                           "motto = 'a b'\ncells = 4\nthreads = \"auto\"\nsimd = \"scalar\"\n"
                           "check-layouts = true\nreport = \"r.json\"\n")),
              Succeeded());
  const Report seen{folder.read("r.json")};
  const Report expected =
      report({"--ticks", "3", "--walkers", "10", "--speed", "2", "--tick-hz", "0.5", "--cells", "4"});
  EXPECT_EQ(seen.text("state_hash"), expected.text("state_hash"));
  EXPECT_EQ(seen.number("cells"), expected.number("cells"));
  EXPECT_EQ(seen.json("result/flags/verbose"), "true");
  EXPECT_EQ(seen.text("result/flags/motto"), "a b");
  EXPECT_EQ(seen.text("simd"), "scalar");
}

TEST_F(Config, TakesEveryNumberThatTheFlagTakes) {
  for (const char* seed : {"12345678901234567890", "'12345678901234567890'",
                           "+12_345_678_901_234_567_890 # large", "0xAB54A98CEB1F0AD2"}) {
    const Report seen =
        report(with("ticks = 1\nworld = 'w.db'\nhash-every=18446744073709551615\nseed = "s + seed));
    EXPECT_EQ(seen.json("seed"), "12345678901234567890") << seed;
    std::filesystem::remove(folder.path("w.db"));
  }
  EXPECT_EQ(report(with("ticks = 1\nseed = '5'")).json("seed"), "5");
}

TEST_F(Config, LosesToAFlagWhereverThatStands) {
  const Words config = with("ticks = 3\nseed = 5\nwalkers = 2\nverbose = true\n");
  const Report seen = report(joined(joined({"--seed", "6"}, config), {"--ticks", "4", "--verbose=false"}));
  EXPECT_EQ(seen.number("seed"), 6);
  EXPECT_EQ(seen.number("result/steps"), 8);
  EXPECT_EQ(seen.json("result/flags/verbose"), "false");
}

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    for (const bool high : {big_endian, !big_endian}) bytes += static_cast<char>(high ? unit >> 8U : unit);
  }
  return bytes;
}

TEST_F(Config, ReadsTheSameHoweverItWasSaved) {
  const std::u16string_view wide = u"\ufeffticks = 2\r\nmotto = 'caf\u00e9'\r\n";
  for (const std::string& text :
       {"ticks = 2\r\nmotto = 'caf\u00e9'\r\n"s, "# old\rticks = 2\rmotto = 'caf\u00e9'\r"s,
        "\ufeffticks=2\n\tmotto='caf\u00e9'"s, "Ticks = 2\nMOTTO = 'caf\u00e9'\ncells = 'AUTO'\n"s,
        utf16(wide, false), utf16(wide, true)}) {
    const Report seen = report(with(text));
    EXPECT_EQ(seen.number("ticks"), 2) << text;
    EXPECT_EQ(seen.text("result/flags/motto"), "caf\u00e9") << text;
  }
}

TEST_F(Config, AMistakeIsRefusedWithItsLine) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"seed = ", "not valid TOML"},
      {"motto = w.db",
       "not valid TOML: Error while parsing value: could not determine value type; text needs quotes"},
      {"walkres = 1", "there is no key 'walkres'; did you mean 'walkers'?"},
      {"gravity = 1", "there is no key 'gravity'; the keys are the flags that --help lists"},
      {"[engine]\nseed = 1", "there is no table [engine]"},
      {"walkers = 1001", "walkers takes a whole number from 0 to 1000, not '1001'"},
      {"seed = 18446744073709551616", "seed takes a whole number from 0 to 18446744073709551615, not"},
      {"walkers = 1.0", "walkers takes a whole number, not a number with a point"},
      {"walkers = \"7\"", "walkers takes a whole number, not the text \"7\""},
      {"cells = \"auto.\"", "cells takes a whole number or \"auto\", not the text \"auto.\""},
      {"verbose = 1", "verbose takes true or false, not a whole number"},
      {"motto = [1]", "motto takes text in quotes, not a list"},
      {"speed = nan", "speed takes a number from -5 to 5"},
      {"tick_hz = 2", "tick_hz is set twice"},
      {"config = 'other.toml'", "a config file cannot name another"},
      {std::string(1001, '.'), "a line may have at most 1000 dots"},
  };
  for (const auto& [line, cause] : mistakes) {
    EXPECT_THAT(one_tick(with("tick-hz = 1\n" + line + "\n")), Refused("game.toml:2: " + cause));
  }
}

TEST_F(Config, AFileThatCannotBeReadIsRefusedByName) {
  EXPECT_THAT(one_tick({"--config", "no.toml"}), Refused("cannot read no.toml: No such file or directory"));
  EXPECT_THAT(one_tick({"--config", "."}), Refused("cannot read .: Is a directory"));
  EXPECT_THAT(one_tick(with("\xff\xfe"
                            "a")),
              Refused("game.toml starts as UTF-16 but is damaged"));
}

TEST_F(Config, TheSizeLimitIsExact) {
  const std::string longest(1 << 20, '\n');
  EXPECT_THAT(one_tick(with(longest)), Succeeded());
  EXPECT_THAT(one_tick(with(longest + "\n")), Refused("larger than the limit of 1048576 bytes"));
}

}  // namespace
}  // namespace support
