#include "nats/support.hpp"

namespace shardless::test {
namespace {

using nats::Unavailable;
using testing::FieldsAre;

TEST(NatsAddress, IsTakenApartAndShownWithoutSecrets) {
  const auto address =
      nats::parse_nats_address("tls://ann:p%2F%2c@ss@one,[::1]:5,nats://to%3Aken@two:6/my-World_2");
  const auto is_server = [](const char* url, const nats::NatsSecret& secret) {
    return FieldsAre(url, FieldsAre(secret.user, secret.password, secret.token), "");
  };
  EXPECT_THAT(address.servers, ElementsAre(is_server("tls://one:4222", {"ann", "p/,@ss"}),
                                           is_server("tls://[::1]:5", {"ann", "p/,@ss"}),
                                           is_server("nats://two:6", {.token = "to:ken"})));
  EXPECT_EQ(address.text(), "tls://one:4222,tls://[::1]:5,nats://two:6/my-World_2");
  EXPECT_EQ(nats::parse_nats_address("NATS://host/").text(), "nats://host:4222/world");
  EXPECT_FALSE(nats::is_nats_address("nats.db"));
}

TEST(NatsAddress, AMistakeIsNamedWithoutRepeatingASecret) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"http://hush@host", "begins with"},
      {"nats://hush@", "a host is missing"},
      {"nats://hush@host,", "a host is missing"},
      {"nats://hush@[::1", "a host is missing"},
      {"nats://ann:hush", "a port"},
      {"nats://hush@host:0", "a port"},
      {"nats://hush@host:65536", "a port"},
      {"nats://ann:hush/hush@host", "%2F"},
      {"nats://hush,hush@host", "%2C"},
      {"nats://hush%2@host", "%25"},
      {"nats://hush%22@host", "double quote"},
      {"nats://hush:@host", "empty"},
      {"nats://hush@host/a.b", "a world's name"},
      {"nats://hush@host/>", "a world's name"},
      {"nats://hush@host/" + std::string(65, 'a'), "up to 64"},
      {"nats://hush@" + std::string(9000, 'a'), "longer than"}};
  for (const auto& [text, cause] : mistakes) {
    EXPECT_THAT([&] { nats::parse_nats_address(text); },
                ThrowsMessage<InputError>(AllOf(HasSubstr(cause), Not(HasSubstr("hush")))))
        << text;
  }
}

TEST(NatsAddress, ASecretIsBlankedInAnyText) {
  EXPECT_EQ(nats::without_secrets("'nat://ann:hush@a,hush@b/w' and 'tls://hush@c', not nats://d/w or e@5"),
            "'nat://...@b/w' and 'tls://...@c', not nats://d/w or e@5");
  const std::array arguments{"game", "--world=nats://hush hush@host"};
  EXPECT_EQ(nats::without_secrets("no nats://hush hush@host", arguments), "no nats://...@host");
}

std::vector<std::uint64_t> sequences_of(nats::Broker& broker, const std::string& subject) {
  std::vector<std::uint64_t> found;
  for (auto stored = broker.next("s", subject, 1); stored;
       stored = broker.next("s", subject, stored->sequence + 1))
    found.push_back(stored->sequence);
  return found;
}

class BrokerContract : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "Real") nats = std::make_unique<RealNats>();
    if (GetParam() == "Simulated") nats = std::make_unique<NatsInMemory>();
    broker = nats->connect();
  }

  std::unique_ptr<TestNats> nats;
  std::unique_ptr<nats::Broker> broker;
};

TEST_P(BrokerContract, MessagesArriveInOrderAtEverySubscriberTheSenderToo) {
  const auto other = nats->connect();
  std::array<std::vector<Bytes>, 2> received;
  std::atomic<int> count = 0;
  const auto keep_in = [&](std::vector<Bytes>& list) {
    return [&](std::span<const std::byte> message) {
      list.emplace_back(message.begin(), message.end());
      ++count;
    };
  };
  const auto own = broker->subscribe("news", keep_in(received[0]));
  const auto others = other->subscribe("news", keep_in(received[1]));
  const std::vector<Bytes> sent{bytes_of("first"), {}, noise(1, broker->max_payload())};
  broker->publish("other", sent[0]);
  broker->publish("news", Bytes(2 * broker->max_payload()));
  for (const Bytes& message : sent) broker->publish("news", message);
  ASSERT_TRUE(nats->eventually([&] { return count == 6; }));
  EXPECT_TRUE(received[0] == sent && received[1] == sent);
}

TEST_P(BrokerContract, AHandlerMayPublishAndIsNeverCalledAfterItsSubscriptionEnds) {
  auto count = std::make_unique<std::atomic<int>>(0);
  std::atomic<bool> has_ended = false;
  auto echo = broker->subscribe("echo", [&](std::span<const std::byte> message) {
    EXPECT_FALSE(has_ended);
    ++*count;
    broker->publish("echo", message);
  });
  for (int round = 0; round < 10; ++round) broker->publish("echo", {});
  ASSERT_TRUE(nats->eventually([&] { return *count > 100; }));
  echo.reset();
  has_ended = true;
  count.reset();
  broker->publish("echo", {});
  EXPECT_FALSE(broker->has_stream("a_round_trip"));
}

TEST_P(BrokerContract, AnAppendIsStoredOnlyAfterTheLastSequenceOfTheWholeStream) {
  EXPECT_FALSE(broker->has_stream("s"));
  EXPECT_THROW(broker->last_sequence("s"), Error);
  EXPECT_THROW(broker->append("s.a", {}, 0), Unavailable);
  broker->create_stream("s", "s");
  EXPECT_EQ(broker->last_sequence("s"), 0U);
  EXPECT_EQ(broker->append("s.a", {}, 0), 1U);
  const Bytes largest = noise(1, broker->max_payload());
  EXPECT_EQ(broker->append("s.b", largest, 1), 2U);
  EXPECT_EQ(broker->append("s.a", {}, 1), std::nullopt);
  EXPECT_EQ(broker->append("s.a", {}, 3), std::nullopt);
  EXPECT_THROW(broker->append("s.a", Bytes(largest.size() + 1), 2), Error);
  broker->create_stream("s", "other");
  EXPECT_TRUE(broker->has_stream("s"));
  EXPECT_EQ(broker->last_sequence("s"), 2U);
  EXPECT_THAT(broker->last("s", "s.a").value().bytes, IsEmpty());
  EXPECT_TRUE(broker->last("s", "s.b").value().bytes == largest);
}

void expect_dropping_to_work(nats::Broker& broker) {
  for (const char* subject : {"s.a.x", "s.b", "s.a.y", "s.a.x", "s.b", "s.a.x", "s.c"})
    broker.append(subject, bytes_of(subject), 0);
  EXPECT_THAT(sequences_of(broker, "s.a.>"), ElementsAre(1, 3, 4, 6));
  EXPECT_EQ(broker.last("s", "s.b").value().sequence, 5U);
  EXPECT_FALSE(broker.last("s", "s.none"));
  EXPECT_THAT(broker.range("s", "s.a.x", 2, 20),
              ElementsAre(FieldsAre(4, bytes_of("s.a.x")), FieldsAre(6, bytes_of("s.a.x"))));
  broker.purge("s", "s.a.>", 1);
  EXPECT_THAT(sequences_of(broker, "s.a.x"), ElementsAre(1, 4, 6));
  broker.purge("s", "s.a.>", 4);
  broker.purge("s", "s.b", 0);
  broker.erase("s", 7);
  broker.erase("s", 7);
  broker.erase("s", 1);
  EXPECT_THAT(sequences_of(broker, "s.>"), ElementsAre(4, 6));
  EXPECT_EQ(broker.last_sequence("s"), 7U);
}

TEST_P(BrokerContract, MessagesAreFoundAndDroppedBySubjectAndSequence) {
  broker->create_stream("s", "s");
  expect_dropping_to_work(*broker);
}

TEST_P(BrokerContract, ErasingALongRangeLeavesItsEndsAndOtherSubjects) {
  broker->create_stream("s", "s");
  for (int sequence = 1; sequence <= 400; ++sequence)
    broker->append(sequence % 100 == 0 ? "s.ab" : "s.a.x", {}, 0);
  broker->erase_between("s", "s.a.>", 3, 399);
  EXPECT_THAT(sequences_of(*broker, "s.>"), ElementsAre(1, 2, 100, 200, 300, 399, 400));
}

INSTANTIATE_TEST_SUITE_P(Nats, BrokerContract, testing::Values("Real", "Simulated"),
                         [](const auto& test) { return test.param; });

TEST(NatsBroker, ItIsUnavailableWhileTheServerIsDeadAndThenGoesOnWithItsSubscriptions) {
  RealNats nats;
  const auto broker = nats.connect();
  std::atomic<bool> received = false;
  const auto subscription = broker->subscribe("news", [&](std::span<const std::byte>) { received = true; });
  broker->create_stream("s", "s");
  broker->append("s.a", {}, 0);
  nats.servers.kill();
  EXPECT_THROW(broker->last_sequence("s"), Unavailable);
  EXPECT_THROW(nats.connect(), Unavailable);
  nats.servers.restart();
  EXPECT_EQ(nats.with_retries([&] { return broker->last_sequence("s"); }), 1U);
  broker->publish("news", {});
  EXPECT_TRUE(nats.eventually([&] { return received.load(); }));
}

TEST(NatsBroker, AServerThatStopsReadingHoldsUpNeitherAPublishNorARequest) {
  RealNats nats;
  const auto broker = nats.connect();
  const Bytes large(broker->max_payload());
  nats.servers.send_signal(0, SIGSTOP);
  for (int count = 0; count < 200; ++count) broker->publish("news", large);
  EXPECT_THROW(broker->has_stream("s"), Unavailable);
  nats.servers.send_signal(0, SIGCONT);
  EXPECT_FALSE(nats.with_retries([&] { return broker->has_stream("s"); }));
}

TEST(NatsBroker, WhatAServerCanNeverDoIsNoTransientFailure) {
  const RealNats nats{{.config = "jetstream { max_file_store: 1MB }"}};
  EXPECT_THAT([&] { connect_to(nats.servers.address(), {.replicas = 3})->create_stream("s", "s"); },
              ThrowsMessage<InputError>(HasSubstr("single server")));
  EXPECT_THROW(connect_to(nats.servers.address(), {.replicas = 6}), InputError);
  const auto broker = connect_to(nats.servers.address());
  broker->create_stream("s", "s");
  const auto fill = [&] {
    try {
      for (int count = 0; count < 10; ++count) broker->append("s.a", Bytes(500'000), 0);
    } catch (const Unavailable& error) {
      ADD_FAILURE() << error.what();
    }
  };
  EXPECT_THAT(fill,
              ThrowsMessage<nats::StoreFull>(AllOf(HasSubstr("resource"), HasSubstr("--keep-snapshots"))));
  broker->purge("s", "s.a", 0);
  EXPECT_TRUE(broker->append("s.a", {}, 0));
}

TEST(NatsBroker, AnAccountThatRequiresLimitsGetsStreamsThatHaveThem) {
  for (const std::string limit : {"", "max_file: 16MB", "disk_max_stream_bytes: 2MB"}) {
    const RealNats nats{{.config = "jetstream { max_file_store: 16MB }\n"
                                   "accounts { game { users: [{user: ann, password: hush}], "
                                   "jetstream { max_bytes_required: true, " +
                                   limit + " } } }"}};
    const auto broker = connect_to(nats.servers.address("world", "ann:hush"));
    for (const std::string stream : {"s", "t"}) {
      broker->create_stream(stream, stream);
      EXPECT_EQ(broker->append(stream + ".a", Bytes(500'000), 0), 1U) << limit;
    }
    const auto fill = [&] {
      for (int count = 0; count < 40; ++count) broker->append("t.a", Bytes(500'000), 0);
    };
    EXPECT_THROW(fill(), nats::StoreFull) << limit;
  }
}

TEST(NatsBroker, AClusterWaitsForItsThirdServerAndThenSurvivesTheLossOfAny) {
  RealNats nats{{.count = 3}};
  nats.servers.kill(2);
  const auto broker = nats.connect();
  EXPECT_TRUE(nats.eventually([&] {
    try {
      broker->create_stream("s", "s");
    } catch (const Unavailable& error) {
      return std::string_view{error.what()}.find("too few servers") != std::string_view::npos;
    }
    throw std::logic_error{"two servers made a stream"};
  }));
  nats.servers.restart(2);
  nats.with_retries([&] { broker->create_stream("s", "s"); });
  nats.with_retries([&] { broker->last_sequence("s"); });
  expect_dropping_to_work(*broker);
  // After these, every replica has replayed its log.
  for (std::size_t server = 0; server < 3; ++server) {
    nats.servers.kill(server);
    if (server == 0) {
      EXPECT_THAT(nats.with_retries([&] { return sequences_of(*broker, "s.a.>"); }), ElementsAre(4, 6));
    }
    nats.servers.restart(server);
  }
  nats.with_retries([&] { return broker->append("s.d", {}, 7); });
  EXPECT_THAT(nats.with_retries([&] { return sequences_of(*broker, "s.a.>"); }), ElementsAre(4, 6));
}

}  // namespace
}  // namespace shardless::test
