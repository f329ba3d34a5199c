// Clusters that `mpirun` starts.

#ifdef WITH_MPI

#include "cluster/processes/herd.hpp"
#include "support/mpirun.hpp"

namespace support {
namespace {

class Ranks : public HerdTest {
 protected:
  Process& start_ranks(int ranks, const Words& flags, const std::string& quirk_of_last = {}) {
    // Open MPI 5.0.7 crashes if it is given a command of its own for the last rank.
    const std::string script = "[ $OMPI_COMM_WORLD_RANK != " + std::to_string(ranks - 1) +
                               " ] || export QUIRK=" + quirk_of_last + "; exec \"$@\"";
    return start(joined({"--cluster", "mpi", "--threads", "1"}, flags),
                 {.wrapper = mpirun(ranks, {"/bin/sh", "-c", script, "rank"})});
  }
};

using RanksSlowly = Ranks;

TEST_F(RanksSlowly, OneThatDiesInASnapshotEndsAllAndFewerRestartFromTheOneBefore) {
  const auto to = [](const char* tick) {
    return Words{"--world", "w.db", "--recovery-seconds", "3600", "--ticks", tick};
  };
  EXPECT_EQ(report_at_end(start_ranks(3, to("20"))).number("workers"), 3);
  const Finished broken = start_ranks(3, to("40"), "dies-saving-40").wait();
  EXPECT_NE(broken.exit_code, 0);
  EXPECT_THAT(broken.errors, HasSubstr("rank 2"));
  EXPECT_THAT(broken.output, HasSubstr("tick 35\n"));

  Process& restarted = start_ranks(2, to("60"));
  const Report report = report_at_end(restarted);
  EXPECT_THAT(restarted.errors(), HasSubstr("the snapshot of tick 20,"));
  EXPECT_EQ(report.number("workers"), 2);
  expect_unbroken(report);
}

TEST_F(Ranks, Sigusr1ToMpirunStopsThemCleanlyAndTheGameFinishesOnce) {
  Process& launcher = start_ranks(2, {"--diary", "diary"});
  launcher.wait_for_output("tick 10\n");
  launcher.send_signal(SIGUSR1);
  expect_unbroken(report_at_end(launcher));
  EXPECT_EQ(folder.read("diary"), "240 animals\n");
}

TEST_F(Ranks, OneThatDiffersOrThrowsEndsAllWithTheReason) {
  const Finished refused = start_ranks(2, {"--ticks", "50"}, "other-asset").wait();
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_THAT(refused.errors, HasSubstr("the cluster refuses rank 1: the asset Pasture has other content"));
  const Finished thrown = start_ranks(3, {"--ticks", "50", "--throw-tick", "20"}).wait();
  EXPECT_EQ(thrown.exit_code, 1);
  EXPECT_THAT(thrown.errors, HasSubstr("herd: tick 20, system 'misbehave'"));
}

}  // namespace
}  // namespace support

#endif
