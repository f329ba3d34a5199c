#include <atomic>
#include <future>

#include "persistence/services/call_keys.hpp"
#include "persistence/services/services.hpp"
#include "persistence/sqlite/database.hpp"
#include "persistence/support.hpp"
#include "persistence/world_backend.hpp"
#include "support/polling.hpp"
#include "support/process_matchers.hpp"

namespace shardless::test {
namespace {

using Handler = std::function<void(Call&, const Count&)>;

constexpr int answered = 0;
constexpr int came_back_full = static_cast<int>(ReturnReason::service_full);
constexpr int came_back_failed = static_cast<int>(ReturnReason::service_failed);
constexpr int came_back_late = static_cast<int>(ReturnReason::timed_out);

struct Callers {
  int count = 1;
  /// 0: they send, and do not ask.
  std::uint64_t timeout = 0;
  std::uint64_t last_tick = 1;
  ServiceOptions options{};
};

/// Entities all over the world call with their numbers in each tick up to the last. Their `Log` holds how
/// each call has ended.
Game calling(const Handler& handler, const Callers& callers = {}) {
  Game game{square};
  game.service<Count>("bank", handler, callers.options).message<Log>().on_start([=](Start start) {
    for (int caller = 0; caller < callers.count; ++caller)
      start.spawn(Position{caller % 2 * 900.0, caller / 2 % 2 * 900.0}, Log{}, Count{caller});
  });
  return game.system("call", [=](Query<Log, const Count> all, Inbox<Gift> answers,
                                 Inbox<Returned<Count>> returned, const Time& time) {
    for (auto [entity, log, count] : all) {
      if (time.tick <= callers.last_tick && callers.timeout == 0) entity.send(to_service, count);
      if (time.tick <= callers.last_tick && callers.timeout != 0)
        entity.request(to_service, count, callers.timeout);
      log.values.insert(log.values.end(), answers.of(entity).size(), answered);
      for (const auto call : returned.of(entity)) log.values.push_back(static_cast<int>(call.reason()));
    }
  });
}

/// In order of id.
std::vector<std::vector<int>> call_results(const World& world) {
  std::vector<std::vector<int>> logs;
  for (const EntityId id : ids_of<const Log>(world)) logs.push_back(world.get<Log>(id).value().values);
  return logs;
}

void pay(Call& call, const Count& count) { call.reply(Gift{count.value}); }

class FailingServices : public WithWorldFile {
 protected:
  FailingServices() {
    options.warn = [this](std::string_view text) { warnings += std::string{text} + "\n"; };
  }

  std::string warnings;
};

TEST_F(FailingServices, PastTheWorldsLimitCallsComeBackInCanonicalOrderOnEveryLayoutAndAfterARestore) {
  for (const std::uint64_t timeout : {0, 2, 50}) {
    const Game game = calling(pay, {.count = 8, .timeout = timeout, .last_tick = 2, .options = {11}});
    std::vector<std::vector<int>> expected(8);
    for (std::size_t caller = 0; caller < 8; ++caller) {
      if (timeout == 2) expected[caller].push_back(came_back_late);
      if (timeout == 2 || caller >= 3)
        expected[caller].push_back(caller >= 3 ? came_back_full : came_back_late);
    }
    std::set<std::string> hashes;
    on_each_layout([&](RunOptions layout) {
      for (std::uint64_t saved_at = 1; saved_at <= 3; ++saved_at) {
        World first{game, layout};
        first.step(saved_at);
        World second = restore(game, save(first), four_workers);
        for (World* world : {&first, &second}) {
          world->step(6 - saved_at);
          EXPECT_EQ(call_results(*world), expected) << timeout << " " << saved_at;
          hashes.insert(world->state_hash());
        }
      }
    });
    EXPECT_EQ(hashes.size(), 1U);
  }
}

TEST_F(FailingServices, RefusalsAreReportedAndAFinishedCallMakesRoom) {
  LiveWorld live{calling(pay, {.count = 3, .last_tick = 2, .options = {2}}), options};
  for (int tick = 0; tick < 4; ++tick) {
    live.step();
    live.wait_for_services();
  }
  EXPECT_THAT(call_results(live.world()),
              ElementsAre(ElementsAre(answered, answered), ElementsAre(answered, answered),
                          ElementsAre(came_back_full, came_back_full)));
  EXPECT_THAT(warnings, HasSubstr("new calls of Count go back to their senders; max_open_calls is 2"));
  EXPECT_EQ(LiveWorldAccess::service_gauges(live).at(0).refused, 2U);
}

TEST_F(FailingServices, ALimitOutOfRangeIsRefused) {
  for (const std::size_t limit : {std::size_t{0}, max_open_calls + 1}) {
    EXPECT_THAT(error_from<UsageError>([&] { World{calling(pay, {.options = {limit}})}; }),
                HasSubstr("the max_open_calls of Count is"));
  }
}

TEST_F(FailingServices, ACallThatIsGivenUpComesBackOnceAlsoInARecoveryAndAReplay) {
  const auto give_up = [](Call& call, const Count& count) {
    pay(call, count);
    if (call.attempt() == 1) throw Error{"no such account"};
    call.give_up("still no such account");
  };
  const Game game = calling(give_up, {.timeout = max_delay});
  std::string hash;
  {
    options.run = four_workers;
    LiveWorld live{game, options};
    while (only<Log>(live.world()).values.empty()) live.step();
    live.step(3);
    hash = live.world().state_hash();
    const ServiceGauge gauge = LiveWorldAccess::service_gauges(live).at(0);
    EXPECT_THAT((std::array<std::uint64_t, 4>{gauge.open, gauge.failing, gauge.failures, gauge.given_up}),
                ElementsAre(0, 0, 1, 1));
  }
  EXPECT_THAT(warnings, AllOf(HasSubstr("service 'bank' failed on Count"),
                              HasSubstr("service 'bank' gave up Count"), HasSubstr("still no such")));
  options.run = one_cell;
  const LiveWorld recovered{game, options};
  EXPECT_THAT(only<Log>(recovered.world()).values, ElementsAre(came_back_failed));
  EXPECT_EQ(recovered.world().state_hash(), hash);
  Replay replay{game, file, {.build = "first"}};
  replay.step(UINT32_MAX);
  EXPECT_EQ(replay.world().state_hash(), hash);
}

TEST_F(FailingServices, ARequestThatIsGivenUpAroundItsTimeOutComesBackOnlyOnce) {
  for (int told_in = 2; told_in <= 7; ++told_in) {
    std::promise<void> go;
    const auto give_up = [&](Call& call, const Count&) {
      go.get_future().wait();
      call.give_up("no");
    };
    LiveWorld live{calling(give_up, {.timeout = 4}), {.run = four_workers}};
    live.step(told_in - 1);
    go.set_value();
    live.wait_for_services();
    live.step(8);
    EXPECT_THAT(only<Log>(live.world()).values, ElementsAre(told_in < 5 ? came_back_failed : came_back_late))
        << told_in;
  }
}

TEST_F(FailingServices, AnAnswerThatTheWorldCannotTakeCostsOnlyItsOwnCall) {
  options.keep.file.clear();
  int calls = 0;
  const auto first_is_too_large = [&](Call& call, const Count& count) {
    pay(call, count);
    if (calls++ == 0 || call.attempt() > 1) call.reply(RawMessage{.bytes = Bytes(max_input_bytes)});
  };
  LiveWorld live{calling(first_is_too_large, {.count = 3}).message<RawMessage>(), options};
  support::wait_until("the last call to end", [&] {
    live.step();
    return !call_results(live.world()).back().empty();
  });
  EXPECT_THAT(call_results(live.world()),
              ElementsAre(IsEmpty(), ElementsAre(answered), ElementsAre(answered)));
  EXPECT_THAT(warnings, HasSubstr("max_input_bytes is"));
  EXPECT_EQ(LiveWorldAccess::service_gauges(live).at(0).failing, 1U);
}

TEST_F(FailingServices, AHungCallIsLeftRunningAndTheNextWorldMakesItAgainOnlyOnceItHasReturned) {
  std::promise<void> entered;
  std::promise<void> go;
  std::atomic<int> calls = 0;
  const Game game = calling([&](Call& call, const Count& count) {
    if (++calls == 1) {
      entered.set_value();
      go.get_future().wait();
    }
    pay(call, count);
  });
  options.service_wait_seconds = 0;
  {
    LiveWorld live{game, options};
    live.step();
    live.flush();
    live.step();
    entered.get_future().wait();
    EXPECT_GT(LiveWorldAccess::service_gauges(live).at(0).call_seconds, 0);
    live.close();
  }
  EXPECT_THAT(snapshot_ticks(), ElementsAre(0, 2));
  EXPECT_THAT(warnings, HasSubstr("service 'bank' has not returned from Count"));

  LiveWorld next{game, options};
  while (warnings.find("waits for the call that was under way") == std::string::npos) next.step();
  EXPECT_EQ(calls, 1);
  go.set_value();
  next.wait_for_services();
  next.step(2);
  EXPECT_THAT(only<Log>(next.world()).values, ElementsAre(answered));
  EXPECT_TRUE(persistence::await_calls_left_running(std::chrono::minutes{1}));
}

using ServiceCallKeys = WithWorldFile;

TEST_F(ServiceCallKeys, TwoWorldsWithOneSeedShareNone) {
  std::set<std::string> keys;
  const Game game = calling([&](Call& call, const Count&) { keys.insert(call.key()); }, {.count = 5});
  for (const std::string& name : {folder.path("a.db"), folder.path("b.db"), std::string{}, std::string{}}) {
    options.keep.file = name;
    LiveWorld live{game, options};
    live.step();
    live.wait_for_services();
  }
  EXPECT_EQ(keys.size(), 20U);
}

// Release 0.1 wrote the file with `shop --visitors 1 --ticks 3`, and made its one open call with this key.
TEST_F(ServiceCallKeys, ACallThatIsOpenInAWorldOfTheFirstReleaseKeepsItsKeyAlsoAfterACrash) {
  std::filesystem::copy_file(STORED_FORMATS "/../shop/version-1.db", file);
  const support::Words shop{
      SHOP_PROGRAM, "--world", file, "--visitors", "1", "--accounts", folder.path("accounts.db")};
  support::Process{support::joined(shop, {"--hang-at", "1", "--after-commit"})}.wait_for_output("hanging");
  ASSERT_THAT(support::run(shop), support::Succeeded());
  persistence::Database accounts{folder.path("accounts.db"), persistence::Database::Mode::existing,
                                 "accounts"};
  EXPECT_EQ(accounts.number("SELECT count(*) FROM characters"), 1U);
  EXPECT_EQ(accounts.number("SELECT count(*) FROM characters WHERE key = 'faa7aaa4ef77353d'"), 1U);
}

TEST_F(ServiceCallKeys, OnlyACallThatWasOpenBeforeTheSecretKeepsItsBareId) {
  const persistence::CallKeys keys = persistence::CallKeys::draw(10);
  using Role = Envelope::Role;
  EXPECT_EQ(keys.key_of({.sent = 9, .request = 77}), 77U);
  EXPECT_EQ(keys.key_of({.sent = 9, .request = 77, .ticks = 50, .role = Role::request}), 77U);
  EXPECT_NE(keys.key_of({.sent = 10, .request = 77}), 77U);
  EXPECT_NE(keys.key_of({.sent = 9, .request = 77, .ticks = 2}), 77U);
}

}  // namespace
}  // namespace shardless::test
