#include "cluster/mpi_wire.hpp"
#include "support/mpirun.hpp"
#include "support/process_matchers.hpp"
#include "support/temporary_folder.hpp"

namespace shardless::cluster {
namespace {

using testing::HasSubstr;

#ifdef RANKS_PROGRAM

void expect_three_ranks_to_end_well(const support::Words& arguments, const support::Words& settings = {}) {
  const auto finished =
      support::run(support::mpirun(3, support::joined({RANKS_PROGRAM}, arguments), settings));
  EXPECT_THAT(finished, support::Succeeded());
  for (const std::string rank : {"0", "1", "2"})
    EXPECT_THAT(finished.output, HasSubstr("rank " + rank + " of 3 is done"));
}

TEST(MpiWire, ThreadsExchangeOnTheirLanesAndRanksFinishWithMessagesUnderWay) {
  expect_three_ranks_to_end_well({"exchange"});
}

TEST(MpiWire, ALargeMessageArrivesWhileItsSenderMakesNoCall) {
  const support::TemporaryFolder folder;
  // Else the receiver would copy it out of the sender's memory by itself.
  expect_three_ranks_to_end_well({"look-away", folder.path("arrived")},
                                 {"--mca", "btl_vader_single_copy_mechanism", "none"});
}

TEST(MpiWire, ARankThatLeavesEarlyInterruptsTheOthers) { expect_three_ranks_to_end_well({"leave"}); }

TEST(MpiWire, AbortingEndsEveryRankWithTheCode) {
  EXPECT_EQ(support::run(support::mpirun(3, {RANKS_PROGRAM, "abort", "7"})).exit_code, 7);
}

#else

TEST(MpiWire, ABuildWithoutMpiSaysSo) {
  EXPECT_THAT(open_mpi, testing::ThrowsMessage<InputError>(HasSubstr("built without MPI")));
}

#endif

}  // namespace
}  // namespace shardless::cluster
