#pragma once

#include <shardless/storage/record_options.hpp>
#include <shardless/storage/save.hpp>

namespace shardless {

/// How a world is persisted in a file.
struct KeepOptions {
  /// Made if it does not exist, and resumed from if it does. Empty: the world is not persistent.
  std::string file{};
  /// Snapshots are spaced so that a recovery has at most this much to compute again.
  double recovery_seconds = 10;
  /// The newest of them stay, and the first of each of the last hours.
  std::size_t snapshots = 10;
  int hours = 24;
  /// Not 0: the journal records the state hash every so many ticks, at about the cost of a tick each time.
  std::uint64_t hash_every = 0;

  /// Whether to drop the ticks after the last snapshot, if another build ran them.
  bool discard_journal = false;
  bool allow_changed_assets = false;
  /// Drops this tick and all later ones, after copying the file. It acts once for each tick that it names.
  std::optional<std::uint64_t> resume_before{};
  /// Names the game's code. Empty: a hash of the running program.
  std::string build{};
  /// Whatever else the game's systems depend on, as texts by name. `Program` puts the game's flags here. They
  /// are stored, and a journal is replayed only with the same ones.
  std::map<std::string, std::string> flags{};
  /// As in `RestoreOptions`.
  bool allow_changed_options = false;
};

struct LiveOptions {
  RunOptions run{};
  KeepOptions keep{};
  RecordOptions record{};
  /// Is told what was recovered. It is called on the thread that steps.
  std::function<void(std::string_view text)> log{};
  /// Is told what an operator should look into, such as a failing service. Empty: `log` is.
  std::function<void(std::string_view text)> warn{};
  /// A stop waits for a service's call until that has taken so long, and then leaves it running on its
  /// thread.
  double service_wait_seconds = std::numeric_limits<double>::infinity();
};

/// A world with all that connects it to the outside: its file, its services and its recording.
class LiveWorld {
 public:
  /// Throws `InputError` for a file that cannot be resumed, and leaves it as it was.
  LiveWorld(const Game& game, const LiveOptions& options);
  LiveWorld(LiveWorld&& other) noexcept;
  LiveWorld& operator=(LiveWorld&& other) noexcept;
  /// Without `close`, the file ends on the journal, as after a crash that lost nothing.
  ~LiveWorld();

  const World& world() const;
  /// Whether the world came from the file.
  bool resumed() const;

  /// Like those of `World`. A failure to write throws from the next `step`, `flush` or `close`.
  void step(std::uint64_t ticks = 1);
  EntityId submit(const WorldInput& input);
  World::Subscription subscribe(const FrameOptions& options, World::Subscriber subscriber);
  void unsubscribe(World::Subscription subscription);

  /// The last tick that a crash cannot take back.
  std::uint64_t durable_tick() const;
  /// Starts a snapshot now. It is written while the world goes on.
  void snapshot();
  /// Waits until every tick so far, and any snapshot under way, is in the file.
  void flush();
  /// Waits until the services have tried each call so far once. What they sent arrives in the next tick.
  void wait_for_services();
  /// Ends on a snapshot, and then waits for the services' calls that are under way. The world can still be
  /// read, but not stepped.
  void close();

 private:
  class Parts;
  friend struct LiveWorldAccess;

  explicit LiveWorld(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace shardless
