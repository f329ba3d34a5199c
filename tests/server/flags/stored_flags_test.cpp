#include <shardless/shardless.hpp>

#include "support/temporary_folder.hpp"

namespace support {
namespace {

using namespace shardless;
using testing::HasSubstr;

class StoredFlags : public testing::Test {
 protected:
  /// Returns the exit code and the log.
  std::pair<int, std::string> run_with(const std::vector<std::string>& words) {
    std::string map;
    std::string accounts;
    std::string password;
    Program program{"game"};
    program.argument("MAP", map, "").option("--accounts", accounts, "").not_stored("--accounts");
    program.option("--db-password", password, "").option("--skip-system", own_skip, "");
    std::vector<const char*> arguments{"game", "--threads", "1", "--world", world.c_str()};
    for (const std::string& word : words) arguments.push_back(word.c_str());
    testing::internal::CaptureStderr();
    const int code = program.run(static_cast<int>(arguments.size()), arguments.data(), [] { return Game{}; });
    return {code, testing::internal::GetCapturedStderr()};
  }

  const TemporaryFolder folder;
  const std::string world = folder.path("world.db");
  const std::string plains = folder.write("plains.txt", "flat");
  int own_skip = 0;
};

TEST_F(StoredFlags, AnInputFileCountsByItsContentAndAFlagThatIsNotStoredDoesNotCount) {
  ASSERT_EQ(run_with({plains, "--ticks", "3", "--accounts", "a.db"}).first, 0);
  EXPECT_EQ(run_with({folder.write("moved.txt", "flat"), "--replay", "--accounts", "b.db"}).first, 0);
  folder.write("plains.txt", "hilly");
  EXPECT_THAT(run_with({plains, "--replay"}), testing::Pair(2, HasSubstr("MAP was a file with the hash")));
}

TEST_F(StoredFlags, APasswordIsStoredOnlyAsAShortHash) {
  ASSERT_EQ(run_with({plains, "--ticks", "3", "--db-password", "hunter2"}).first, 0);
  const auto [code, log] = run_with({plains, "--replay", "--db-password", "hunter3"});
  EXPECT_EQ(code, 2);
  EXPECT_THAT(log,
              testing::AllOf(HasSubstr("--db-password was a secret"), testing::Not(HasSubstr("hunter"))));
}

TEST_F(StoredFlags, TheReportHidesSecretsAndFlagsThatAreNotStored) {
  ASSERT_EQ(run_with({"db://ann:hunter1@host", "--ticks", "1", "--db-password", "hunter2", "--accounts",
                      "hunter3", "--report", folder.path("r.json")})
                .first,
            0);
  EXPECT_THAT(folder.read("r.json"), testing::AllOf(HasSubstr(R"json("db-password": "(hidden)")json"),
                                                    testing::Not(HasSubstr("hunter"))));
}

TEST_F(StoredFlags, AGamesFlagWinsOverOneThatTheEngineHasAddedSinceItsFirstRelease) {
  EXPECT_EQ(run_with({plains, "--ticks", "1", "--skip-system", "4"}).first, 0);
  EXPECT_EQ(own_skip, 4);
}

}  // namespace
}  // namespace support
