#include "cluster/wire/broker_wire.hpp"
#include "cluster/wire/messages.hpp"
#include "support/simulated/nats.hpp"

#include <gmock/gmock.h>

namespace shardless::cluster {
namespace {

using namespace std::chrono_literals;
using simulation::NatsFaults;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::size_t mebibyte = std::size_t{1} << 20U;

struct Setting {
  WorkerIndex workers = 2;
  std::uint64_t seed = 1;
  NatsFaults faults{};
  std::size_t max_payload = mebibyte;
};

/// Each process subscribes when its wire is first asked for.
struct Wires {
  explicit Wires(const Setting& setting = {})
      : clock(setting.seed),
        nats(clock, setting.seed, setting.faults, setting.max_payload),
        wires(setting.workers) {
    for (WorkerIndex index = 0; index < setting.workers; ++index) {
      processes.push_back(&clock.add_process("worker " + std::to_string(index)));
      brokers.push_back(nats.connect(*processes.back()));
    }
  }

  BrokerWire& operator[](WorkerIndex index) {
    if (!wires[index])
      wires[index] =
          std::make_unique<BrokerWire>(*brokers[index], *processes[index], "w", index, wires.size());
    return *wires[index];
  }

  Traffic traffic() const {
    Traffic sum;
    for (const auto& wire : wires) {
      const Traffic one = wire ? wire->traffic() : Traffic{};
      sum = {sum.messages + one.messages, sum.bytes + one.bytes, sum.resent + one.resent};
    }
    return sum;
  }

  simulation::SimulatedClock clock;
  simulation::SimulatedNats nats;
  std::vector<simulation::SimulatedProcess*> processes;
  std::vector<std::unique_ptr<nats::Broker>> brokers;
  std::vector<std::unique_ptr<BrokerWire>> wires;
};

constexpr Lane lanes = 2;
constexpr std::uint64_t rounds = 8;

/// In each round a worker sends a message on each lane to each other worker, and waits for theirs.
void exchange_rounds(Wire& wire, const Setting& setting) {
  const auto message = [&](WorkerIndex from, WorkerIndex to, Lane lane, std::uint64_t round) {
    const std::uint64_t key = combine(combine(combine(combine(setting.seed, from), to), lane), round);
    return message_of(key, key % 4 == 0 ? 0 : key / 4 % (8 * setting.max_payload));
  };
  std::map<std::pair<WorkerIndex, Lane>, std::uint64_t> received;
  for (std::uint64_t round = 0; round < rounds; ++round) {
    for (WorkerIndex to = 0; to < wire.workers(); ++to) {
      for (Lane lane = 0; lane < lanes && to != wire.self(); ++lane)
        wire.send(to, lane, message(wire.self(), to, lane, round));
    }
    for (WorkerIndex count = 0; count < lanes * (wire.workers() - 1); ++count) {
      const Lane lane = count % lanes;
      const auto [from, bytes] = wire.receive(lane);
      EXPECT_TRUE(same(bytes, message(from, wire.self(), lane, received[{from, lane}]++)))
          << "seed " << setting.seed;
    }
  }
}

void cause_trouble(Wires& wires, Random& random) {
  simulation::SimulatedProcess& victim = *wires.processes[random.below(wires.processes.size())];
  wires.clock.sleep_for(from_seconds(random.uniform(0, 0.05)));
  const int trouble = random.below(3);
  if (trouble == 0) victim.pause();
  if (trouble == 1) wires.nats.cut_off(victim);
  if (trouble == 2) wires.nats.stop();
  wires.clock.sleep_for(from_seconds(random.uniform(0, 2)));
  victim.resume();
  wires.nats.heal(victim);
  wires.nats.restart();
}

TEST(BrokerWire, MessagesArriveOnceAndInOrderWhateverTheNetworkDoesAndThenItFallsSilent) {
  std::uint64_t resent = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random{mix(seed)};
    const auto often = [&] { return random.chance(0.3) ? 0 : random.uniform(0, 0.4); };
    const Setting setting{.workers = 2 + random.below(3U),
                          .seed = seed,
                          .faults = {.jitter = from_seconds(often() / 100),
                                     .loss = often(),
                                     .duplication = often(),
                                     .reordering = often()},
                          .max_payload = WireLimits::min_payload << random.below(5U)};
    Wires wires{setting};
    std::vector<std::unique_ptr<Clock::Thread>> threads;
    for (WorkerIndex index = 0; index < setting.workers; ++index) {
      threads.push_back(wires.processes[index]->start([&, index, lateness = from_seconds(often() / 10)] {
        wires.clock.sleep_for(lateness);
        exchange_rounds(wires[index], setting);
      }));
    }
    for (int count = 0; count < 3; ++count) cause_trouble(wires, random);
    threads.clear();

    wires.clock.sleep_for(1min);
    const Traffic traffic = wires.traffic();
    const std::uint64_t switches = wires.clock.switches();
    wires.clock.sleep_for(1min);
    EXPECT_EQ(wires.traffic().messages, traffic.messages);
    EXPECT_EQ(wires.clock.switches(), switches);
    for (WorkerIndex index = 0; index < setting.workers; ++index)
      EXPECT_FALSE(wires[index].poll(0) || wires[index].poll(1));
    resent += traffic.resent;
  }
  EXPECT_GT(resent, 1000U);
}

TEST(BrokerWire, AcknowledgementsRideOnAnswers) {
  Wires wires;
  wires[1];
  for (int round = 0; round < 500; ++round) {
    wires[0].send(1, 0, message_of(1, 100));
    wires[1].send(0, 0, wires[1].receive(0).bytes);
    wires[0].receive(0);
  }
  wires.clock.sleep_for(1s);
  EXPECT_EQ(wires.traffic().messages, 1001U);
  EXPECT_LT(wires.traffic().bytes, 1001 * (100 + WireFrame::header_size));
}

TEST(BrokerWire, OnlyWhatIsLostIsSentAgain) {
  Wires wires{{.faults = {.loss = 0.1}, .max_payload = 100 + WireFrame::header_size}};
  wires[1];
  wires[0].send(1, 0, message_of(1, 100 * 5000));
  EXPECT_TRUE(same(wires[1].receive(0).bytes, message_of(1, 100 * 5000)));
  EXPECT_NEAR(wires.traffic().resent, 5000.0 / 9, 100);
}

TEST(BrokerWire, ALateSubscriberIsServedSoon) {
  Wires wires;
  wires[0].send(1, 0, {});
  wires.clock.sleep_for(3ms);
  const Instant start = wires.clock.now();
  EXPECT_EQ(wires[1].receive(0).from, 0U);
  EXPECT_LT(wires.clock.now() - start, 5ms);
}

TEST(BrokerWire, AfterALongOutageItGoesOnWithinHalfASecond) {
  Wires wires;
  wires[1];
  wires.nats.stop();
  wires[0].send(1, 0, {});
  wires.clock.sleep_for(10min);
  EXPECT_NEAR(wires.traffic().messages, 1200, 20);
  wires.nats.restart();
  const Instant start = wires.clock.now();
  wires[1].receive(0);
  EXPECT_LT(wires.clock.now() - start, 510ms);
}

TEST(BrokerWire, AllSendersTogetherSendAPausedReceiverAtMost32MiBAndNothingTwice) {
  constexpr WorkerIndex workers = 17;
  const Bytes message = message_of(1, 3 * mebibyte);
  Wires wires{{.workers = workers}};
  wires[0];
  wires.processes[0]->pause();
  for (WorkerIndex from = 1; from < workers; ++from) wires[from].send(0, 0, message);
  wires.clock.sleep_for(10s);
  EXPECT_LE(wires.traffic().bytes, 32 * mebibyte);
  EXPECT_GE(wires.traffic().bytes, 24 * mebibyte);
  wires.processes[0]->resume();
  for (WorkerIndex from = 1; from < workers; ++from) EXPECT_TRUE(same(wires[0].receive(0).bytes, message));
  EXPECT_EQ(wires.traffic().resent, 0U);
}

TEST(BrokerWire, TheWindowOfOneAmong1024WorkersMovesALargeMessageWithNoTimeOut) {
  Wires wires{{.workers = 1024}};
  wires[1023];
  const Instant start = wires.clock.now();
  wires[0].send(1023, 0, message_of(1, mebibyte / 4));
  EXPECT_LE(wires.traffic().bytes, 32 * mebibyte / 1023);
  EXPECT_TRUE(same(wires[1023].receive(0).bytes, message_of(1, mebibyte / 4)));
  EXPECT_LT(wires.clock.now() - start, 10ms);
}

TEST(BrokerWire, ASmallMessagePassesAHugeOneOnAnotherLane) {
  Wires wires;
  wires[1];
  wires[0].send(1, 0, Bytes(20 * mebibyte));
  wires[0].send(1, 1, {});
  wires[1].receive(1);
  EXPECT_LT(wires.traffic().bytes, 9 * mebibyte);
  EXPECT_EQ(wires[1].receive(0).bytes.size(), 20 * mebibyte);
}

TEST(BrokerWire, HangingUpInterruptsReadersWhileWhatWasSentStillArrives) {
  Wires wires{{.faults = {.loss = 0.3}, .max_payload = 100}};
  const auto reader = wires.clock.start([&] { EXPECT_THROW(wires[0].receive(3), Interrupted); });
  wires.clock.sleep_for(1s);
  wires[0].send(1, 0, message_of(1, 5000));
  wires[0].hang_up();
  EXPECT_THROW(wires[0].poll(0), Interrupted);
  EXPECT_TRUE(same(wires[1].receive(0).bytes, message_of(1, 5000)));

  wires[1].send(0, 0, message_of(2, 5000));
  wires.clock.sleep_for(1min);
  const std::uint64_t messages = wires.traffic().messages;
  wires.clock.sleep_for(1min);
  EXPECT_EQ(wires.traffic().messages, messages) << "the sender is still waiting for an acknowledgement";
}

TEST(BrokerWire, DropsFramesThatAreDamagedOrMakeNoSense) {
  Wires wires;
  wires[1];
  const Bytes payload = message_of(1, 10);
  const auto encoded = [](const WireFrame& frame) {
    ByteWriter out;
    write_frame(frame, out);
    return out.take();
  };
  constexpr auto chunk = WireFrame::Kind::chunk;
  const Bytes sound = encoded({.kind = chunk, .payload = payload});
  std::vector<Bytes> frames{encoded({.kind = chunk, .from = 1}), encoded({.kind = chunk, .from = 2}),
                            encoded({.kind = chunk, .received = 1}), encoded({.kind = WireFrame::Kind{3}})};
  for (std::size_t index = 0; index < sound.size(); ++index) {
    frames.emplace_back(sound.begin(), sound.begin() + static_cast<std::ptrdiff_t>(index));
    frames.emplace_back(sound)[index] ^= std::byte{1};
  }
  for (const Bytes& frame : frames) wires.brokers[0]->publish("w.1", frame);
  wires.clock.sleep_for(1s);
  EXPECT_FALSE(wires[1].poll(0));
  EXPECT_EQ(wires.traffic().messages, 0U);
  wires.brokers[0]->publish("w.1", sound);
  EXPECT_EQ(wires[1].receive(0).bytes, payload);
}

TEST(BrokerWire, RefusesAWrongRecipientAndAServerWhosePayloadsAreTooSmall) {
  Wires wires;
  EXPECT_THAT([&] { wires[0].send(0, 0, {}); },
              ThrowsMessage<UsageError>(HasSubstr("cannot send to worker 0")));
  EXPECT_THAT([&] { wires[0].send(2, 0, {}); },
              ThrowsMessage<UsageError>(HasSubstr("cannot send to worker 2")));
  EXPECT_THAT([] { Wires{{.max_payload = 63}}[0]; }, ThrowsMessage<Error>(HasSubstr("max_payload")));
}

}  // namespace
}  // namespace shardless::cluster
