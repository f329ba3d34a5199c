#pragma once

#include "cell/phases/edits.hpp"
#include "persistence/recording/csv_file.hpp"

#include <shardless/storage/record_options.hpp>
#include <shardless/world/world.hpp>

namespace shardless::persistence {

/// Writes chosen parts of a world as CSV, with one row for each number or text.
class Recorder {
 public:
  /// Throws `InputError` for a field that the game lacks, or a file's name that promises another format. It
  /// does not touch the file yet.
  Recorder(const Game& game, RecordOptions options);

  /// Starts the file anew, with the world's present tick.
  void start(World& world);
  /// Goes on from what the file has up to the world's present tick.
  void resume(World& world);
  /// Call it after each tick.
  void record(const World& world);
  void sync() { file_->sync(); }
  /// A sentence about the fields that have had no row since `start` or `resume`, if there are any.
  std::optional<std::string> warning() const;

 private:
  struct Selection {
    enum class Kind : std::uint8_t { component, global, tally, message };

    Kind kind;
    std::size_t index;
    std::string name;
    Shape shape;
    /// The names of the fields to go down by. Below them, all is recorded.
    std::vector<std::string> fields{};
    /// As it was given.
    std::string path{};
    /// Whether it is to be recorded as soon as it can be. A tally has a value only in ticks that fill it.
    bool is_due = false;
    bool has_rows = false;
  };
  struct Item {
    EntityId entity;
    const Selection* selection;
    std::string label;
    const ValueType* type;
    const void* value;
    /// Of a message that a user sent.
    std::optional<UserId> user{};
  };

  static std::optional<Selection> find(const Plan& plan, std::string_view kind, const std::string& name);
  static Selection select(const Plan& plan, const std::string& path);
  static void add_state(const World& world, const Selection& selection, std::vector<Item>& items);
  static void add_messages(const World& world, const MessageBuffers& from_inputs, const Selection& selection,
                           std::vector<Item>& items);
  void watch_inputs(World& world);
  TickInputs take_inputs(const World& world);

  RecordOptions options_;
  std::vector<Selection> selections_;
  std::optional<CsvFile> file_;
  /// The last tick's, if messages are recorded.
  std::shared_ptr<const Frame> frame_;
};

}  // namespace shardless::persistence
