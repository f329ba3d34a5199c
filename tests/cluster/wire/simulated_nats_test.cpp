#include "cluster/wire/messages.hpp"
#include "support/simulated/nats.hpp"

#include <gmock/gmock.h>

#include <set>
#include <utility>

namespace shardless::simulation {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

/// Two processes, of which the far one notes the first byte of what it hears.
struct TwoProcesses {
  explicit TwoProcesses(const NatsFaults& faults = {}, std::uint64_t seed = 1)
      : clock(seed), nats(clock, seed, faults) {}

  std::unique_ptr<nats::Broker::Subscription> listen(const std::string& subject) {
    return far->subscribe(subject, [this](auto message) { heard.push_back(static_cast<int>(message[0])); });
  }
  void say(const std::string& subject, int number, std::size_t size = 1) const {
    near->publish(subject, Bytes(size, static_cast<std::byte>(number)));
  }
  std::vector<int> heard_by_now() {
    clock.sleep_for(1s);
    return std::exchange(heard, {});
  }

  SimulatedClock clock;
  SimulatedNats nats;
  SimulatedProcess& near_process = clock.add_process("near");
  SimulatedProcess& far_process = clock.add_process("far");
  std::unique_ptr<nats::Broker> near = nats.connect(near_process);
  std::unique_ptr<nats::Broker> far = nats.connect(far_process);
  std::vector<int> heard;
};

TEST(SimulatedNats, MatchesSubjectsByToken) {
  const auto heard_on = [](const std::string& pattern) {
    TwoProcesses two;
    const auto subscription = two.listen(pattern);
    int number = 0;
    for (const char* subject : {"a", "a.b", "a.bc", "a.b.c", "ab.b"}) two.say(subject, number++);
    return two.heard_by_now();
  };
  EXPECT_THAT(heard_on("a.b"), ElementsAre(1));
  EXPECT_THAT(heard_on("a.*"), ElementsAre(1, 2));
  EXPECT_THAT(heard_on("*.b"), ElementsAre(1, 4));
  EXPECT_THAT(heard_on("a.>"), ElementsAre(1, 2, 3));
}

std::vector<int> heard_of_a_hundred(const NatsFaults& faults) {
  TwoProcesses two{faults};
  const auto subscription = two.listen("s");
  for (int number = 0; number < 100; ++number) two.say("s", number);
  return two.heard_by_now();
}

TEST(SimulatedNats, EachFaultOfMessagesDoesWhatItSaysAndJitterKeepsTheirOrder) {
  const auto whole = heard_of_a_hundred({});
  EXPECT_EQ(whole.size(), 100U);
  EXPECT_EQ(heard_of_a_hundred({.jitter = 5ms}), whole);
  EXPECT_NEAR(heard_of_a_hundred({.loss = 0.5}).size(), 50, 20);
  EXPECT_NEAR(heard_of_a_hundred({.duplication = 0.5}).size(), 150, 20);
  const auto reordered = heard_of_a_hundred({.reordering = 0.5});
  EXPECT_NE(reordered, whole);
  EXPECT_TRUE(std::ranges::is_permutation(reordered, whole));
}

TEST(SimulatedNats, APausedProcessHearsOnResumingWhatItsSubscriptionCouldHold) {
  TwoProcesses two;
  const auto subscription = two.listen("s");
  two.far_process.pause();
  for (int number = 0; number < 70; ++number) two.say("s", number, two.near->max_payload());
  EXPECT_THAT(two.heard_by_now(), IsEmpty());
  two.far_process.resume();
  const auto heard = two.heard_by_now();
  EXPECT_EQ(heard.size(), 64U);
  EXPECT_TRUE(std::ranges::is_sorted(heard));
}

TEST(SimulatedNats, DropsWhatIsTooLargeOrOnItsWayToAnEndedSubscription) {
  TwoProcesses two;
  auto subscription = two.listen("s");
  two.say("s", 1, two.near->max_payload() + 1);
  EXPECT_THAT(two.heard_by_now(), IsEmpty());
  two.far_process.pause();
  two.say("s", 2);
  two.clock.sleep_for(1s);
  subscription.reset();
  two.far_process.resume();
  EXPECT_THAT(two.heard_by_now(), IsEmpty());
}

TEST(SimulatedNats, NothingPassesDuringACutOrAnOutageAndStreamsOutliveBoth) {
  TwoProcesses two;
  const auto subscription = two.listen("s");
  two.near->create_stream("log", "log");
  two.near->append("log.a", message_of(1, 9), 0);
  two.nats.cut_off(two.far_process);
  two.say("s", 1);
  EXPECT_THROW(two.far->has_stream("log"), nats::Unavailable);
  EXPECT_TRUE(two.near->has_stream("log"));
  two.nats.heal(two.far_process);
  two.nats.stop();
  two.say("s", 2);
  EXPECT_THROW(two.near->append("log.a", {}, 0), nats::Unavailable);
  two.nats.restart();
  two.say("s", 3);
  EXPECT_THAT(two.heard_by_now(), ElementsAre(3));
  EXPECT_EQ(two.far->last("log", "log.a").value().bytes, message_of(1, 9));
}

TEST(SimulatedNats, StreamsAppendFenceFindEraseAndPurge) {
  TwoProcesses two;
  nats::Broker& broker = *two.near;
  EXPECT_FALSE(broker.has_stream("log"));
  broker.create_stream("log", "w");
  EXPECT_THROW(broker.create_stream("other", "w.a"), Error);
  for (const char* subject : {"w.a.1", "w.b", "w.a.2", "w.b"}) broker.append(subject, {}, 0);
  EXPECT_EQ(broker.append("w.b", {}, 3), std::nullopt);
  EXPECT_EQ(broker.append("w.b", {}, 4), 5U);
  EXPECT_EQ(broker.next("log", "w.a.>", 2).value().sequence, 3U);
  EXPECT_EQ(broker.last("log", "w.a.1").value().sequence, 1U);
  broker.erase("log", 3);
  EXPECT_FALSE(broker.next("log", "w.a.>", 2));
  broker.purge("log", "w.b", 4);
  EXPECT_EQ(broker.next("log", "w.b", 0).value().sequence, 4U);
  broker.purge("log", "w.>", 0);
  EXPECT_FALSE(broker.last("log", "w.>"));
  EXPECT_EQ(broker.last_sequence("log"), 5U);
}

TEST(SimulatedNats, AFailedCallHappensNeverOrAlreadyOrLater) {
  const auto stored_then_and_later = [](const NatsFaults& faults) {
    TwoProcesses two;
    two.near->create_stream("log", "log");
    two.nats.set_faults(faults);
    EXPECT_THROW(two.near->append("log.a", {}, 0), nats::Unavailable);
    two.nats.set_faults({.delay = 1ns});
    const std::uint64_t then = two.far->last_sequence("log");
    two.clock.sleep_for(1s);
    return std::vector{then, two.far->last_sequence("log")};
  };
  EXPECT_THAT(stored_then_and_later({.failure_before = 1}), ElementsAre(0, 0));
  EXPECT_THAT(stored_then_and_later({.failure_after = 1}), ElementsAre(1, 1));
  EXPECT_THAT(stored_then_and_later({.failure_late = 1}), ElementsAre(0, 1));
}

/// A hash of who saw what and when, as four threads race to append.
std::uint64_t history_of(std::uint64_t seed) {
  TwoProcesses two{{}, seed};
  two.near->create_stream("log", "log");
  two.nats.set_faults({.jitter = 1ms,
                       .loss = 0.1,
                       .duplication = 0.1,
                       .reordering = 0.1,
                       .failure_before = 0.1,
                       .failure_after = 0.1,
                       .failure_late = 0.1});
  std::uint64_t history = 0;
  const auto note = [&](std::uint64_t what) {
    history = combine(combine(history, what), two.clock.now().time_since_epoch().count());
  };
  const auto subscription = two.far->subscribe("log.>", [&](auto message) { note(content_hash(message)); });
  std::vector<std::unique_ptr<Clock::Thread>> threads;
  for (std::uint64_t writer = 0; writer < 4; ++writer) {
    threads.push_back(two.near_process.start([&, writer] {
      for (int round = 0; round < 20; ++round) {
        try {
          note(two.near->append("log.a", message_of(writer, 8), two.near->last_sequence("log")).value_or(0));
        } catch (const nats::Unavailable&) {
          note(writer);
        }
      }
    }));
  }
  threads.clear();
  return history;
}

TEST(SimulatedNats, TheSameSeedGivesTheSameRun) {
  std::set<std::uint64_t> histories;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const std::uint64_t history = history_of(seed);
    EXPECT_EQ(history_of(seed), history) << "seed " << seed;
    histories.insert(history);
  }
  EXPECT_EQ(histories.size(), 10U);
}

}  // namespace
}  // namespace shardless::simulation
