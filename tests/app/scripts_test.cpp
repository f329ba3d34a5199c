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

Finished check_layers_of_sim_file(const std::string& text) {
  const TemporaryFolder tree;
  std::filesystem::create_directories(tree.path("src/sim"));
  std::filesystem::create_directories(tree.path("include/shardless/sim"));
  tree.write("src/sim/phase.cpp", text);
  return run({REPOSITORY "/scripts/check_layers.sh", tree.path()});
}

TEST(LayerCheck, APartMayIncludeOnlyItselfAndPartsBelowIt) {
  EXPECT_THAT(check_layers_of_sim_file("#include \"sim/plan.hpp\"\n#include <shardless/core/vec.hpp>\n"),
              Succeeded());
  for (const std::string header :
       {"\"world/worker.hpp\"", "<shardless/world/world.hpp>", "\"../world/a.hpp\""}) {
    const Finished finished = check_layers_of_sim_file("\n#include " + header + "\n");
    EXPECT_EQ(finished.exit_code, 1);
    EXPECT_THAT(finished.output, HasSubstr("src/sim/phase.cpp:2: sim may not include world"));
  }
}

}  // namespace
}  // namespace support
