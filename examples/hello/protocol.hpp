// What the server and its clients share.
#pragma once

#include <shardless/replicate/protocol.hpp>

namespace hello {

using namespace shardless;

struct Rotation {
  float radians = 0;
  static void describe(auto& field) { field("radians", &Rotation::radians, angle(8)); }
};

struct Model {
  std::string name;
  static void describe(auto& field) { field("name", &Model::name); }
};

struct Animation {
  enum Clip : std::uint8_t { idle, walk } clip = idle;
  static void describe(auto& field) { field("clip", &Animation::clip, flags(1)); }
};

/// Where the player wants to go. At a length of one, that is at full speed.
struct Walk {
  Vec2 direction{};
  static void describe(auto& field) { field("direction", &Walk::direction); }
};

/// A line of chat. The server fills in the speaker, and passes it on to all who see them.
struct Say {
  std::string text;
  EntityId speaker{};
  static void describe(auto& field) {
    field("text", &Say::text);
    field("speaker", &Say::speaker);
  }
};

inline Protocol protocol() {
  return Protocol{}
      .replicate<Rotation, Model, Animation>()
      .from_clients<Walk>({.reliability = Reliability::unreliable})
      .from_clients<Say>({.max_bytes = 512})
      .to_clients<Say>();
}

}  // namespace hello
