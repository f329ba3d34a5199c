#include "client/parts.hpp"
#include "connection/server.hpp"
#include "fuzz/target.hpp"
#include "gateway/raw_session.hpp"

namespace shardless::fuzz {
namespace {

/// What one side sends. The flag makes a client's message unreliable, and a gateway's a state section.
using Script = std::vector<std::pair<bool, Bytes>>;

/// With a bound, since each line takes a tick.
Script script_of(std::span<const std::byte> bytes) {
  constexpr std::size_t max_lines = 64;
  auto script = decode<Script>(bytes);
  script.resize(std::min(script.size(), max_lines));
  return script;
}

Script sound_client(const parlour::RawSession& session) {
  using namespace parlour;
  using replicate::FromClient;
  return {
      {false, encode(FromClient::ready)},        {false, encode(std::pair{FromClient::watch_cells, true})},
      {true, session.message(Blip{0.5F, true})}, {false, session.message(Question{21}, 1)},
      {false, session.message(Note{1, "text"})}, {false, session.message(Wish{Wish::tell_all, 3})},
      {false, session.message(Note{2})},         {false, session.message(Wish{Wish::be_reborn})}};
}

void play(parlour::RawSession& session, const Script& script) noexcept {
  for (const auto& [is_unreliable, message] : script) {
    session.send(message, is_unreliable ? connection::Channel::unreliable : connection::Channel::reliable);
    session.step();
  }
  session.step(4);
}

/// Nothing that a client sends may throw out of the gateway or the world.
void run_gateway(std::span<const std::byte> bytes) {
  const Script script = script_of(bytes);
  parlour::RawSession session;
  play(session, script);
  if (!session.ending().empty()) throw InputError(session.ending());
}

std::vector<Bytes> client_seeds() {
  parlour::RawSession session;
  play(session, sound_client(session));
  session.step(10);
  return {encode(session.heard)};
}

/// A gateway that says only what it is told to.
struct Prompter final : connection::Server::Handler {
  void on_connect(connection::ClientIndex index, const connection::Identity& /*identity*/) override {
    client = index;
  }
  void on_message(connection::ClientIndex /*client*/, connection::Channel /*channel*/,
                  connection::ByteView /*message*/) override {}
  bool on_state(connection::ClientIndex /*client*/, std::uint64_t /*packet*/,
                connection::ByteView /*section*/) override {
    return false;
  }
  void on_disconnect(connection::ClientIndex /*client*/, const connection::Ending& /*ending*/) override {
    client.reset();
  }
  void on_refusal(std::uint64_t /*user*/, const connection::Ending& /*ending*/) override {}

  void say(connection::Server& server, Instant now, bool is_section, connection::ByteView bytes) const {
    if (!client) return;
    server.link(*client).update(now, connection::ignore_outcome);
    if (!is_section) server.link(*client).send(connection::Channel::reliable, bytes);
    connection::Outbox outbox;
    server.write(*client, now, outbox, [&](std::uint64_t /*packet*/, std::span<std::byte> room) {
      if (!is_section || bytes.size() > room.size()) return std::size_t{0};
      std::ranges::copy(bytes, room.begin());
      return std::exchange(bytes, {}).size();
    });
    server.flush(outbox, now);
  }

  std::optional<connection::ClientIndex> client;
};

void run_client(std::span<const std::byte> bytes) {
  const Script script = script_of(bytes);
  const connection::UnixTime date = parlour::RawSession::date + std::chrono::seconds{1};
  const connection::Key key{std::byte{1}};
  connection::MemoryNetwork network{1};
  const auto socket = network.open();
  connection::Server server{
      {{replicate::protocol_id, key, {socket->address()}, 1}, replicate::link_options({})},
      {socket.get()},
      parlour::RawSession::date};
  Instant now{std::chrono::seconds{1}};
  const Bytes token = replicate::mint_token({{1}, socket->address().text()}, key, date);
  Client client = ClientAccess::make(parlour::protocol(), {.tickets = [&] { return Ticket{token}; }},
                                     {[&] { return now; }, [&] { return network.open(); }});
  const auto read = [](const RemoteEntity& entity) {
    entity.smooth<Position>();
    entity.get<parlour::Score>();
  };
  client.on_enter(read);
  client.on_change(read);
  client.on_leave([&](const RemoteEntity& entity, Departure /*why*/) { read(entity); });
  client.on<parlour::Note>([](const parlour::Note& /*note*/) {});
  client.on<parlour::News>([](const parlour::News& /*news*/) {});
  client.watch_cells([](const CellsReport& /*report*/) {});
  client.call<parlour::Note>(parlour::Question{}, [](const std::optional<parlour::Note>& /*answer*/) {});

  Prompter prompter;
  const auto step = [&]() noexcept {
    now += std::chrono::milliseconds{33};
    client.update();
    server.receive(now, date, prompter);
  };
  while (!prompter.client) step();
  for (const auto& [is_section, line] : script) {
    prompter.say(server, now, is_section, line);
    step();
    std::ranges::for_each(client.entities(), read);
  }
  if (client.state() != Client::State::connected || !prompter.client) throw InputError(client.problem());
}

}  // namespace

Target gateway_target() {
  return {"gateway", [] { return std::vector<Bytes>{encode(sound_client(parlour::RawSession{}))}; },
          run_gateway};
}

Target client_target() { return {"client", client_seeds, run_client}; }

}  // namespace shardless::fuzz
