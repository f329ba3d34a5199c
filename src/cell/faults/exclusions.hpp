#pragma once

#include "cell/messages/mailbox.hpp"
#include "cell/plan/plan.hpp"
#include "ecs/store.hpp"

#include <absl/container/flat_hash_set.h>

#include <map>

namespace shardless {

/// Set in `Delivery::message` while the systems are not to see that delivery.
inline constexpr std::uint32_t withheld_bit = 1U << 31U;

/// Part of a cell: some rows of one table, or some of the cell's own messages on one channel.
struct SearchWindow {
  bool is_mail;
  /// The table or the channel.
  std::uint32_t index;
  std::uint32_t first = 0;
  std::uint32_t last = 0;
  /// If there are any, the window has one row, which gets only these deliveries of that channel.
  std::span<Delivery> deliveries{};
  ChannelIndex channel = 0;
};

/// Goes through the items up to `count` in windows, which shrink where there are faults and grow where there
/// are none, so that the cost is linear. `try_window(first, last)` returns whether they passed, or nothing to
/// stop. A window that has failed is tried again, so the caller must take the cause out of it.
void search_windows(std::size_t count,
                    FunctionRef<std::optional<bool>(std::uint32_t first, std::uint32_t last)> try_window);

/// What a cell's systems do not get to see when they run again after a fault. Otherwise it is empty.
struct Exclusions {
  struct OfEntity {
    bool loses_tick = false;
    /// Whether what it cannot send is left out, where it would throw.
    bool drops_sends = false;
    /// Hidden until the search for further faults is over.
    bool is_deferred = false;
    /// By `SystemPlan::index`.
    std::vector<std::uint16_t> skipped_systems{};

    bool is_hidden_from(const SystemPlan& system) const;
  };

  bool any() const { return !entities.empty() || window; }
  bool hides(const SystemPlan& system, Location entity) const;
  bool drops_sends(Location entity) const;

  /// Visits the stretches of rows that the system's loops see, none of them empty.
  void each_range(const SystemPlan& system, const Table& table,
                  FunctionRef<void(std::uint32_t first, std::uint32_t last)> visit) const;
  /// Those of the cell's messages that its systems see.
  std::vector<MessageRef> visible(ChannelIndex channel, std::span<const MessageRef> all) const;

  /// Has every entity that has a delivery withheld.
  std::map<Location, OfEntity> entities;
  /// Messages for the cell itself.
  absl::flat_hash_set<const Envelope*> messages;
  /// All outside it is hidden too, but for the cell's messages if it has rows.
  std::optional<SearchWindow> window;
};

}  // namespace shardless
