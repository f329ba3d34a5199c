#include "support/process_matchers.hpp"
#include "support/temporary_folder.hpp"

namespace support {
namespace {

using testing::HasSubstr;

TEST(RunScript, AnUnknownCommandIsRefusedWithTheUsage) {
  const Finished finished = run({REPOSITORY "/run", "dance"});
  EXPECT_EQ(finished.exit_code, 2);
  EXPECT_THAT(finished.errors, HasSubstr("there is no command 'dance'\nUsage: ./run COMMAND"));
}

std::string failures_in(const std::string& log) {
  const TemporaryFolder folder;
  return run({REPOSITORY "/scripts/show_failures.sh", folder.write("log", log)}).output;
}

TEST(ShowFailures, GivesTheOutputOfFailedTestsOrElseTheEndOfTheLog) {
  const std::string passed = " 1/20 Test  #1: Calm ...   Passed    0.01 sec\n      Start 3: Next\n";
  const std::string failed = " 2/20 Test  #2: Rough ...***Timeout 600.00 sec\nthe cause\n";
  EXPECT_EQ(failures_in(passed + failed + passed), failed);
  EXPECT_THAT(failures_in(std::string(100, '\n') + "a.cpp: error\n"), testing::EndsWith("a.cpp: error\n"));
}

Finished check_layers_of_cell_file(const std::string& text) {
  const TemporaryFolder tree;
  std::filesystem::create_directories(tree.path("src/cell"));
  std::filesystem::create_directories(tree.path("include/shardless/sim"));
  tree.write("src/cell/phase.cpp", text);
  return run({REPOSITORY "/scripts/check_layers.sh", tree.path()});
}

TEST(LayerCheck, APartMayIncludeOnlyItselfAndPartsBelowIt) {
  EXPECT_THAT(
      check_layers_of_cell_file("#include \"cell/plan/plan.hpp\"\n#include <shardless/core/vec.hpp>\n"),
      Succeeded());
  for (const std::string header :
       {"\"world/worker.hpp\"", "<shardless/world/world.hpp>", "\"../world/a.hpp\""}) {
    const Finished finished = check_layers_of_cell_file("\n#include " + header + "\n");
    EXPECT_EQ(finished.exit_code, 1);
    EXPECT_THAT(finished.output, HasSubstr("src/cell/phase.cpp:2: cell may not include world"));
  }
}

}  // namespace
}  // namespace support
