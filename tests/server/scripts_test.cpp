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

/// Of a tree with only these files, which lie in one folder and all hold `text`.
Finished check_layers(const std::string& folder, const std::string& text, int files = 1) {
  const TemporaryFolder tree;
  std::filesystem::create_directories(tree.path(folder));
  std::filesystem::create_directories(tree.path("include/shardless/sim"));
  for (int file = 1; file <= files; ++file) tree.write(folder + "/" + std::to_string(file) + ".cpp", text);
  return run({REPOSITORY "/scripts/check_layers.sh", tree.path()});
}

TEST(LayerCheck, APartMayIncludeOnlyItselfAndPartsBelowIt) {
  EXPECT_THAT(
      check_layers("src/cell", "#include \"cell/plan/plan.hpp\"\n#include <shardless/core/vec.hpp>\n"),
      Succeeded());
  for (const std::string header :
       {"\"world/worker.hpp\"", "<shardless/world/world.hpp>", "\"../world/a.hpp\""}) {
    const Finished finished = check_layers("src/cell", "\n#include " + header + "\n");
    EXPECT_EQ(finished.exit_code, 1);
    EXPECT_THAT(finished.output, HasSubstr("src/cell/1.cpp:2: cell may not include world"));
  }
}

TEST(LayerCheck, AFolderHasAtMost24Files) {
  EXPECT_THAT(check_layers("src/cell/phases", "", 24), Succeeded());
  EXPECT_THAT(check_layers("src/cell/phases", "", 25),
              testing::FieldsAre(1, "src/cell/phases has 25 files, and the limit is 24\n", ""));
}

TEST(LayerCheck, TheProtocolUsesNoSocketsThreadsOrFiles) {
  EXPECT_THAT(check_layers("src/protocol/netcode", "#include <vector>\n"), Succeeded());
  for (const std::string header : {"<sys/socket.h>", "<netinet/in.h>", "<thread>", "<mutex>", "<fstream>",
                                   "<filesystem>", "\"base/system/clock.hpp\""}) {
    const std::string text = "#include " + header + "\n";
    EXPECT_THAT(check_layers("src/protocol/netcode", text),
                testing::FieldsAre(
                    1, "src/protocol/netcode/1.cpp:1: protocol may not use sockets, threads or files\n", ""))
        << header;
    EXPECT_THAT(check_layers("src/transport", text), Succeeded()) << header;
  }
}

}  // namespace
}  // namespace support
