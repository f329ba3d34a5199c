#pragma once

#include "cell/phases/edits.hpp"
#include "persistence/recording/selection.hpp"
#include "persistence/recording/tick_sample.hpp"

#include <shardless/world/world.hpp>

namespace shardless::persistence {

class CsvFile;
class RecordingWriter;
class RowPrinter;

/// Copies chosen parts of a world after each tick, and has another thread write them as CSV.
class Recorder {
 public:
  /// Throws `InputError` for a field that the game lacks or a table cannot hold, or a file's name that
  /// promises another format. It does not touch the file yet.
  Recorder(const Game& game, RecordOptions options);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  /// Writes what is left.
  ~Recorder();

  /// Starts the file anew, with the world's present tick.
  void start(World& world);
  /// Goes on from what the file has up to the world's present tick.
  void resume(World& world);
  /// Call it after each tick. Throws if an earlier tick could not be written.
  void record(const World& world);

  /// Has all that is recorded so far brought to the disk. Any thread may wait for that with the result, which
  /// throws if it fails.
  std::function<void()> request_sync();
  /// Does both, unless `record` has thrown a failure to write.
  void sync();
  /// A sentence about the fields that have had no row since `start` or `resume`, if there are any.
  std::optional<std::string> warning() const;

 private:
  struct FieldState {
    /// Whether it is to be recorded as soon as it can be. A tally has a value only in ticks that fill it.
    bool is_due = false;
    bool has_rows = false;
  };

  void begin_writing(World& world);
  TickInputs take_inputs(const World& world);
  void copy_tables(const World& world, TickSample& sample);
  /// None if there is nothing to record.
  std::optional<TickSample::Values> copy_values(const World& world, const MessageBuffers& from_inputs,
                                                std::size_t index);

  RecordOptions options_;
  std::vector<Selection> selections_;
  /// By selection.
  std::vector<FieldState> states_;
  /// By `Selection::slot`.
  std::vector<TypeIndex> components_;
  ByteWriter encoded_;
  /// The last tick's, if messages are recorded.
  std::shared_ptr<const Frame> frame_;
  bool has_thrown_ = false;
  std::unique_ptr<RowPrinter> printer_;
  std::unique_ptr<CsvFile> file_;
  /// Last, so that it ends before what it works on goes.
  std::unique_ptr<RecordingWriter> writer_;
};

}  // namespace shardless::persistence
