#include "cell/messages/mailbox.hpp"

#include "base/scratch.hpp"

#include <numeric>
#include <utility>

namespace shardless {
namespace {

/// Keeps the order within a row.
void sort_by_row(std::vector<Delivery>& deliveries, std::uint32_t rows) {
  if (std::ranges::is_sorted(deliveries, {}, &Delivery::row)) return;
  // Counting costs something for every row, whether or not it got anything.
  if (deliveries.size() < rows / 32) {
    std::ranges::stable_sort(deliveries, {}, &Delivery::row);
    return;
  }
  thread_local Scratch<std::uint32_t> start_memory;
  thread_local Scratch<Delivery> unsorted_memory;
  const auto starts = start_memory.take(rows + 1);
  const auto unsorted = unsorted_memory.take(deliveries.size());
  std::ranges::fill(starts, 0);
  std::ranges::copy(deliveries, unsorted.begin());
  for (const Delivery& delivery : unsorted) ++starts[delivery.row + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (const Delivery& delivery : unsorted) deliveries[starts[delivery.row]++] = delivery;
}

template <class Item>
void empty_and_trim(std::vector<Item>& items) {
  if (items.capacity() > 1024 && items.size() < items.capacity() / 8) items = std::vector<Item>{};
  items.clear();
}

/// The cells that one thread runs pass their lists on, so that this memory stays in the cache.
std::vector<std::vector<Delivery>>& spare_lists() {
  thread_local std::vector<std::vector<Delivery>> lists;
  return lists;
}

}  // namespace

std::vector<Delivery> Mailbox::spare_list() {
  if (spare_lists().empty()) return {};
  std::vector<Delivery> list = std::move(spare_lists().back());
  spare_lists().pop_back();
  return list;
}

void Mailbox::sort(const Store& store, bool made_in_order) {
  const auto message_of = [&](const Delivery& delivery) -> const MessageRef& {
    return messages[delivery.message];
  };
  for (std::uint32_t table = 0; table < by_table.size(); ++table) {
    std::vector<Delivery>& deliveries = by_table[table];
    if (deliveries.empty()) continue;
    sort_by_row(deliveries, store.table(table).size());
    for (auto first = deliveries.begin(); first != deliveries.end() && !made_in_order;) {
      const auto last = std::find_if(first + 1, deliveries.end(),
                                     [&](const Delivery& next) { return next.row != first->row; });
      if (last - first > 1) std::ranges::sort(first, last, in_canonical_order, message_of);
      first = last;
    }
  }
}

void Mailbox::clear() {
  empty_and_trim(messages);
  empty_and_trim(own);
  constexpr std::size_t most_spares = 8;
  constexpr std::size_t longest_spare = std::size_t{1} << 20U;
  for (std::vector<Delivery>& list : by_table) {
    list.clear();
    if (list.capacity() != 0 && list.capacity() <= longest_spare && spare_lists().size() < most_spares)
      spare_lists().push_back(std::move(list));
  }
  by_table.clear();
}

}  // namespace shardless
