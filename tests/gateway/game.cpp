#include "gateway/game.hpp"

#include <shardless/shardless.hpp>

namespace shardless::echo_game {
namespace {

const Topic guild{"guild"};

void record(const auto& message, EntityId taken_by, std::string event) {
  message.send(background_worker,
               Entry{message.sender().user, std::move(event), taken_by, message.sent_tick()});
}

void answer(const auto& question) {
  if (question->number != 0) question.reply(Note{2 * question->number});
}

void greet(Mail<Unclaimed<Connected>> newcomers) {
  for (const auto newcomer : newcomers) {
    const UserId user = newcomer.sender().user;
    std::string event = "connected";
    for (const std::byte letter : newcomer->data) event += static_cast<char>(letter);
    record(newcomer, {}, event);
    if (user.value < first_spectator)
      newcomer.spawn(Position{10 * static_cast<double>(user.value), 0}, Avatar{user}, Score{});
  }
}

void serve_spectators(Mail<Unclaimed<Reconnected>> returns, Mail<Unclaimed<Disconnected>> departures,
                      Mail<Unclaimed<Note>> notes, Mail<Unclaimed<Question>> questions) {
  for (const auto event : returns) record(event, {}, "reconnected");
  for (const auto note : notes) record(note, {}, std::to_string(note->number));
  for (const auto question : questions) answer(question);
  for (const auto event : departures) record(event, {}, "disconnected");
}

void keep_diary(Mail<Entry> entries, EventLog& events_of) {
  for (const auto entry : entries) events_of.entries.push_back(*entry);
}

void listen(Inbox<Note, Score> notes, Inbox<Question> questions, Inbox<Blip> blips) {
  for (auto [note, player, score] : notes) {
    ++score.notes;
    record(note, player.id(), std::to_string(note->number));
    player.send(client_of(note.sender().user), *note);
  }
  for (auto [question, player] : questions) answer(question);
  for (auto [blip, player] : blips) record(blip, player.id(), "blip");
}

struct CommandHooks : CellHooks {
  static void tick(Cell& cell, Inbox<Command, const Avatar> commands) {
    for (auto [command, player, avatar] : commands) {
      const std::array audiences{client_of({command->number}), viewers_of(player.id()), clients_on(guild),
                                 all_clients};
      if (command->kind < audiences.size())
        player.send(audiences.at(command->kind), News{avatar.user, command->number});
      if (command->kind == Command::kick) player.send(client_of({command->number}), Kick{"for rudeness"});
      if (command->kind == Command::join_guild) player.add(Subscriptions{{guild}});
      if (command->kind == Command::tell_gateways) cell.tell_gateways(encode(command->number));
      if (command->kind != Command::be_reborn) continue;
      player.spawn(Position{300, 300}, avatar, Score{});
      player.remove<Avatar>();
    }
  }
};

void see_off(Inbox<Reconnected> returns, Inbox<Disconnected> departures) {
  for (auto [event, player] : returns) record(event, player.id(), "reconnected");
  for (auto [event, player] : departures) {
    record(event, player.id(), "disconnected");
    player.despawn();
  }
}

/// It gives the world ghosts.
void look_about(Query<const Position, const Score> /*players*/, Near<With<Score>> /*near*/) {}

Protocol shown(const ProtocolOptions& options) {
  return Protocol{options}.replicate<Score>().to_clients<Note>().to_clients<News>().from_clients<Command>();
}

}  // namespace

Protocol lax_protocol(const ProtocolOptions& options) {
  return shown(options).from_clients<Note>().from_clients<Blip>().from_clients<Question>();
}

Protocol protocol() {
  return shown({})
      .from_clients<Note>({.per_second = 200})
      .from_clients<Blip>({.reliability = Reliability::unreliable, .per_second = 5})
      .from_clients<Question>({.per_second = 2});
}

Game game(GatewayOptions options) {
  Game game{{.edges = Edges::clamp, .bounds = {.max = {400, 400}}}};
  game.system<listen>().hooks<CommandHooks>().system<see_off>().system<look_about>();
  game.global<EventLog>().background<greet>().background<serve_spectators>().background<keep_diary>();
  options.interest = Interest{}.watch(where::sphere(25));
  serve(game, protocol(), options);
  return game;
}

}  // namespace shardless::echo_game
