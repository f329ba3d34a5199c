#pragma once

#include "world/support.hpp"

namespace shardless::test {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

struct Note {
  int value = 0;
  static void describe(auto& field) { field("value", &Note::value); }
};

/// What the background worker has seen.
struct Record {
  std::vector<int> values;
  static void describe(auto& field) { field("values", &Record::values); }
};

inline int tick_of(const Time& time) { return static_cast<int>(time.tick); }

/// Entities with a `Log` write down each note's value, plus 1000 times the tick.
inline void listen(Inbox<Note, Log> notes, const Time& time) {
  for (auto [note, entity, log] : notes) log.values.push_back((1000 * tick_of(time)) + note->value);
}

/// The same for the background worker.
template <class Content>
void record(Mail<Content> notes, Record& seen, const Time& time) {
  for (const auto note : notes) seen.values.push_back((1000 * tick_of(time)) + note->value);
}

/// Entities with a `Log` listen, and unclaimed notes go to the `Record`.
inline Game listening(const WorldOptions& options = square) {
  Game game{options};
  game.component<Red>().component<Blue>().component<Count>().component<Link>().global<Record>();
  game.system<listen>().background("unclaimed", record<Unclaimed<Note>>);
  return game;
}

/// Calls `action` for each entity with the tag, in one tick.
template <class Tag>
void in_tick(Game& game, int tick, const std::function<void(Entity)>& action) {
  game.system("step " + std::to_string(game.definition().systems.size()),
              [=](Query<With<Tag>> tagged, const Time& time) {
                if (tick_of(time) == tick) tagged.each(action);
              });
}

/// Entities with the tag go round the four cells of `square`, one in each tick.
template <class Tag>
void circle(Query<Position, With<Tag>> movers) {
  for (auto [mover, position] : movers) position = {1024 - position.y, position.x};
}

inline std::vector<int> log_of(const World& world, EntityId id) { return world.get<Log>(id).value().values; }

inline std::vector<int> recorded(const World& world) { return world.global<Record>().values; }

inline World after(std::uint64_t ticks, const Game& game, const RunOptions& options = one_cell) {
  World world{game, options};
  world.step(ticks);
  return world;
}

/// The message of the error that ends the game within two ticks.
inline std::string failure_of(const Game& game) {
  return error_from<Error>([&] { after(2, game); });
}

}  // namespace shardless::test
