#include "fuzz/target.hpp"
#include "transport/client_connection.hpp"
#include "transport/connection_server.hpp"
#include "transport/memory/memory_network.hpp"
#include "transport/web/http.hpp"

#include <shardless/core/error.hpp>

namespace shardless::transport {
namespace {

using namespace protocol;
using namespace std::chrono_literals;

constexpr Key server_key{std::byte{1}};
constexpr Address server_address{.host = {10, 9, 8, 7}, .port = 4000};
constexpr UnixTime server_start{1'800'000'000s};
constexpr UnixTime today = server_start + 1s;
constexpr LinkOptions small_limits{.max_message = 4000};

void require(bool holds, const char* rule) {
  if (!holds) throw std::logic_error{rule};
}

Bytes bytes_of(std::string_view text) {
  const ByteView bytes = std::as_bytes(std::span{text});
  return {bytes.begin(), bytes.end()};
}

/// Reads every byte that it is handed, so that the sanitizer sees a wrong span.
struct Sink final : Link::Handler, ConnectionServer::Handler {
  Bytes last;
  int connected = 0;

  void on_open() override {}
  void on_message(LinkChannel /*channel*/, ByteView message) override {
    require(message.size() <= small_limits.max_message, "no message is over max_message");
    last.assign(message.begin(), message.end());
  }
  bool on_state(std::uint64_t packet, ByteView section) override {
    last.assign(section.begin(), section.end());
    return packet % 5 != 4;
  }
  void on_connect(ClientIndex /*client*/, const TokenUserData& /*identity*/) override {
    require(++connected == 1, "a token connects once");
  }
  void on_message(ClientIndex /*client*/, LinkChannel channel, ByteView message) override {
    on_message(channel, message);
  }
  bool on_state(ClientIndex /*client*/, std::uint64_t packet, ByteView section) override {
    return on_state(packet, section);
  }
  void on_disconnect(ClientIndex /*client*/, const CloseStatus& /*ending*/) override {}
  void on_refusal(std::uint64_t /*user*/, const CloseStatus& /*ending*/) override {}
};

/// An input is a series of these.
struct Step {
  std::uint8_t control;
  ByteView bytes;

  static Step read(ByteReader& in, std::size_t longest) {
    const auto first = in.number<std::uint8_t>();
    const std::size_t size = in.number<std::uint16_t>();
    return {first, in.raw(std::min({size, longest, in.remaining()}))};
  }

  void write(ByteWriter& out) const {
    out.number(control);
    out.number(static_cast<std::uint16_t>(bytes.size()));
    out.raw(bytes.data(), bytes.size());
  }
};

/// Plain, compressed and fragmented, on both channels.
void send_samples(Link& link) {
  Random random{1};
  Bytes mixed(1100);
  for (std::byte& byte : mixed) byte = static_cast<std::byte>(random.bits());
  for (const LinkChannel channel : {LinkChannel::reliable, LinkChannel::unreliable}) {
    for (const Bytes& message : {bytes_of("hello"), Bytes(3000), mixed}) link.send(channel, message);
  }
}

void write_all(Link& link, Instant now, FunctionRef<void(ByteView)> on_packet) {
  link.update(now, ignore_outcome);
  std::array<std::byte, max_payload> packet{};
  std::size_t left = 3;
  const auto state = [&](std::uint64_t, std::span<std::byte> room) {
    return std::min(std::exchange(left, 0), room.size());
  };
  while (const std::size_t size = link.write(packet, now, state)) on_packet({packet.data(), size});
}

/// Each step is a payload, after a wait that its control byte gives.
void run_link(ByteView bytes) {
  Instant now{};
  Link link{small_limits, now};
  Sink sink;
  send_samples(link);
  for (ByteReader in{bytes}; in.remaining() != 0;) {
    write_all(link, now, [](ByteView) {});
    const Step step = Step::read(in, max_payload);
    now += step.control * 10ms;
    link.receive(step.bytes, now, sink);
  }
  write_all(link, now + 1s, [](ByteView) {});
}

std::vector<Bytes> link_seeds() {
  std::vector<Bytes> seeds;
  for (const std::size_t lost : {0, 1, 2, 3, 99}) {
    Link link{small_limits, {}};
    Link peer{small_limits, {}};
    Sink sink;
    send_samples(link);
    send_samples(peer);
    ByteWriter out;
    std::size_t count = 0;
    for (Instant now{}; now < Instant{400ms}; now += 100ms) {
      write_all(link, now, [&](ByteView packet) {
        if (count++ != lost) peer.receive(packet, now, sink);
      });
      if (now == Instant{300ms}) peer.close("done");
      write_all(peer, now, [&](ByteView packet) {
        Step{10, packet}.write(out);
        link.receive(packet, now, sink);
      });
    }
    seeds.push_back(out.take());
  }
  return seeds;
}

/// A server, and a client that has a valid token for it.
struct Pair {
  MemoryNetwork network{1};
  std::unique_ptr<Socket> server_socket = network.open(server_address);
  ConnectionServer server{{{.key = server_key, .public_addresses = {server_address}}, small_limits},
                          {server_socket.get()},
                          server_start};
  Bytes token = mint_token({.server = server_address}, server_key, today);
  std::unique_ptr<Socket> opened = network.open();
  Socket* client_socket = opened.get();
  ClientConnection client{token, std::move(opened), {}, small_limits};
  Instant now{};
  Sink sink;

  void step(Duration wait) {
    now += wait;
    client.receive(now, sink);
    client.write(now);
    server.receive(now, today, sink);
  }
};

constexpr unsigned to_client = 0x80;
constexpr unsigned is_sealed = 0x40;
constexpr unsigned is_token = 0x20;
constexpr unsigned is_late = 0x10;

void seal_as_token(ByteView contents, Datagrams& out) {
  SealedToken token{.expires = unix_seconds(today + 30s)};
  Bytes plain(token.bytes.size() - tag_size);
  std::ranges::copy(contents.first(std::min(contents.size(), plain.size())), plain.begin());
  ByteWriter associated;
  associated.raw(netcode_version.data(), netcode_version.size());
  associated.number(token.protocol_id);
  associated.number(token.expires);
  encrypt(token.bytes.data(), plain, associated.bytes(), token.nonce, server_key);
  write_request(token, server_address, out);
}

/// Each step slips a datagram into a real handshake and connection: as it is, or sealed with the right key,
/// so that the code behind the encryption is reached too.
void run_netcode(ByteView bytes) {
  Pair pair;
  const ConnectionParameters terms = ConnectToken::parse(pair.token).parameters;
  std::uint64_t sequence = 100;
  for (ByteReader in{bytes}; in.remaining() != 0;) {
    const Step step = Step::read(in, max_payload);
    const bool is_down = (step.control & to_client) != 0;
    const Address to = is_down ? pair.client_socket->address() : server_address;
    Datagrams batch;
    if ((step.control & is_token) != 0) {
      seal_as_token(step.bytes, batch);
    } else if ((step.control & is_sealed) != 0) {
      PacketSealer{0, is_down ? terms.server_to_client : terms.client_to_server, sequence++}.seal(
          static_cast<PacketType>(step.control & 0x0fU), step.bytes, to, batch);
    } else {
      batch.add(to, step.bytes);
    }
    (is_down ? *pair.server_socket : *pair.client_socket).send(batch, pair.now);
    pair.step((step.control & is_late) != 0 ? 6s : 20ms);
  }
}

std::vector<Bytes> netcode_seeds() {
  std::array<std::byte, 400> buffer{};
  SpanWriter contents{buffer};
  contents.number(std::uint64_t{1});
  ConnectionParameters{10, {server_address}}.write(contents);
  TokenUserData{.issued = today}.write(contents);
  const Bytes greeting = bytes_of({"\x48\x02\x00\x01\x00\x01\x04hi", 9});
  std::vector<Bytes> seeds;
  for (const unsigned direction : {0U, to_client}) {
    for (int stage = 0; stage < 4; ++stage) {
      ByteWriter out;
      for (int waited = 0; waited < stage; ++waited) Step{0, {}}.write(out);
      Step{is_token, contents.bytes()}.write(out);
      for (const auto& [type, body] :
           {std::pair{2U, Bytes(308)}, {3U, Bytes(308)}, {4U, Bytes(8)}, {5U, greeting}, {6U, {}}})
        Step{static_cast<std::uint8_t>(direction | is_sealed | type), body}.write(out);
      seeds.push_back(out.take());
    }
  }
  return seeds;
}

void run_token(ByteView bytes) {
  Bytes token{bytes.begin(), bytes.end()};
  token.resize(token_size);
  MemoryNetwork network{1};
  ClientConnection client{token, network.open(), {}};
  Sink sink;
  for (const Instant now : {Instant{}, Instant{11s}, Instant{1h}}) {
    client.receive(now, sink);
    client.write(now);
  }
}

std::vector<Bytes> token_seeds() {
  return {mint_token({.server = server_address}, server_key, today),
          mint_token({.server = Address::parse("[::1]:1")}, server_key, today)};
}

/// The first byte picks the decoder.
void run_text(ByteView bytes) {
  ByteReader in{bytes};
  const auto kind = in.number<std::uint8_t>();
  const std::string text{reinterpret_cast<const char*>(bytes.data()) + 1, in.remaining()};
  HttpRequest request{.headers = {{"host", text}, {"origin", "http://" + text}}, .peer = {.host = {127}}};
  if (kind == 'a') {
    const Address address = Address::parse(text);
    require(Address::parse(address.text()) == address, "an address reads back from its text");
  } else if (kind == 'k') {
    require(parse_key(key_text(parse_key(text))) == parse_key(text), "a key reads back from its text");
  } else if (kind == 'u') {
    require(Url::parse(text).target.starts_with('/'), "a URL's target starts with a slash");
  } else if (kind == 'h') {
    require(!is_local_request(request) || text.find("localhost") == 0 || text.starts_with("127.") ||
                text.starts_with('['),
            "only this machine's names are local");
  } else {
    request.set_target(text);
    require(!request.path.ends_with("/..") && request.path.find('\0') == std::string::npos,
            "a path stays in its folder");
  }
}

std::vector<Bytes> text_seeds() {
  return {
      bytes_of("a127.0.0.1:80"),        bytes_of("a[2001:db8::1]:80"), bytes_of('k' + key_text(server_key)),
      bytes_of("uwss://[::1]:8/a?b#c"), bytes_of("hlocalhost:80"),     bytes_of("t/a/%2e/b?c=d+e&f")};
}

}  // namespace
}  // namespace shardless::transport

namespace shardless::fuzz {

Target link_target() { return {"link", transport::link_seeds, transport::run_link}; }
Target netcode_target() { return {"netcode", transport::netcode_seeds, transport::run_netcode}; }
Target token_target() { return {"token", transport::token_seeds, transport::run_token}; }
Target text_target() { return {"text", transport::text_seeds, transport::run_text}; }

}  // namespace shardless::fuzz
