#pragma once

#include <shardless/core/bytes.hpp>

#include <optional>

namespace shardless {

using WorkerIndex = std::uint32_t;

/// The background worker runs on this one, in its cell without space.
inline constexpr WorkerIndex background_host = 0;

/// One worker's end of the network. Workers go through the same numbered rounds. In each, a worker sends
/// at most one batch to each other worker, and then joins a reduction, which tells it how many batches to
/// wait for. Only `wait` blocks, so one thread can step many workers.
class Interconnect {
 public:
  struct Batch {
    WorkerIndex from;
    Bytes bytes;
  };

  struct Reduction {
    /// How many batches were sent to this worker in the round.
    std::size_t batches = 0;
    /// What each worker had to say to all, by worker.
    std::vector<Bytes> notes{};
  };

  Interconnect() = default;
  Interconnect(const Interconnect&) = delete;
  Interconnect& operator=(const Interconnect&) = delete;
  virtual ~Interconnect() = default;

  virtual WorkerIndex self() const = 0;
  virtual WorkerIndex workers() const = 0;

  virtual void send(std::uint64_t round, WorkerIndex to, Bytes batch) = 0;
  /// Ends this worker's sending for the round.
  virtual void reduce(std::uint64_t round, Bytes note) = 0;

  /// Gives the result once, after every worker has called `reduce`.
  virtual std::optional<Reduction> poll_reduction(std::uint64_t round) = 0;
  /// Batches come in any order, and may come after the reduction.
  virtual std::optional<Batch> poll_batch(std::uint64_t round) = 0;
  /// Returns once polling again may bring something.
  virtual void wait() = 0;
};

}  // namespace shardless
