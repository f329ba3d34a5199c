#include "protocol/link_path.hpp"

namespace shardless::transport {
namespace {

std::string next_packet(Link& link, Instant now, std::string_view state = {}) {
  std::array<std::byte, max_payload> packet{};
  const std::size_t size = link.write(packet, now, [&](std::uint64_t, std::span<std::byte> room) {
    std::ranges::copy(view(state), room.begin());
    return state.size();
  });
  return text_of({packet.data(), size});
}

using namespace std::string_literals;

TEST(LinkFormat, PacketsHaveTheBytesThatTheManualShows) {
  Link client{{}, {}};
  client.send(LinkChannel::reliable, view("hi"));
  client.send(LinkChannel::unreliable, view("yo"));
  const std::string first = "\x78\x02\x00\x00\x00"s + "\x00\x00\x00\x03\x04hi"s + "\x01\x04yo" + "S";
  EXPECT_EQ(next_packet(client, {}, "S"), first);

  Link server{{}, {}};
  Received received;
  server.receive(view(first), {}, received);
  EXPECT_THAT(received.reliable, ElementsAre("hi"));
  EXPECT_THAT(received.unreliable, ElementsAre("yo"));
  EXPECT_EQ(received.states.at(0), "S");
  const std::string answer = "\x61\x02\x00\x00\x00\x00\x00\x14\x01"s;
  EXPECT_EQ(next_packet(server, Instant{20ms}), answer);

  client.receive(view(answer), Instant{120ms}, received);
  EXPECT_EQ(client.statistics().round_trip, 100ms);
  EXPECT_EQ(next_packet(client, Instant{120ms}), "\x01\x01\x00\x00\x00\x00\x01"s);
  client.close("bye");
  client.update(Instant{120ms}, ignore_outcome);
  EXPECT_EQ(next_packet(client, Instant{120ms}), "\x80"s + "bye");
}

TEST(LinkFormat, FragmentsAndCompressedFramesAreReadAsTheManualSays) {
  Link link{{}, {}};
  Received received;
  const std::string message = noise(1030, 1);
  const std::string frame = "\x8c\x10" + message;
  link.receive(view("\x48\x02\x00\x01\x00\x01\x01\x07\x00\x88\x08\x01"s + frame.substr(1024)), {}, received);
  link.receive(view("\x48\x02\x00\x00\x00\x01\x01\x07\x00\x88\x08\x00"s + frame.substr(0, 1024)), {},
               received);
  // A zstd frame of one block, which repeats a letter 200 times.
  link.receive(view("\x08\x02\x00\x01\x15\x28\xb5\x2f\xfd\x20\xc8\x43\x06\x00z"s), {}, received);
  EXPECT_THAT(received.unreliable, ElementsAre(message, std::string(200, 'z')));
}

TEST(LinkFormat, EachBreachEndsTheLinkAndTellsThePeerWhy) {
  const std::string head = "\x02\x00\x00\x00"s;
  const std::vector<std::pair<std::string, std::string>> breaches{
      {"\x00\x00\x00"s, "states no version"},
      {"\x40\x02\x00\x00"s, "more bytes are needed"},
      {'\x41' + head + "\x05\x00\x00\x01"s, "never sent"},
      {'\x47' + head + "\x00\x00\x00\x81"s, "impossible length"},
      {'\x50' + head + "\x00\x00\x05\x01x"s, "outside the window"},
      {'\x50' + head + "\x00\x00\x00\x03\x82\x80\x08"s,
       "65537 bytes is over the receiver's max_message of 65536"},
      {'\x48' + head + "\x01\x08x", "cut short"},
      {'\x48' + head + "\x01\x01\x00\x00\x05\x01"s, "outside its message"},
      {'\x48' + head + "\x01\x05xy", "not one zstd frame"},
      // It would grow to 131,072 bytes.
      {'\x48' + head + "\x01\x1b\x28\xb5\x2f\xfd\xa0\x00\x00\x02\x00\x03\x00\x10z"s, "131072 bytes is over"},
  };
  for (const auto& [packet, reason] : breaches) {
    SCOPED_TRACE(reason);
    Link link{{}, {}};
    Received received;
    link.receive(view(packet), {}, received);
    ASSERT_TRUE(link.close_status());
    EXPECT_EQ(link.close_status()->cause, CloseCause::violation);
    EXPECT_THAT(next_packet(link, {}), AllOf(testing::StartsWith("\x82"), HasSubstr(reason)));
  }
}

TEST(Link, AReliableMessageIsAsPromptAfterThePacketNumbersWrap) {
  for (const std::uint64_t packets : {33'000U, 70'000U}) {
    Path path{{.delay = 50ms}};
    const auto time_of = [&](const std::string& message) {
      const std::size_t before = path.far.received.reliable.size();
      path.near.link.send(LinkChannel::reliable, view(message));
      return path.run_until([&] { return path.far.received.reliable.size() > before; });
    };
    path.near.state_bytes = 1;
    const Duration first = time_of("first");
    const std::uint64_t end = path.near.link.statistics().packets_sent + packets;
    path.run_until([&] { return path.near.link.statistics().packets_sent >= end; }, 1h);
    EXPECT_EQ(time_of("second"), first);
    path.run_for(1s);
    EXPECT_THAT(path.far.received.reliable, ElementsAre("first", "second"));
    EXPECT_GT(path.far.received.states.rbegin()->first, packets);
    EXPECT_EQ(path.near.link.statistics().packets_lost, 0);
  }
}

TEST(Link, TheReliableStreamRunsPastItsOffsetsWrap) {
  Path path{{.delay = 5ms, .loss = 0.01}, 1, {.rate = {1e7, 1e7, 1e7}}};
  const std::string message = noise(60'000, 1);
  std::size_t intact = 0;
  for (std::size_t sent = 0; intact < 300 && path.now < Instant{10min}; path.step()) {
    for (; sent < std::min<std::size_t>(intact + 10, 300); ++sent)
      path.near.link.send(LinkChannel::reliable, view(message));
    intact += std::ranges::count(std::exchange(path.far.received.reliable, {}), message);
  }
  EXPECT_EQ(intact, 300);
}

TEST(Link, AnOversizedMessageFailsAtTheCallAndTheOthersArrive) {
  Path path{{.delay = 50ms, .loss = 0.05}};
  const std::string largest = noise(65'536, 1);
  EXPECT_TRUE(path.near.link.send(LinkChannel::reliable, view(largest)));
  EXPECT_THAT([&] { path.near.link.send(LinkChannel::reliable, view(noise(65'537, 2))); },
              ThrowsMessage<UsageError>(AllOf(HasSubstr("65537 bytes"), HasSubstr("max_message is 65536"))));
  EXPECT_TRUE(path.near.link.send(LinkChannel::reliable, view("ten bytes.")));
  path.run_for(5s);
  EXPECT_TRUE((path.far.received.reliable == std::vector<std::string>{largest, "ten bytes."}));
}

TEST(Link, MessagesOfEverySizeNearABoundaryArriveOnBothChannels) {
  Path path;
  std::vector<std::string> sent;
  for (const std::size_t around : {2, 64, 512, 1022, 1190, 2046, 8192}) {
    for (std::size_t size = around - 2; size <= around + 2; ++size) {
      sent.push_back(noise(size, size));
      path.near.link.send(LinkChannel::reliable, view(sent.back()));
      path.near.link.send(LinkChannel::unreliable, view(sent.back()));
      path.run_for(200ms);
    }
  }
  EXPECT_TRUE(path.far.received.reliable == sent);
  EXPECT_TRUE(path.far.received.unreliable == sent);
}

TEST(Link, ALargeMessageTravelsCompressed) {
  Path path;
  const std::string message(60'000, 'a');
  path.near.link.send(LinkChannel::reliable, view(message));
  path.run_for(1s);
  EXPECT_TRUE(path.far.received.reliable == std::vector{message});
  EXPECT_LT(path.near.link.statistics().bytes_sent, 200);
}

TEST(Link, UnreliableMessagesThatCannotLeaveAreDroppedAndCounted) {
  Path path{{}, 1, {.rate = {16'000, 16'000, 16'000}}};
  const std::string message = noise(1000, 1);
  std::size_t queued = 0;
  for (int offered = 0; offered < 200; ++offered)
    queued += path.near.link.send(LinkChannel::unreliable, view(message)) ? 1 : 0;
  EXPECT_EQ(queued, 130);
  path.run_for(10s);
  EXPECT_LT(path.far.received.unreliable.size(), 40);
  EXPECT_EQ(path.far.received.unreliable.size() + path.near.link.statistics().messages_dropped, 200);
  EXPECT_TRUE(path.near.link.is_open());
}

TEST(Link, NoKindOfTrafficStarvesTheOthers) {
  Path path{{.delay = 50ms}, 1, {.rate = {100'000, 100'000, 100'000}}};
  path.near.state_bytes = 10'000;
  const std::string message = noise(1000, 1);
  for (int ticks = 0; ticks < 90; ++ticks, path.step()) {
    for (int count = 0; count < 5; ++count) {
      path.near.link.send(LinkChannel::reliable, view(message));
      path.near.link.send(LinkChannel::unreliable, view(message));
    }
  }
  EXPECT_GT(path.far.received.reliable.size(), 60);
  EXPECT_GT(path.far.received.unreliable.size(), 60);
  EXPECT_GT(path.far.received.states.size(), 60);
}

TEST(Link, ClosingDeliversQueuedMessagesAndThenTheReason) {
  Path path{{.delay = 50ms, .loss = 0.1}};
  path.run_for(1s);
  path.near.link.send(LinkChannel::reliable, view(noise(10'000, 1)));
  path.near.link.close("the match is over");
  EXPECT_FALSE(path.near.link.send(LinkChannel::reliable, view("too late")));
  path.run_for(4s);
  EXPECT_TRUE(path.far.received.reliable == std::vector{noise(10'000, 1)});
  ASSERT_TRUE(path.far.link.close_status());
  EXPECT_THAT(*path.far.link.close_status(),
              testing::FieldsAre(CloseCause::closed, true, "the match is over"));
  EXPECT_TRUE(path.near.link.is_finished());
}

TEST(Link, AnIdleOneSendsNothing) {
  Path path{{.delay = 50ms}};
  path.run_for(1s);
  const auto sent = [&] {
    return path.near.link.statistics().packets_sent + path.far.link.statistics().packets_sent;
  };
  const std::uint64_t before = sent();
  path.run_for(30s);
  EXPECT_EQ(sent(), before);
  EXPECT_TRUE(path.near.link.is_open());
}

TEST(Link, ContradictoryOptionsAreRefusedByName) {
  EXPECT_THAT([] { LinkOptions{.max_send_queue = 100}.check(); },
              ThrowsMessage<InputError>(HasSubstr("max_send_queue")));
  EXPECT_THAT([] { LinkOptions{.rate = {.min = 0}}.check(); },
              ThrowsMessage<InputError>(HasSubstr("send rates")));
}

/// Returns how many sections arrived but were reported lost.
std::size_t check_outcomes(const Side& sender, const Side& receiver) {
  EXPECT_EQ(sender.outcomes.size(), sender.states_sent.size());
  std::size_t false_losses = 0;
  auto sent = sender.states_sent.begin();
  for (const auto& [packet, is_acknowledged] : sender.outcomes) {
    EXPECT_EQ(packet, sent->first);
    const auto arrived = receiver.received.states.find(packet);
    if (arrived == receiver.received.states.end()) {
      EXPECT_FALSE(is_acknowledged) << packet;
    } else {
      EXPECT_TRUE(arrived->second == sent->second) << packet;
      false_losses += is_acknowledged ? 0 : 1;
    }
    if (++sent == sender.states_sent.end()) break;
  }
  return false_losses;
}

TEST(StateSections, EachHasOneTrueOutcomeInOrder) {
  Path path{{.delay = 50ms, .jitter = 10ms, .loss = 0.2, .duplication = 0.2}};
  path.near.state_bytes = 700;
  path.far.state_bytes = 20;
  path.run_for(60s);
  path.near.state_bytes = path.far.state_bytes = 0;
  path.run_for(3s);
  EXPECT_EQ(check_outcomes(path.near, path.far), 0);
  EXPECT_EQ(check_outcomes(path.far, path.near), 0);
  EXPECT_NEAR(path.far.received.states.size(), 0.8 * 1800, 100);
}

TEST(StateSections, ANearlyFullPacketIsPaddedAndTheRestIsAsItWas) {
  // Acknowledgements take one byte on the quick path, and more than seven on the slow one.
  for (const Duration delay : {0s, 1s}) {
    Path path{{.delay = delay, .loss = 0.05}, 1, {.rate = {1e6, 1e6, 1e6}, .max_padding = 64}};
    path.far.state_bytes = 1;
    path.run_for(3s);
    std::size_t padded = 0;
    for (path.near.state_bytes = 1100; path.near.state_bytes < 1180; ++path.near.state_bytes) {
      const std::uint64_t before = path.near.link.statistics().bytes_sent;
      path.step();
      const std::uint64_t size = path.near.link.statistics().bytes_sent - before;
      EXPECT_TRUE(size == max_payload || size < max_payload - 64) << size;
      padded += size == max_payload ? 1 : 0;
    }
    EXPECT_THAT(padded, AllOf(testing::Gt(40), testing::Lt(80)));
    path.near.state_bytes = path.far.state_bytes = 0;
    path.run_for(8s);
    EXPECT_GT(path.far.received.states.size(), 60);
    EXPECT_EQ(check_outcomes(path.near, path.far), 0);
    EXPECT_EQ(check_outcomes(path.far, path.near), 0);
  }
}

TEST(StateSections, ADeclinedOneIsReportedLostAndItsPacketsMessageComesOnce) {
  Path path{{.delay = 50ms}};
  path.run_for(1s);
  path.far.received.declines = true;
  path.near.link.send(LinkChannel::reliable, view("once"));
  path.near.state_bytes = 10;
  path.step();
  path.near.state_bytes = 0;
  path.run_for(1s);
  EXPECT_THAT(path.near.outcomes, ElementsAre(testing::Pair(testing::_, false)));
  EXPECT_THAT(path.far.received.reliable, ElementsAre("once"));
  EXPECT_EQ(path.near.link.statistics().send_queue, 0);
}

TEST(StateSections, TheyFlowAgainAtOnceAfterABlackout) {
  Path path{{.delay = 50ms}};
  path.near.state_bytes = 1100;
  path.run_for(2s);
  path.conditions.loss = 1;
  path.run_for(5s);
  path.conditions.loss = 0;
  path.run_for(1s);
  path.near.state_bytes_refused = 0;
  path.run_for(5s);
  EXPECT_EQ(path.near.state_bytes_refused, 0);
  path.near.state_bytes = 0;
  path.run_for(1s);
  EXPECT_EQ(check_outcomes(path.near, path.far), 0);
}

TEST(Soak, ASecondOfDelayWithAQuarterLostAndAQuarterDoubledLosesNothingReliable) {
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    SCOPED_TRACE(seed);
    Path path{{.delay = 1s, .jitter = 100ms, .loss = 0.25, .duplication = 0.25}, seed};
    Random random{seed};
    std::map<Side*, std::vector<std::string>> sent;
    path.near.state_bytes = path.far.state_bytes = 100;
    for (int ticks = 0; ticks < 3000; ++ticks, path.step()) {
      for (Side* const side : {&path.near, &path.far}) {
        sent[side].push_back(std::to_string(ticks) + ':' +
                             noise(random.below(random.chance(0.02) ? 6000 : 100), ticks));
        ASSERT_TRUE(side->link.send(LinkChannel::reliable, view(sent[side].back())));
        side->link.send(LinkChannel::unreliable, view(sent[side].back()));
      }
    }
    path.near.state_bytes = path.far.state_bytes = 0;
    path.run_for(40s);
    for (const auto& [from, to] : {std::pair{&path.near, &path.far}, {&path.far, &path.near}}) {
      EXPECT_TRUE(to->received.reliable == sent[from]);
      std::vector<std::string>& unreliable = to->received.unreliable;
      std::ranges::sort(unreliable);
      std::ranges::sort(sent[from]);
      EXPECT_TRUE(std::ranges::includes(sent[from], unreliable)) << "one is damaged or doubled";
      EXPECT_GT(unreliable.size(), 2000);
      check_outcomes(*from, *to);
      EXPECT_EQ(from->link.statistics().send_queue, 0);
    }
  }
}

}  // namespace
}  // namespace shardless::transport
