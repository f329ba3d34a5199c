#pragma once

#include <shardless/net/nats_options.hpp>
#include <shardless/storage/record_options.hpp>
#include <shardless/storage/save.hpp>

namespace shardless {

struct ReplayOptions {
  /// The seed comes from the file, and faults are always contained.
  RunOptions run{};
  /// None: the earliest tick from which this build can replay to the end.
  std::optional<std::uint64_t> from{};
  RecordOptions record{};
  bool allow_changed_assets = false;
  /// As in `KeepOptions`.
  std::string build{};
  /// For a world in JetStream.
  NatsOptions nats{};
  /// As in `KeepOptions`.
  std::map<std::string, std::string> flags{};
  /// Is told, by `close`, of recorded fields that gave no row.
  std::function<void(std::string_view text)> warn{};
};

/// Plays a persistent world again. It never writes the file and calls no service, so it can run beside the
/// live world.
class Replay {
 public:
  /// `location` is a file or a NATS address. Reads all that it needs at once. Throws `InputError` if the
  /// world is damaged, no longer has the tick, or needs another build to reach it.
  Replay(const Game& game, const std::string& location, const ReplayOptions& options = {});
  Replay(Replay&& other) noexcept;
  Replay& operator=(Replay&& other) noexcept;
  ~Replay();

  const World& world() const;
  World::Subscription subscribe(const FrameOptions& options, World::Subscriber subscriber);

  /// The last tick that this build can reach.
  std::uint64_t last_tick() const;
  /// Stops at `last_tick`. Throws `Error` at a tick whose recorded hash the world does not have.
  void step(std::uint64_t ticks = 1);
  /// How many recorded hashes the world has had so far.
  std::size_t hashes_verified() const;
  /// Writes out the rest of the recording.
  void close();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace shardless
