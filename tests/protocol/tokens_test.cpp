// Which tokens a server takes when clocks disagree, and what it says of the others.

#include "support/temporary_folder.hpp"
#include "transport/rig.hpp"

#include <filesystem>

namespace shardless::transport {
namespace {

/// It comes before the rig, whose sockets must go first.
struct TokenNetwork {
  MemoryNetwork network{1};
  std::unique_ptr<Socket> server_socket = network.open(Address::parse("10.9.8.7:4000"));
};

class Tokens : public testing::Test, public TokenNetwork, public Rig {
 protected:
  Tokens() {
    options.spent_tokens_file = folder.path("spent");
    start({server_socket.get()});
    step();
  }

  Bytes minted(std::chrono::seconds minters_error = {}) {
    return mint_token(terms(++users_), options.admission.key, date() + minters_error);
  }

  /// As a netcode library might make it.
  Bytes foreign(FunctionRef<void(PrivateToken&)> change) {
    Bytes bytes = minted();
    const ConnectToken whole = ConnectToken::parse(bytes);
    PrivateToken contents = PrivateToken::open(whole.sealed, options.admission.key).value();
    change(contents);
    const SealedToken sealed = contents.seal(protocol_id, whole.sealed.expires, options.admission.key);
    SpanWriter out{std::span{bytes}.subspan(netcode_version.size() + 24)};
    out.raw(sealed.nonce);
    out.raw(sealed.bytes);
    contents.parameters.write(out);
    return bytes;
  }

  /// "connected", or why the client has given up.
  std::string outcome(const Bytes& ticket, Duration longest = 500ms) {
    const ClientConnection& client = *join(ticket, network.open()).client;
    if (!run_until([&] { return client.is_connected() || client.close_status() != nullptr; }, longest))
      return "no answer";
    return client.is_connected() ? "connected" : client.close_status()->reason;
  }

  support::TemporaryFolder folder;

 private:
  std::uint64_t users_ = 0;
};

TEST_F(Tokens, OfAMinterWhoseClockIsAheadConnectAtOnceAndTheLogNamesTheClocks) {
  for (const std::chrono::seconds lead : {7s, 1s, 3600s, 400 * 86'400s})
    EXPECT_EQ(outcome(minted(lead)), "connected");
  EXPECT_THAT(warnings,
              ElementsAre(testing::ContainsRegex("clock of the tokens' minter is (6.9|7.0) s ahead")));
  EXPECT_EQ(outcome(minted()), "connected");
}

TEST_F(Tokens, ThatWereSpentAheadOfTheirTimeStaySpentAfterRestarts) {
  options.admission.max_remembered_tokens = 4;
  std::vector<Bytes> spent;
  for (int restart = 0; restart < 2; ++restart) {
    start({server_socket.get()});
    for (int count = 0; count < 2; ++count) ASSERT_EQ(outcome(spent.emplace_back(minted(7s))), "connected");
  }
  start({server_socket.get()});
  for (const Bytes& ticket : spent) EXPECT_THAT(outcome(ticket), HasSubstr("has seen the token before"));
  now += 8s;
  start({server_socket.get()});
  EXPECT_THAT(outcome(spent.back()), HasSubstr("older than its own start"));
}

TEST_F(Tokens, StaySpentWhenTheServerRestartsWithItsClockSetBack) {
  const Bytes ticket = minted();
  ASSERT_EQ(outcome(ticket), "connected");
  start({server_socket.get()});
  clock_error = -10s;
  start({server_socket.get()});
  EXPECT_THAT(outcome(ticket), HasSubstr("has seen the token before"));
}

TEST_F(Tokens, FromTheFutureAreRefusedIfTheyCannotBeWrittenDown) {
  options.spent_tokens_file = folder.path("absent/spent");
  start({server_socket.get()});
  EXPECT_THAT(outcome(minted(7s)), HasSubstr("the minter's clock is ahead"));
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("s ahead"), HasSubstr("absent/spent: No such file"))));
  EXPECT_EQ(outcome(minted()), "connected");
}

TEST_F(Tokens, ThatAreForgottenBeforeTheirTimeLockNobodyOut) {
  options.admission.max_remembered_tokens = 2;
  start({server_socket.get()});
  for (int count = 0; count < 6; ++count) EXPECT_EQ(outcome(minted(3600s)), "connected");
  for (int count = 0; count < 4; ++count) EXPECT_EQ(outcome(minted()), "connected");
}

TEST_F(Tokens, OfAMinterWhoseClockIsBehindAreRefusedAtOnceWithTheClocksNamedOnBothSides) {
  EXPECT_THAT(outcome(minted(-7s)), HasSubstr("the minter's clock is behind"));
  EXPECT_THAT(outcome(minted(-60s)), AllOf(HasSubstr("expired"), HasSubstr("the minter's clock is behind")));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("before the server's start, and was issued 7."),
                                    AllOf(HasSubstr("has expired, and was issued 60."), HasSubstr("clock"))));
  run_for(7s);
  EXPECT_EQ(outcome(minted(-7s)), "connected");
}

TEST_F(Tokens, AreJudgedAsBeforeWhenOnlyTheServersClockIsStepped) {
  for (const std::chrono::seconds error : {3600s, -3600s, 40s, -100s}) {
    clock_error = {};
    const Bytes earlier = minted();
    start({server_socket.get()});
    step();
    const Bytes stale = minted();
    const ClientConnection& present = *join(minted(), network.open()).client;
    run_for(1s);
    clock_error = error;
    EXPECT_EQ(outcome(minted()), "connected") << error.count();
    EXPECT_THAT(outcome(earlier), HasSubstr("older than its own start"));
    run_for(31s);
    EXPECT_THAT(outcome(stale), HasSubstr("expired"));
    EXPECT_TRUE(present.is_connected());
    players.clear();
  }
}

TEST_F(Tokens, AreTakenAsSoonAsTheServersClockIsSetRight) {
  for (const std::chrono::seconds error : {3600s, -3600s, 10s, -10s}) {
    const Bytes earlier = minted();
    clock_error = error;
    start({server_socket.get()});
    step();
    clock_error = {};
    const Bytes spent = minted();
    EXPECT_EQ(outcome(spent), "connected") << error.count();
    EXPECT_THAT(outcome(spent), HasSubstr("has seen the token before"));
    EXPECT_THAT(outcome(earlier), HasSubstr("older than its own start"));
  }
}

TEST_F(Tokens, WithoutAnIssueTimeAreRefusedWithThatCause) {
  const std::int64_t micros = date().time_since_epoch().count();
  for (const std::int64_t issued :
       {std::int64_t{0}, micros / 1'000'000, micros / 1000, micros * 1000, INT64_MIN, INT64_MAX}) {
    const Bytes ticket =
        foreign([&](PrivateToken& token) { token.user_data.issued = UnixTime{UnixTime::duration{issued}}; });
    EXPECT_THAT(outcome(ticket), HasSubstr("without a time of issue")) << issued;
  }
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("lacks an issue time")));
}

TEST_F(Tokens, ThatNameTwoServersAreRefusedWithBothAddresses) {
  const Bytes ticket = foreign([](PrivateToken& token) {
    token.parameters.servers.insert(token.parameters.servers.begin(), Address::parse("10.9.8.6:4000"));
  });
  EXPECT_THAT(outcome(ticket, 11s), HasSubstr("names any address but its own"));
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("names 2 servers"), HasSubstr("10.9.8.6:4000"),
                                          HasSubstr("10.9.8.7:4000"))));
}

TEST_F(Tokens, ThatCannotBeAnsweredAreLoggedOnceInTenSecondsForEachCause) {
  join(mint_token(terms(1), random_key(), date()), network.open());
  join(token({protocol_id + 1, server_socket->address()}), network.open());
  join(foreign([](PrivateToken& token) { token.user_data.game_data_size = 241; }), network.open());
  run_for(5s);
  EXPECT_THAT(warnings, testing::UnorderedElementsAre(HasSubstr("another key"),
                                                      HasSubstr("protocol id 0x1122334455667789"),
                                                      HasSubstr("size for its data")));
}

TEST_F(Tokens, WhoseTimeoutWouldEndThemAtOnceAreRefusedByTheClient) {
  const Bytes ticket = foreign([](PrivateToken& token) { token.parameters.timeout_seconds = 0; });
  EXPECT_THAT([&] { ConnectToken::parse(ticket); }, ThrowsMessage<InputError>(HasSubstr("timeout is 0 s")));
}

TEST_F(Tokens, BringTheirDataWholeAtEverySize) {
  for (std::size_t size = 0; size <= 240; size += size < 5 ? 1 : 47) {
    std::string data(size, '\0');
    if (size > 1) data[0] = 7;
    ASSERT_EQ(outcome(token({protocol_id, server_socket->address(), size, view(data)})), "connected");
    EXPECT_EQ(text_of(events.identities[size].given_data()), data);
  }
}

}  // namespace
}  // namespace shardless::transport
