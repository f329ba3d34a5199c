#pragma once

#include "ecs/store.hpp"
#include "sim/letters.hpp"

namespace shardless {

using detail::Delivery;

/// What one channel brings to one cell in one tick.
struct Mailbox {
  /// All that reached the cell.
  std::vector<Letter> letters;
  /// Those that are for the cell itself, in canonical order once the systems run.
  std::vector<Letter> own;
  /// Which rows of each table get which of `letters`.
  std::vector<std::vector<Delivery>> by_table;

  void deliver(Location entity, std::uint32_t letter) {
    if (by_table.size() <= entity.table) by_table.resize(entity.table + 1);
    by_table[entity.table].push_back({entity.row, letter});
  }

  /// Orders each table's deliveries by row, and then canonically. That second step is skipped if they were
  /// made in canonical order.
  void sort(const Store& store, bool made_in_order);

  void clear();
};

}  // namespace shardless
