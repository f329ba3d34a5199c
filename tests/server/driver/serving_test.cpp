#include "server/walkers.hpp"

#include <csignal>
#include <future>

namespace support {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

class Serving : public WalkersTest {
 protected:
  /// At 100 ticks a second. The report goes to r.json.
  Finished serve_past(int tick, const Words& flags, const ProcessOptions& options = {}) const {
    Process process{joined(command(flags), {"--verbose", "--report", folder.path("r.json")}), options};
    process.wait_for_output("tick " + std::to_string(tick) + "\n");
    process.send_signal(SIGTERM);
    return process.wait();
  }

  static ProcessOptions terminal(const std::string& kind, unsigned short columns = 80) {
    return {.environment = {"TERM=" + kind}, .terminal_columns = columns};
  }

  /// A served world is never ahead of the clock, so this tick comes after a progress line is due.
  static constexpr int after_a_second = 105;
};

TEST_F(Serving, AWorldOutlivesAPositionThatIsNotANumber) {
  const Finished finished = serve_past(10, {"--mishap", "nan", "--seed", "1"});
  ASSERT_THAT(finished, Succeeded());
  const Report seen{folder.read("r.json")};
  EXPECT_THAT(finished.errors,
              HasSubstr("tick 5: entity " + first_walker() + " is set aside after system 'walk'"));
  EXPECT_EQ(seen.number("faults"), 1);
  EXPECT_EQ(seen.number("result/steps"), 63 * seen.number("ticks"));
  EXPECT_EQ(seen.number("entities"), 64);
}

TEST_F(Serving, AFloodOfFaultsIsCountedAndLoggedOnlyInPart) {
  const Finished finished = serve_past(10, {"--mishap", "nan", "--victims", "50"});
  EXPECT_EQ(occurrences(finished.errors, "is set aside"), 10);
  EXPECT_THAT(finished.errors, HasSubstr("40 more faults were not shown"));
  EXPECT_EQ(Report{folder.read("r.json")}.number("faults"), 50);
}

TEST_F(Serving, AWorldOutlivesAnEntityThatThrows) {
  const Finished finished = serve_past(10, {"--mishap", "throw", "--seed", "1"});
  ASSERT_THAT(finished, Succeeded());
  EXPECT_THAT(finished.errors, HasSubstr("tick 5: entity " + first_walker() +
                                         " loses its tick after system 'walk': tripped\\nand fell"));
  const Report seen{folder.read("r.json")};
  EXPECT_EQ(seen.number("result/steps"), (64 * seen.number("ticks")) - 1);
}

TEST_F(Serving, AThrowWithNothingToBlameOrABadStartEndsTheRun) {
  EXPECT_THAT(walkers({"--mishap", "stuck"}).errors,
              HasSubstr("walkers: tick 5, system 'ponder': lost in thought"));
  EXPECT_THAT(walkers({"--mishap", "nan-at-start"}), Failed("tick 0, system 'on_start'"));
}

TEST_F(Serving, MessagesThatNothingReadsAreLoggedOnceForEachType) {
  const std::string errors = serve_past(10, {"--mishap", "unread"}).errors;
  EXPECT_THAT(errors, HasSubstr("tick 2: nothing read 64 News"));
  EXPECT_EQ(occurrences(errors, "nothing read"), 1);
}

TEST_F(Serving, TicksThatOverrunAreWarnedOf) {
  EXPECT_THAT(serve_past(3, {"--tick-hz", "1e9"}).errors, HasSubstr("the world runs slower than real time"));
}

TEST_F(Serving, ATerminalShowsAProgressLineThatFitsAndIsErasedAtTheEnd) {
  const std::string screen = serve_past(after_a_second, {}, terminal("xterm", 30)).errors;
  EXPECT_THAT(screen, ContainsRegex("\rtick [0-9]+  entities 64  cell"));
  EXPECT_THAT(screen, ContainsRegex("\rtick [^\x1b]{24}\x1b"));
  EXPECT_THAT(screen, HasSubstr("\r\x1b[Kstopped at tick"));
}

TEST_F(Serving, NoProgressShowsOnAPipeOnADumbTerminalOrWhenItIsTurnedOff) {
  // They run side by side, since each must last a second.
  const auto errors_of = [&](const Words& flags, const ProcessOptions& options) {
    return std::async(std::launch::async,
                      [this, flags, options] { return serve_past(after_a_second, flags, options).errors; });
  };
  auto pipe = errors_of({}, {.environment = {"TERM=xterm"}});
  auto dumb = errors_of({}, terminal("dumb"));
  auto off = errors_of({"--progress", "off"}, terminal("xterm"));
  EXPECT_THAT(pipe.get(),
              testing::AllOf(HasSubstr("stopped at tick"), Not(ContainsRegex("  entities|\r|\x1b"))));
  EXPECT_THAT(dumb.get(), Not(ContainsRegex("  entities|\x1b")));
  EXPECT_THAT(off.get(), Not(HasSubstr("  entities")));
}

}  // namespace
}  // namespace support
