// What the journal keeps of gateways.

#include "gateway/fixture.hpp"
#include "persistence/storage/history.hpp"

#include <shardless/storage/replay.hpp>

namespace shardless::echo_game {
namespace {

class GatewayJournal : public GatewayTest {
 protected:
  GatewayJournal() {
    KeepOptions keep = kept();
    keep.hash_every = 1;
    open({.keep = keep, .gateways = 2});
    Client& first = join(1).client;
    Client& second = join(2, {.gateway = 1}).client;
    for (std::uint32_t number = 0; number < 20; number += 2) {
      first.send(Note{number});
      second.send(Note{number});
      // One sender's inputs from both sides, whose order the journal must keep.
      rehearsal->live().submit({0, 1, edit::send(UserId{1}, Note{number + 1})});
      rehearsal->step();
    }
    rehearsal->step(5);
    rehearsal->live().flush();
  }

  persistence::Segment whole_journal() const {
    persistence::Segment whole;
    const auto storage = persistence::open_sqlite(kept().file, persistence::OpenMode::read);
    for (const persistence::StoredSegment& stored : persistence::read_journal(*storage, 0)) {
      const persistence::Segment segment = persistence::open_segment(stored);
      std::ranges::copy(segment.inputs, std::back_inserter(whole.inputs));
      std::ranges::copy(segment.gateways, std::back_inserter(whole.gateways));
    }
    return whole;
  }
};

TEST_F(GatewayJournal, HasOneRecordForEachGatewayAndTickAndNoneOfTheirInputsElsewhere) {
  const persistence::Segment journal = whole_journal();
  EXPECT_EQ(journal.inputs.size(), 10);
  std::map<std::uint64_t, const persistence::GatewayRecord*> latest;
  std::size_t inputs = 0;
  for (const persistence::GatewayRecord& record : journal.gateways) {
    inputs += record.inputs.size();
    if (const auto* earlier = std::exchange(latest[record.gateway], &record)) {
      EXPECT_GT(record.tick, earlier->tick);
      EXPECT_GT(record.last_batch, earlier->last_batch);
    }
  }
  EXPECT_EQ(latest.size(), 2);
  // Each user has a change of session, a `Connected` and ten notes.
  EXPECT_EQ(inputs, 2 * 12);
}

TEST_F(GatewayJournal, ReplaysToTheHashOfEveryTick) {
  Replay replay{game(), kept().file, {.from = 0, .build = kept().build}};
  replay.step(replay.last_tick());
  EXPECT_EQ(replay.world().state_hash(), rehearsal->world().state_hash());
  EXPECT_GE(replay.hashes_verified(), rehearsal->world().tick());
}

}  // namespace
}  // namespace shardless::echo_game
