#pragma once

#include "base/system/clock.hpp"
#include "world/exchange/interconnect.hpp"

#include <shardless/core/error.hpp>

namespace shardless {

/// The processes of a world no longer work together, so this one's share of it is of no more use.
class Interrupted : public Error {
 public:
  Interrupted() : Error("the cluster has changed") {}
};

/// What the first worker of a cluster has all others do.
enum class Order : std::uint8_t {
  start,
  restore,
  save,
  step,
  stop_on_faults,
  hash,
  cells,
  entities,
  messages,
  gateways,
  gauges,
  scan,
  extent,
  search,
  look_up,
};

/// Connects one process's worker to those of the others. Whatever waits may throw `Interrupted`.
class ClusterLink {
 public:
  ClusterLink() = default;
  ClusterLink(const ClusterLink&) = delete;
  ClusterLink& operator=(const ClusterLink&) = delete;
  virtual ~ClusterLink() = default;

  virtual WorkerIndex self() const = 0;
  virtual WorkerIndex workers() const = 0;
  /// By the number of the layer.
  virtual Interconnect& interconnect(std::size_t layer) = 0;

  /// Only on the first worker.
  virtual void order(Order order, const Bytes& details) = 0;
  /// Every worker calls it. The first is given the responses of all the others, by worker, and they get none.
  virtual std::vector<Bytes> collect(Bytes response) = 0;
};

/// Where a world runs.
struct Placement {
  Clock* clock = &system_clock();
  /// Null: all workers are in this process.
  ClusterLink* link = nullptr;
  /// By layer, how many of the last workers run nothing else. Empty: as the game asks.
  std::vector<int> pinned{};
};

}  // namespace shardless
