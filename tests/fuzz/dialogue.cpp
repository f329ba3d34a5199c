#include "client/client_impl.hpp"
#include "fuzz/target.hpp"
#include "gateway/raw_session.hpp"
#include "transport/connection_server.hpp"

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

Script valid_client(const echo_game::RawSession& session) {
  using namespace echo_game;
  using protocol::FromClient;
  return {
      {false, encode(FromClient::ready)},        {false, encode(std::pair{FromClient::watch_cells, true})},
      {true, session.message(Blip{0.5F, true})}, {false, session.message(Question{21}, 1)},
      {false, session.message(Note{1, "text"})}, {false, session.message(Command{Command::tell_all, 3})},
      {false, session.message(Note{2})},         {false, session.message(Command{Command::be_reborn})}};
}

void play(echo_game::RawSession& session, const Script& script) noexcept {
  for (const auto& [is_unreliable, message] : script) {
    session.send(message,
                 is_unreliable ? protocol::LinkChannel::unreliable : protocol::LinkChannel::reliable);
    session.step();
  }
  session.step(4);
}

/// Nothing that a client sends may throw out of the gateway or the world.
void run_gateway(std::span<const std::byte> bytes) {
  const Script script = script_of(bytes);
  echo_game::RawSession session;
  play(session, script);
  if (!session.close_reason().empty()) throw InputError(session.close_reason());
}

std::vector<Bytes> client_seeds() {
  echo_game::RawSession session;
  play(session, valid_client(session));
  session.step(10);
  return {encode(session.heard)};
}

/// A gateway that says only what it is told to.
struct ScriptedServer final : transport::ConnectionServer::Handler {
  void on_connect(transport::ClientIndex index, const protocol::TokenUserData& /*identity*/) override {
    client = index;
  }
  void on_message(transport::ClientIndex /*client*/, protocol::LinkChannel /*channel*/,
                  ByteView /*message*/) override {}
  bool on_state(transport::ClientIndex /*client*/, std::uint64_t /*packet*/, ByteView /*section*/) override {
    return false;
  }
  void on_disconnect(transport::ClientIndex /*client*/, const protocol::CloseStatus& /*ending*/) override {
    client.reset();
  }
  void on_refusal(std::uint64_t /*user*/, const protocol::CloseStatus& /*ending*/) override {}

  void say(transport::ConnectionServer& server, Instant now, bool is_section, ByteView bytes) const {
    if (!client) return;
    server.link(*client).update(now, protocol::ignore_outcome);
    if (!is_section) server.link(*client).send(protocol::LinkChannel::reliable, bytes);
    transport::SendBatch outbox;
    server.write(*client, now, outbox, [&](std::uint64_t /*packet*/, std::span<std::byte> room) {
      if (!is_section || bytes.size() > room.size()) return std::size_t{0};
      std::ranges::copy(bytes, room.begin());
      return std::exchange(bytes, {}).size();
    });
    server.flush(outbox, now);
  }

  std::optional<transport::ClientIndex> client;
};

void run_client(std::span<const std::byte> bytes) {
  const Script script = script_of(bytes);
  const protocol::UnixTime date = echo_game::RawSession::date + std::chrono::seconds{1};
  const protocol::Key key{std::byte{1}};
  transport::MemoryNetwork network{1};
  const auto socket = network.open();
  transport::ConnectionServer server{
      {{transport::protocol_id, key, {socket->address()}, 1}, transport::link_options({})},
      {socket.get()},
      echo_game::RawSession::date};
  Instant now{std::chrono::seconds{1}};
  const Bytes token = transport::mint_token({{1}, socket->address().text()}, key, date);
  Client client = ClientAccess::make(echo_game::protocol(), {.tickets = [&] { return Ticket{token}; }},
                                     {[&] { return now; }, [&] { return network.open(); }});
  const auto read = [](const RemoteEntity& entity) {
    entity.smooth<Position>();
    entity.get<echo_game::Score>();
  };
  client.on_enter(read);
  client.on_change(read);
  client.on_leave([&](const RemoteEntity& entity, Departure /*why*/) { read(entity); });
  client.on<echo_game::Note>([](const echo_game::Note& /*note*/) {});
  client.on<echo_game::News>([](const echo_game::News& /*news*/) {});
  client.watch_cells([](const CellsReport& /*report*/) {});
  client.call<echo_game::Note>(echo_game::Question{},
                               [](const std::optional<echo_game::Note>& /*answer*/) {});

  ScriptedServer scripted;
  const auto step = [&]() noexcept {
    now += std::chrono::milliseconds{33};
    client.update();
    server.receive(now, date, scripted);
  };
  while (!scripted.client) step();
  for (const auto& [is_section, line] : script) {
    scripted.say(server, now, is_section, line);
    step();
    std::ranges::for_each(client.entities(), read);
  }
  if (client.state() != Client::State::connected || !scripted.client) throw InputError(client.problem());
}

}  // namespace

Target gateway_target() {
  return {"gateway", [] { return std::vector<Bytes>{encode(valid_client(echo_game::RawSession{}))}; },
          run_gateway};
}

Target client_target() { return {"client", client_seeds, run_client}; }

}  // namespace shardless::fuzz
