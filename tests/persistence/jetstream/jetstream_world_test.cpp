#include "nats/support.hpp"
#include "persistence/jetstream/log_record.hpp"

#include <fmt/format.h>

namespace shardless::test {
namespace {

using persistence::Fenced;
using persistence::SnapshotId;
using persistence::Storage;
using persistence::StoredSegment;

constexpr simulation::NatsFaults unreliable{
    .jitter = 1ms, .failure_before = 0.04, .failure_after = 0.04, .failure_late = 0.04, .slow_commit = 0.04};
constexpr std::size_t small_payload = 1024;
constexpr std::array<std::uint64_t, 3> block_keys{0, 1, (std::uint64_t{7} << 32U) | 2};
const std::string log_stream = "shardless-log-world";
const std::string log_subjects = "shardless-log.world.";

std::size_t count_of(nats::Broker& broker, std::string_view purpose, std::string_view subject) {
  std::size_t count = 0;
  for (std::uint64_t from = 1;; ++count) {
    const auto stored = broker.next(fmt::format("shardless-{}-world", purpose),
                                    fmt::format("shardless-{}.world.{}", purpose, subject), from);
    if (!stored) return count;
    from = stored->sequence + 1;
  }
}

/// All that can be read of it, but for the ids of snapshots.
std::string contents_of(Storage& storage, std::uint64_t after_tick = 0) {
  std::string text;
  for (const auto& [id, manifest] : storage.snapshots()) {
    text += fmt::format("snapshot {:x}", content_hash(manifest));
    for (const std::uint64_t key : block_keys)
      text += fmt::format(" {:x}", content_hash(storage.block(id, key)));
    text += '\n';
  }
  for (const auto& [first, last, sealed] : storage.journal_after(after_tick))
    text += fmt::format("ticks {} to {} {:x}\n", first, last, content_hash(sealed));
  for (const Bytes& sealed : storage.pending_inputs())
    text += fmt::format("pending {:x}\n", content_hash(sealed));
  return text;
}

SnapshotId add_snapshot(Storage& storage, std::uint64_t seed, std::size_t size = 100, bool completes = true) {
  const SnapshotId id = storage.begin_snapshot();
  for (const std::uint64_t key : block_keys) storage.put_block(id, key, noise(seed + key, size));
  if (completes) storage.complete_snapshot({id, noise(seed, size)});
  return id;
}

/// Makes the change that the seed stands for. It is the same for any two storages with the same contents.
void change(Storage& storage, std::uint64_t seed) {
  const auto draw = [&](std::uint64_t below) { return (seed = combine(seed, 1)) % below; };
  const std::vector<StoredSegment> journal = storage.journal_after(0);
  const std::uint64_t end = journal.empty() ? 0 : journal.back().last_tick;
  std::vector<SnapshotId> dropped;
  for (const auto& snapshot : storage.snapshots()) {
    if (draw(3) == 0) dropped.push_back(snapshot.id);
  }
  const std::size_t size = 1 + draw(3 * small_payload);
  const std::uint64_t kind = draw(10);
  if (kind < 5) {
    storage.append({end + 1, end + 1 + draw(9), noise(seed, size)});
  } else if (kind < 8) {
    add_snapshot(storage, seed, size, kind != 7);
  } else if (kind == 8) {
    storage.prune(dropped, draw(end + 3));
  } else {
    const std::uint64_t tick = end - draw(std::min<std::uint64_t>(end, 20) + 1);
    std::optional<StoredSegment> last;
    for (const StoredSegment& segment : journal) {
      if (segment.first_tick <= tick && tick < segment.last_tick)
        last = {segment.first_tick, tick, noise(seed, size)};
    }
    storage.cut(dropped, tick, last);
  }
}

void expect_to_act_like_sqlite(TestNats& nats, std::uint64_t seed, std::uint64_t steps) {
  const support::TemporaryFolder folder;
  const auto file = persistence::open_sqlite(folder.path("world"), persistence::OpenMode::write);
  WorldClient claimant{nats, 1};
  WorldClient reader{nats, 2};
  claimant.claim();
  for (std::uint64_t step = 0; step < steps; ++step) {
    change(*file, combine(seed, step));
    change(*claimant.storage, combine(seed, step));
    for (Storage* storage : {file.get(), claimant.storage.get()}) {
      if (step % 7 == 0) storage->drop_pending_inputs();
      if (step % 7 % 4 == 2) storage->add_pending_inputs(noise(step, 1 + (step * 500 % (3 * small_payload))));
    }
    const std::uint64_t after = step % 2 * step;
    ASSERT_EQ(contents_of(*reader.storage, after), contents_of(*file, after)) << seed << ", step " << step;
  }
  reader.storage->check_structure();
}

TEST(JetStreamWorld, ItActsLikeSqliteOnARealServerWithSmallMessages) {
  RealNats nats{{.config = "max_payload: 1024"}};
  expect_to_act_like_sqlite(nats, 1, 100);
}

TEST(JetStreamWorld, ItActsLikeSqliteThoughRepliesAreLostAndWritesComeLate) {
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    NatsInMemory nats{seed, unreliable, small_payload};
    expect_to_act_like_sqlite(nats, seed, 60);
  }
}

TEST(JetStreamWorld, AChangeThatIsGivenUpHappensWhollyOrNotAtAll) {
  NatsInMemory nats{1, {.failure_before = 0.01, .failure_after = 0.01, .failure_late = 0.01}, small_payload};
  WorldClient claimant{nats, 1};
  claimant.claim();
  const support::TemporaryFolder folder;
  const auto file = persistence::open_sqlite(folder.path("world"), persistence::OpenMode::write);
  std::array<int, 2> given_up{};
  for (std::uint64_t step = 0; step < 500; ++step) {
    const std::string before = contents_of(*file);
    claimant.gives_up = true;
    bool was_given_up = false;
    try {
      change(*claimant.storage, step);
    } catch (const WorldClient::GaveUp&) {
      was_given_up = true;
    }
    claimant.gives_up = false;
    if (was_given_up && step % 2 == 0) {
      while (!claimant.world.claim(claimant.world.read_term(), {})) nats.clock().sleep_for(1ms);
    }
    const std::string after = contents_of(*claimant.storage);
    if (was_given_up) ++given_up[after == before ? 0 : 1];
    if (!was_given_up || after != before) change(*file, step);
    ASSERT_EQ(after, contents_of(*file)) << step;
  }
  EXPECT_THAT(given_up, testing::Each(testing::Gt(5)));
}

TEST(JetStreamWorld, AWriteThatIsRefusedForItsOwnFirstTryIsTriedAgain) {
  NatsInMemory nats{1, {.slow_commit = 1}};
  WorldClient claimant{nats, 1};
  claimant.claim();
  for (std::uint64_t tick = 1; tick <= 20; ++tick) claimant.storage->append({tick, tick, {}});
  EXPECT_EQ(claimant.storage->journal_after(0).size(), 20U);
  EXPECT_EQ(count_of(*claimant.broker, "log", "journal.>"), 20U);
}

TEST(JetStreamWorld, OnlyTheLatestClaimantWritesButAnyoneAddsBlocks) {
  RealNats nats;
  WorldClient old{nats, 1};
  WorldClient successor{nats, 2};
  EXPECT_THAT([&] { old.storage->snapshots(); }, ThrowsMessage<InputError>(HasSubstr("no world 'world'")));
  old.world.create();
  const auto empty = old.world.read_term();
  EXPECT_FALSE(empty.term);
  EXPECT_THROW(old.world.update_term({}), Fenced);
  ASSERT_TRUE(old.world.claim(empty, bytes_of("first")));
  EXPECT_FALSE(successor.world.claim(empty, bytes_of("second")));
  const std::vector kept{add_snapshot(*old.storage, 1)};
  const auto stale = successor.world.read_term();
  old.storage->append({1, 5, noise(1, 10)});
  EXPECT_FALSE(successor.world.claim(stale, bytes_of("second")));
  const std::string contents = contents_of(*old.storage);

  const std::vector<std::function<void(SnapshotId)>> writes{
      [&](SnapshotId) { old.world.update_term({}); },
      [&](SnapshotId) { old.storage->begin_snapshot(); },
      [&](SnapshotId id) { old.storage->complete_snapshot({id, noise(1, 10)}); },
      [&](SnapshotId) { old.storage->append({6, 7, noise(1, 10)}); },
      [&](SnapshotId) { old.storage->prune(kept, 5); },
      [&](SnapshotId) { old.storage->cut(kept, 0, std::nullopt); }};
  for (const auto& write : writes) {
    old.claim();
    const SnapshotId begun = old.storage->begin_snapshot();
    successor.claim("second");
    successor.storage->prune({}, 0);
    EXPECT_THROW(write(begun), Fenced);
  }
  EXPECT_EQ(contents_of(*old.storage), contents);
  EXPECT_EQ(old.world.read_term().term, bytes_of("second"));

  const SnapshotId id = successor.storage->begin_snapshot();
  old.storage->put_block(id, UINT64_MAX, bytes_of("a worker's"));
  successor.storage->complete_snapshot({id, {}});
  EXPECT_EQ(successor.storage->block(id, UINT64_MAX), bytes_of("a worker's"));
}

void expect_one_winner_of_each_race(TestNats& nats, int trials, std::size_t term_size) {
  std::deque<WorldClient> members;
  for (std::uint64_t writer = 0; writer < 4; ++writer) members.emplace_back(nats, writer).world.create();
  for (int trial = 0; trial < trials; ++trial) {
    const auto seen = members[0].world.read_term();
    std::array<bool, 4> won{};
    std::vector<std::unique_ptr<Clock::Thread>> threads;
    for (std::size_t index = 0; index < won.size(); ++index) {
      threads.push_back(nats.clock().start(
          [&, index] { won[index] = members[index].world.claim(seen, noise(index, term_size)); }));
    }
    threads.clear();
    ASSERT_EQ(std::ranges::count(won, true), 1) << "trial " << trial;
    const auto winner = static_cast<std::size_t>(std::ranges::find(won, true) - won.begin());
    ASSERT_EQ(members[0].world.read_term().term, noise(winner, term_size));
    members[winner].world.update_term({});
    EXPECT_THROW(members[(winner + 1) % won.size()].world.update_term({}), Fenced);
  }
}

TEST(JetStreamWorld, OneOfRacingClaimsWinsThoughRepliesAreLostAndWritesComeLate) {
  for (std::uint64_t seed = 1; seed <= 100; ++seed) {
    SCOPED_TRACE(seed);
    NatsInMemory nats{seed, unreliable, small_payload};
    expect_one_winner_of_each_race(nats, 3, seed % 3 * small_payload + 8);
  }
}

/// Writes from two threads, as a world does, while `disrupt` runs.
void expect_no_write_to_be_lost(RealNats& nats,
                                const std::function<void(const std::function<void()>&)>& disrupt) {
  WorldClient claimant{nats, 100};
  claimant.claim();
  claimant.storage->cut({}, 0, std::nullopt);
  std::atomic<std::uint64_t> tick = 0;
  std::atomic<bool> stops = false;
  std::uint64_t snapshot = 0;
  auto journal = std::async(std::launch::async, [&] {
    for (; !stops; ++tick) {
      claimant.storage->append({tick + 1, tick + 1, noise(tick + 1, 200)});
      nats.clock().sleep_for(2ms);
    }
  });
  auto snapshots = std::async(std::launch::async, [&] {
    while (!stops) {
      add_snapshot(*claimant.storage, ++snapshot, 300'000);
      std::vector<SnapshotId> older;
      for (const auto& kept : claimant.storage->snapshots()) older.push_back(kept.id);
      older.pop_back();
      claimant.storage->prune(older, 0);
    }
  });
  const auto await_progress = [&] {
    EXPECT_TRUE(nats.eventually([&, from = tick.load()] { return tick > from + 50; }));
  };
  EXPECT_NO_THROW(disrupt(await_progress));
  stops = true;
  journal.get();
  snapshots.get();

  const WorldClient reader{nats, 101};
  const std::vector<StoredSegment> segments = reader.storage->journal_after(0);
  ASSERT_EQ(segments.size(), tick);
  for (const StoredSegment& segment : segments) ASSERT_EQ(segment.sealed, noise(segment.last_tick, 200));
  const SnapshotId id = reader.storage->snapshots().back().id;
  for (const std::uint64_t key : block_keys)
    EXPECT_TRUE(reader.storage->block(id, key) == noise(snapshot + key, 300'000));
}

TEST(JetStreamWorld, KillingTheOnlyServerLosesAndRepeatsNoWrite) {
  RealNats nats;
  expect_no_write_to_be_lost(nats, [&](const auto& await_progress) {
    for (int round = 0; round < 5; ++round) {
      await_progress();
      nats.servers.restart();
    }
    await_progress();
  });
}

TEST(JetStreamWorld, OnThreeServersOneOfRacingClaimsWinsAndKillingEachInTurnLosesNoWrite) {
  RealNats nats{{.count = 3}};
  expect_one_winner_of_each_race(nats, 200, 8);
  expect_no_write_to_be_lost(nats, [&](const auto& await_progress) {
    for (std::size_t server = 0; server < 3; ++server) {
      await_progress();
      nats.servers.kill(server);
      await_progress();
      nats.servers.restart(server);
      // A stream whose leader dies while a replica catches up stalls until that server is back.
      nats.servers.wait_until_caught_up(server);
    }
  });
}

TEST(JetStreamWorld, PartsFarLargerThanAMessageComeBackWhole) {
  RealNats nats;
  WorldClient claimant{nats, 1};
  claimant.claim();
  const Bytes large = noise(1, 3'000'000);
  claimant.world.update_term(large);
  claimant.storage->append({1, 1, large});
  const SnapshotId id = claimant.storage->begin_snapshot();
  claimant.storage->put_block(id, 0, large);
  claimant.storage->complete_snapshot({id, large});
  EXPECT_TRUE(claimant.world.read_term().term == large);
  EXPECT_TRUE(claimant.storage->journal_after(0).at(0).sealed == large);
  EXPECT_TRUE(claimant.storage->block(id, 0) == large);
  EXPECT_TRUE(claimant.storage->snapshots().at(0).manifest == large);
}

TEST(JetStreamWorld, WhatIsDroppedTakesNoSpaceAndAReaderOfItIsToldSo) {
  RealNats nats;
  WorldClient claimant{nats, 1};
  claimant.claim();
  Storage& storage = *claimant.storage;
  const SnapshotId unfinished = add_snapshot(storage, 1, 100, false);
  const std::vector pruned{add_snapshot(storage, 2)};
  EXPECT_EQ(count_of(*claimant.broker, "blocks", ">"), block_keys.size());
  EXPECT_THAT([&] { storage.complete_snapshot({unfinished, {}}); },
              ThrowsMessage<Error>(HasSubstr("not the one")));
  storage.put_block(unfinished, 9, bytes_of("late"));
  add_snapshot(storage, 3);
  for (std::uint64_t tick = 1; tick <= 40; ++tick) storage.append({tick, tick, {}});
  storage.cut({}, 30, std::nullopt);
  storage.prune(pruned, 20);
  claimant.world.update_term({});
  EXPECT_EQ(count_of(*claimant.broker, "blocks", ">"), block_keys.size());
  EXPECT_EQ(count_of(*claimant.broker, "log", "journal.>"), 10U);
  // With a term, a snapshot index, and one snapshot's beginning and manifest.
  EXPECT_EQ(count_of(*claimant.broker, "log", ">"), 14U);
  EXPECT_THAT([&] { storage.block(pruned[0], 0); }, ThrowsMessage<Error>(HasSubstr("pruned snapshot")));
}

TEST(JetStreamWorld, ALongJournalTakesFewRoundTripsToReadAndPinsNoOldRecord) {
  constexpr std::uint64_t ticks = 5000;
  constexpr Duration round_trip = 2 * simulation::NatsFaults{}.delay;
  NatsInMemory nats;
  WorldClient claimant{nats, 1};
  claimant.claim();
  for (std::uint64_t tick = 1; tick <= ticks; ++tick) claimant.storage->append({tick, tick, {}});
  Instant start = nats.clock().now();
  EXPECT_EQ(claimant.storage->journal_after(0).size(), ticks);
  EXPECT_LT((nats.clock().now() - start) / round_trip, 60);
  start = nats.clock().now();
  EXPECT_EQ(claimant.storage->journal_after(ticks - 3).size(), 3U);
  claimant.storage->prune({}, ticks - 10);
  EXPECT_LT((nats.clock().now() - start) / round_trip, 40);
  EXPECT_GT(claimant.broker->next(log_stream, log_subjects + ">", 1).value().sequence, ticks - 10);
  EXPECT_EQ(claimant.world.read_term().term, bytes_of("term"));
}

TEST(JetStreamWorld, AManifestThatIsLostIsListedAsEmptyBesideTheOthers) {
  NatsInMemory nats;
  WorldClient claimant{nats, 1};
  claimant.claim();
  const SnapshotId lost = add_snapshot(*claimant.storage, 1);
  const SnapshotId sound = add_snapshot(*claimant.storage, 2);
  claimant.broker->purge(log_stream, fmt::format("{}manifest.{}.>", log_subjects, lost), 0);
  EXPECT_THAT(claimant.storage->snapshots(),
              ElementsAre(testing::FieldsAre(lost, IsEmpty()), testing::FieldsAre(sound, noise(2, 100))));
}

TEST(JetStreamWorld, AMissingRecordAndOneOfANewerBuildAreNamed) {
  NatsInMemory nats;
  WorldClient claimant{nats, 1};
  claimant.claim();
  const SnapshotId id = add_snapshot(*claimant.storage, 1);
  for (std::uint64_t tick = 1; tick <= 3; ++tick) claimant.storage->append({tick, tick, {}});
  claimant.broker->erase(log_stream, claimant.world.read_term().position - 1);
  EXPECT_THAT([&] { claimant.storage->check_structure(); },
              ThrowsMessage<InputError>(HasSubstr("is missing")));
  EXPECT_THAT([&] { claimant.storage->block(id, 5); },
              ThrowsMessage<InputError>(HasSubstr("block is missing")));
  claimant.broker->append(log_subjects + "term.head", Bytes{std::byte{persistence::record_version + 1}}, 0);
  EXPECT_THAT([&] { claimant.world.read_term(); }, ThrowsMessage<InputError>(HasSubstr("use a newer build")));
}

}  // namespace
}  // namespace shardless::test
