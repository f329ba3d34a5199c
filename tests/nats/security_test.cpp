#include "nats/support.hpp"
#include "support/process_matchers.hpp"

#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <sodium.h>

namespace shardless::test {
namespace {

using support::joined;
using support::Refused;
using support::Succeeded;
using support::Words;

/// A game stores a world there and replays it, and the command reads it.
void expect_programs_to_get_in(const std::string& address, const Words& flags = {}) {
  for (const Words& command :
       {Words{WALKERS_PROGRAM, "--cluster", address, "--expect-workers", "1", "--ticks", "3"},
        Words{WALKERS_PROGRAM, "--replay", "--world", address}, Words{SHARDLESS_PROGRAM, "verify", address},
        Words{SHARDLESS_PROGRAM, "stop", address}}) {
    const support::Finished finished = support::run(joined(command, flags));
    EXPECT_THAT(finished, Succeeded());
    EXPECT_THAT(finished.output + finished.errors, Not(HasSubstr("hush")));
  }
}

void expect_refusal(const std::string& address, const NatsOptions& options, const std::string& cause) {
  EXPECT_THAT([&] { connect_to(address, options); },
              ThrowsMessage<InputError>(AllOf(HasSubstr(cause), Not(HasSubstr("hush")))));
}

TEST(NatsSecurity, APasswordAndTheSubjectsInTheManualAreAllThatAWorldNeeds) {
  const support::NatsServers servers{{.config = R"(authorization { users: [{
      user: ann, password: "hush/,@",
      permissions: {
        publish: ["shardless.mine.>", "shardless-log.mine.>", "shardless-blocks.mine.>",
                  "$JS.API.STREAM.*.shardless-log-mine", "$JS.API.STREAM.MSG.*.shardless-log-mine",
                  "$JS.API.STREAM.*.shardless-blocks-mine", "$JS.API.STREAM.MSG.*.shardless-blocks-mine"],
        subscribe: ["shardless.mine.>", "_INBOX.>"] } }] })"}};
  const std::string address = servers.address("mine", "ann:hush%2F%2C@");
  expect_programs_to_get_in(address);
  EXPECT_THAT([&] { connect_to(address)->has_stream("shardless-log-theirs"); },
              ThrowsMessage<Error>(HasSubstr("denies this user a subject")));
  expect_refusal(servers.address("mine", "ann:hush"), {}, "refuses these credentials");
  expect_refusal(servers.address("mine"), {}, "or wants some");
}

TEST(NatsSecurity, ASecretMayHoldWhatAUrlGivesAMeaningToAndMayComeFromTheEnvironment) {
  for (const auto& [config, secret] : {std::pair{R"(token: "hush:%41%")", "hush%3A%2541%25"},
                                       {R"(user: "a:n", password: "hush%:x")", "a%3An:hush%25:x"}}) {
    const support::NatsServers servers{{.config = fmt::format("authorization {{ {} }}", config)}};
    EXPECT_FALSE(connect_to(servers.address("none", secret))->has_stream("s"));
    EXPECT_THAT(support::run({SHARDLESS_PROGRAM, "list", servers.address("none")},
                             {.environment = {fmt::format("SHARDLESS_NATS_SECRET={}", secret)}}),
                Refused("no world 'none'"));
  }
}

TEST(NatsSecurity, AConnectionEndsForGoodOnceItsCredentialsAreRefused) {
  RealNats nats{{.config = "authorization { token: hush }"}};
  const auto broker = connect_to(nats.servers.address("world", "hush"));
  nats.servers.set_config("authorization { token: other }");
  nats.servers.restart();
  EXPECT_THAT([&] { nats.with_retries([&] { return broker->has_stream("s"); }); },
              ThrowsMessage<Error>(AllOf(HasSubstr("for good"), HasSubstr("refuses these credentials"))));
}

TEST(NatsSecurity, NoErrorOfAProgramRepeatsAToken) {
  const support::NatsServers servers{{.config = "authorization { token: hush }"}};
  const std::string address = servers.address("none", "hush");
  const std::vector<std::pair<Words, std::string>> mistakes{
      {{SHARDLESS_PROGRAM, "list", address}, "no world 'none'"},
      {{SHARDLESS_PROGRAM, "list", servers.address("none", "hush2")}, "refuses these credentials"},
      {{SHARDLESS_PROGRAM, "list", "x" + address}, "xnats://...@"},
      {{SHARDLESS_PROGRAM, "list", "file", address}, "nats://...@"},
      {{SHARDLESS_PROGRAM, address}, "there is no command"},
      {{WALKERS_PROGRAM, "--replay", "--world", address}, "no world 'none'"}};
  for (const auto& [command, cause] : mistakes) {
    const support::Finished finished = support::run(command);
    EXPECT_THAT(finished, Refused(cause));
    EXPECT_THAT(finished.errors, Not(HasSubstr("hush")));
  }
}

/// An Ed25519 key, spelt as NATS does.
class NKey {
 public:
  /// `kind` is the letter that its public form begins with.
  explicit NKey(char kind) : kind_(static_cast<unsigned>(kind - 'A')) {
    if (sodium_init() < 0) throw std::runtime_error{"libsodium did not start"};
    crypto_sign_keypair(public_.data(), secret_.data());
  }

  std::string name() const { return spelt({kind_ << 3U}, public_); }
  std::string seed() const {
    constexpr unsigned letter_s = 'S' - 'A';
    return spelt({(letter_s << 3U) | (kind_ >> 2U), (kind_ & 3U) << 6U},
                 std::span{secret_}.first(crypto_sign_SEEDBYTES));
  }

  /// A JWT. `claims` are members of a JSON object.
  std::string vouch_for(const NKey& subject, std::string_view claims) const {
    const std::string text =
        absl::WebSafeBase64Escape(R"({"typ":"JWT","alg":"ed25519-nkey"})") + '.' +
        absl::WebSafeBase64Escape(fmt::format(R"({{"iss":"{}","sub":"{}","nats":{{"version":2,{}}}}})",
                                              name(), subject.name(), claims));
    std::string signature(crypto_sign_BYTES, '\0');
    crypto_sign_detached(reinterpret_cast<unsigned char*>(signature.data()), nullptr,
                         reinterpret_cast<const unsigned char*>(text.data()), text.size(), secret_.data());
    return text + '.' + absl::WebSafeBase64Escape(signature);
  }

 private:
  /// In base 32, with a CRC-16 at the end.
  static std::string spelt(std::vector<unsigned> bytes, std::span<const unsigned char> key) {
    std::ranges::copy(key, std::back_inserter(bytes));
    unsigned crc = 0;
    for (const unsigned byte : bytes) {
      crc ^= byte << 8U;
      for (int bit = 0; bit < 8; ++bit) crc = (crc << 1U) ^ ((crc & 0x8000U) != 0 ? 0x11021U : 0U);
    }
    bytes.push_back(crc & 0xFFU);
    bytes.push_back(crc >> 8U);
    const std::size_t bits = 8 * bytes.size();
    bytes.push_back(0);
    std::string text;
    for (std::size_t at = 0; at < bits; at += 5) {
      const unsigned two_bytes = (bytes[at / 8] << 8U) | bytes[(at / 8) + 1];
      text += "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"[(two_bytes >> (11 - (at % 8))) & 31U];
    }
    return text;
  }

  unsigned kind_;
  std::array<unsigned char, crypto_sign_PUBLICKEYBYTES> public_{};
  std::array<unsigned char, crypto_sign_SECRETKEYBYTES> secret_{};
};

TEST(NatsSecurity, ACredentialsFileAdmitsOnlyAUserOfAKnownAccountWithItsOwnSeed) {
  const NKey owner{'O'};
  const NKey system{'A'};
  const NKey account{'A'};
  const NKey user{'U'};
  const std::string limits = R"("type":"account","limits":{"subs":-1,"data":-1,"payload":-1,"conn":-1)";
  const support::NatsServers servers{
      {.config = fmt::format("operator: \"{0}\"\nsystem_account: {1}\nresolver: MEMORY\n"
                             "resolver_preload {{ {1}: \"{2}\", {3}: \"{4}\" }}",
                             owner.vouch_for(owner, R"("type":"operator")"), system.name(),
                             owner.vouch_for(system, limits + "}"), account.name(),
                             owner.vouch_for(account, limits + R"(,"disk_storage":-1,"streams":-1})"))}};
  const support::TemporaryFolder folder;
  const auto credentials = [&](const NKey& issuer, const NKey& holder) {
    return folder.write(
        "creds", fmt::format("-----BEGIN NATS USER JWT-----\n{}\n------END NATS USER JWT------\n"
                             "-----BEGIN USER NKEY SEED-----\n{}\n------END USER NKEY SEED------\n",
                             issuer.vouch_for(user, R"("type":"user","subs":-1,"data":-1,"payload":-1)"),
                             holder.seed()));
  };
  const std::string address = servers.address();
  expect_programs_to_get_in(address, {"--nats-creds", credentials(account, user)});
  expect_refusal(address, {.credentials = credentials(NKey{'A'}, user)}, "refuses these credentials");
  expect_refusal(address, {.credentials = credentials(account, NKey{'U'})}, "refuses these credentials");
  expect_refusal(address, {.credentials = folder.write("seed", user.seed())}, "lacks a user's JWT or seed");
  expect_refusal(address, {.credentials = folder.path("none")}, "No such file");
}

class NatsTls : public testing::Test {
 protected:
  /// Makes NAME.pem and NAME.key. Without an issuer, they are an authority's.
  std::string certify(const std::string& name, const std::string& issuer = {},
                      const std::string& holder = "IP:127.0.0.1") const {
    Words command{"/usr/bin/env", "openssl", "req", "-x509", "-noenc", "-subj", "/CN=" + name};
    command = joined(command, {"-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"});
    command = joined(command, {"-keyout", name + ".key", "-out", name + ".pem"});
    if (!issuer.empty()) {
      command = joined(command, {"-CA", issuer + ".pem", "-CAkey", issuer + ".key"});
      command = joined(command, {"-addext", "subjectAltName=" + holder});
    }
    EXPECT_THAT(support::run(command, {.folder = folder.path()}), Succeeded());
    return folder.path(name + ".pem");
  }

  support::NatsServers serve(const std::string& holder, bool verifies_clients) const {
    return support::NatsServers{
        {.config = fmt::format(
             R"(tls {{ cert_file: "{}", key_file: "{}", ca_file: "{}", verify: {}, timeout: 60 }})",
             certify("server", "authority", holder), folder.path("server.key"), authority,
             verifies_clients)}};
  }

  support::TemporaryFolder folder;
  std::string authority = certify("authority");
};

TEST_F(NatsTls, AServerIsTrustedOnlyIfTheAuthorityHasSignedItsAddress) {
  const support::NatsServers servers = serve("IP:127.0.0.1", false);
  EXPECT_FALSE(connect_to(servers.address(), {.certificate_authority = authority})->has_stream("s"));
  expect_refusal(servers.address(), {}, "TLS failed");
  expect_refusal(servers.address(), {.certificate_authority = certify("stranger")}, "TLS failed");
  expect_refusal(serve("DNS:elsewhere.invalid", false).address(), {.certificate_authority = authority},
                 "TLS failed");
}

TEST_F(NatsTls, AskingForItNeverFallsBackToPlainText) {
  const support::NatsServers plain;
  expect_refusal("tls" + plain.address().substr(4), {}, "does not offer TLS");
  expect_refusal(plain.address(), {.certificate_authority = authority}, "does not offer TLS");
}

TEST_F(NatsTls, AServerThatVerifiesClientsAdmitsOnlyThoseOfItsAuthority) {
  const support::NatsServers servers = serve("IP:127.0.0.1", true);
  const std::string address = servers.address();
  const std::string certificate = certify("client", "authority");
  expect_programs_to_get_in(
      address, {"--nats-ca", authority, "--nats-cert", certificate, "--nats-key", folder.path("client.key")});
  // The server may hang up before its reason is read, which looks like an outage.
  EXPECT_THROW(connect_to(address, {.certificate_authority = authority}), Error);
  EXPECT_THROW(connect_to(address, {{}, authority, certify("stranger"), folder.path("stranger.key")}), Error);
  expect_refusal(address, {{}, authority, certificate}, "only one is given");
  expect_refusal(address, {{}, authority, certificate, folder.path("stranger.key")}, "cannot set up TLS");
}

}  // namespace
}  // namespace shardless::test
