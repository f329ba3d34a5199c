#pragma once

#include "gateway/interest/slot_grid.hpp"
#include "gateway/interest/slots_by_value.hpp"
#include "gateway/interest/viewer.hpp"

namespace shardless::gateway {

/// The lists of entities that all clients search in one round. A list for a watch holds only those whose turn
/// it is at its rate, so a search costs about as much as the updates that it leads to.
class DueLists {
 public:
  DueLists(const ReplicationSchema& schema, const EntityCache& entities)
      : schema_(&schema), entities_(&entities) {}

  void begin(const SendRound& round);
  /// Makes the lists that the viewer needs. For one thread at a time.
  void prepare(const Viewer& viewer);

  /// Adds entities that may come into view or have left the space, or are due at a higher rate than they
  /// were.
  void search(const Viewer& viewer, SearchResults& found) const;
  /// For its watches with a `nearest`, each at its own rate, and at once for what is urgent.
  void choose_nearest(Viewer& viewer, SearchResults& scratch) const;

 private:
  /// Stands for a period, and picks `EntityCache::urgent`.
  static constexpr std::uint32_t urgent = 0;

  struct List {
    SlotGrid grid;
    SlotsByValue by_value;
  };

  /// Unless `from_scratch`, the only candidates are those that it has chosen and those that are urgent.
  void choose_nearest(Viewer& viewer, std::size_t watch_index, bool from_scratch,
                      SearchResults& scratch) const;
  std::uint32_t list_for(const CompiledInterest::Node& node, std::uint32_t period);
  void pick_slots(std::uint32_t period);
  std::optional<std::uint64_t> value_in(const CompiledInterest::Node& node, SlotIndex slot) const;
  /// `leaving_too` widens a shape to where those are that it has just held.
  void search(const Viewer& viewer, const CompiledInterest::Node& node, std::uint32_t list, bool leaving_too,
              SearchResults& found) const;

  const ReplicationSchema* schema_;
  const EntityCache* entities_;
  SendRound round_;
  /// By period, kind, and the node's component and leaf or the size of its shape.
  absl::flat_hash_map<std::tuple<std::uint32_t, NodeKind, std::uint32_t, std::uint32_t>, std::uint32_t>
      by_key_;
  /// Those beyond the count of `by_key_` only keep their memory.
  std::vector<List> lists_;
  std::vector<SlotIndex> picked_;
  SlotsByValue always_relevant_;
};

}  // namespace shardless::gateway
