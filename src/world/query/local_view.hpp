#pragma once

#include "cell/messages/message_buffer.hpp"
#include "ecs/store.hpp"
#include "space/partition.hpp"
#include "world/exchange/interconnect.hpp"

#include <shardless/world/world.hpp>

namespace shardless {

class Worker;

/// What the last tick has left in the workers of this process, read in place. It is valid as long as the
/// world, or what that is moved into.
class LocalView {
 public:
  /// The worker, and the cell's serial. A cell that is made again, or changes worker, has another.
  using CellId = std::pair<WorkerIndex, std::uint64_t>;

  struct CellView {
    CellId id;
    /// Not const, since a reader of changes takes a `Store::checkpoint`.
    Store* store;
    /// None for the entities without a position.
    std::optional<Box> territory;
    /// Only with a territory.
    CellKey key{};
  };

  explicit LocalView(const World& world);

  std::vector<CellView> cells() const;
  /// Of the cells that have a territory.
  std::vector<std::pair<CellKey, CellInfo>> cell_infos() const;
  /// Calls `body` for each index below `count`, on the world's threads.
  void run_in_parallel(std::size_t count, FunctionRef<void(std::size_t index)> body) const;

  /// The messages that arrive in the next tick.
  void each_buffer_in_flight(FunctionRef<void(const MessageBuffer&)> visit) const;
  std::vector<EntityId> despawned() const;
  /// See `Cell::tell_gateways`.
  std::vector<std::pair<CellInfo, Bytes>> bytes_for_gateways() const;

 private:
  std::span<const std::unique_ptr<Worker>> workers_;
};

}  // namespace shardless
