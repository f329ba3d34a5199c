#pragma once

#include <shardless/sim/envelope.hpp>

#include <optional>

namespace shardless::persistence {

/// What a recording takes of one tick, encoded and in the order in which the world had it. It shares nothing
/// with the world, so another thread can sort and print it.
struct TickSample {
  struct Table {
    std::vector<EntityId> ids;
    /// By `Selection::slot`. None if these entities lack the component.
    std::vector<std::optional<Bytes>> columns;
  };

  /// What one selection has found, unless it is a component.
  struct Values {
    std::size_t selection;
    /// One value of a global, or one for each key or envelope.
    Bytes bytes{};
    std::vector<std::int64_t> keys{};
    std::vector<Envelope> envelopes{};
  };

  std::size_t size_in_bytes() const {
    std::size_t size = sizeof(TickSample);
    for (const Table& table : tables) {
      size += sizeof table + std::span{table.ids}.size_bytes() + std::span{table.columns}.size_bytes();
      for (const auto& column : table.columns) size += column ? column->size() : 0;
    }
    for (const Values& other : others) {
      size += sizeof other + other.bytes.size() + std::span{other.keys}.size_bytes() +
              std::span{other.envelopes}.size_bytes();
    }
    return size;
  }

  std::uint64_t tick = 0;
  std::vector<Table> tables{};
  /// In the order of the selections.
  std::vector<Values> others{};
};

}  // namespace shardless::persistence
