#pragma once

#include "sim/plan.hpp"
#include "storage/csv_file.hpp"

#include <shardless/storage/record_options.hpp>
#include <shardless/world/world.hpp>

namespace shardless::storage {

/// Writes chosen parts of a world as CSV, with one row for each number or text.
class Recorder {
 public:
  /// Throws `InputError` for a field that the game lacks. It does not touch the file yet.
  Recorder(const Game& game, RecordOptions options);

  /// Starts the file anew, with the world's present tick.
  void start(const World& world);
  /// Goes on from what the file has up to the world's present tick.
  void resume(const World& world);
  /// Call it after each tick.
  void record(const World& world);
  void sync() { file_->sync(); }

 private:
  struct Choice {
    enum class Kind : std::uint8_t { component, global, tally, message };

    Kind kind;
    std::size_t index;
    std::string name;
    Shape shape;
    /// The names of the fields to go down by. Below them, all is recorded.
    std::vector<std::string> fields{};
  };
  struct Item {
    EntityId entity;
    const Choice* choice;
    std::string label;
    const ValueType* type;
    const void* value;
  };

  static Choice choose(const Plan& plan, const std::string& path);
  static void add_state(const World& world, const Choice& choice, std::vector<Item>& items);
  static void add_messages(const World& world, const Choice& choice, std::vector<Item>& items);

  RecordOptions options_;
  std::vector<Choice> choices_;
  std::optional<CsvFile> file_;
};

}  // namespace shardless::storage
