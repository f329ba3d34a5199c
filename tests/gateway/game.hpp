#pragma once

#include <shardless/gateway/serve.hpp>

/// A game that writes down all that its users do, and echoes or passes on what they say.
namespace shardless::echo_game {

/// Users from this one up get no avatar. The others' stand at x = 10 * user, and see 25 far.
inline constexpr std::uint64_t first_spectator = 100;

struct Score {
  std::uint32_t notes = 0;
  static void describe(auto& field) { field("notes", &Score::notes); }
};

/// It comes back to its sender.
struct Note {
  std::uint32_t number = 0;
  std::string text{};
  static void describe(auto& field) {
    field("number", &Note::number);
    field("text", &Note::text);
  }
};

struct Blip {
  float value = 0;
  bool flag = false;
  static void describe(auto& field) {
    field("value", &Blip::value);
    field("flag", &Blip::flag);
  }
};

/// As a call, it is answered by a `Note` with twice the number, unless that is 0.
struct Question {
  std::uint32_t number = 0;
  static void describe(auto& field) { field("number", &Question::number); }
};

/// The first four have an avatar send `News`.
struct Command {
  enum Kind : std::uint8_t {
    tell_user,
    tell_viewers,
    tell_guild,
    tell_all,
    kick,
    join_guild,
    be_reborn,
    tell_gateways
  };
  Kind kind = tell_all;
  std::uint32_t number = 0;
  static void describe(auto& field) {
    field("kind", &Command::kind);
    field("number", &Command::number);
  }
};

struct News {
  UserId from{};
  std::uint32_t number = 0;
  static void describe(auto& field) {
    field("from", &News::from);
    field("number", &News::number);
  }
};

struct Entry {
  UserId user{};
  std::string event{};
  /// None: the background worker.
  EntityId taken_by{};
  std::uint64_t tick = 0;
  static void describe(auto& field) {
    field("user", &Entry::user);
    field("event", &Entry::event);
    field("taken_by", &Entry::taken_by);
    field("tick", &Entry::tick);
  }
};

struct EventLog {
  std::vector<Entry> entries{};
  static void describe(auto& field) { field("entries", &EventLog::entries); }
};

/// With no limits of its own, as a careless client might have it.
Protocol lax_protocol(const ProtocolOptions& options = {});
/// A `Note` may come 200 times a second, a `Blip` 5 times, and a `Question` twice.
Protocol protocol();
/// Its world is 400 by 400.
Game game(GatewayOptions options = {});

}  // namespace shardless::echo_game
