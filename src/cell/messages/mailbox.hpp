#pragma once

#include "cell/messages/message_buffer.hpp"
#include "ecs/store.hpp"

namespace shardless {

using detail::Delivery;

/// What one channel brings to one cell in one tick.
struct Mailbox {
  /// All that reached the cell.
  std::vector<MessageRef> messages;
  /// Those that are for the cell itself, in canonical order once the systems run.
  std::vector<MessageRef> own;
  /// Which rows of each table get which of `messages`.
  std::vector<std::vector<Delivery>> by_table;

  /// One of `by_table`, to add to.
  std::vector<Delivery>& deliveries_to(std::uint32_t table) {
    if (by_table.size() <= table) by_table.resize(table + 1);
    if (by_table[table].capacity() == 0) by_table[table] = spare_list();
    return by_table[table];
  }
  void deliver(Location entity, std::uint32_t message) {
    deliveries_to(entity.table).push_back({entity.row, message});
  }

  /// Orders each table's deliveries by row, and then canonically. That second step is skipped if they were
  /// made in canonical order.
  void sort(const Store& store, bool made_in_order);

  void clear();

 private:
  static std::vector<Delivery> spare_list();
};

}  // namespace shardless
