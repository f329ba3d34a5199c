#pragma once

#include "gateway/encoding/handles.hpp"
#include "gateway/entity_cache.hpp"

#include <absl/container/inlined_vector.h>

namespace shardless::gateway {

/// An ungrouped entity's place in its table.
using Row = std::uint32_t;
inline constexpr Row no_row = UINT32_MAX;

/// One entity in one client's view, if it is in no group.
struct UngroupedEntity {
  enum class Stage : std::uint8_t { vacant, entering, in_view, leaving };

  PartMask parts = 0;
  SlotIndex slot = no_slot;
  Handle handle = 0;
  /// When it began to enter with these parts, or to leave, or got this row. What was sent before then counts
  /// for nothing.
  FrameNumber since = 0;
  /// 0 if the client has never been told of it.
  FrameNumber sent = 0;
  /// For how many rounds the budget has deferred it.
  std::uint16_t waited = 0;
  Stage stage = Stage::vacant;
  /// It does not wait for its turn.
  bool is_due_now = false;
  /// What was sent last had all that was not acknowledged, and is not known to be lost.
  bool is_covered = false;
  /// A record that is too large for a packet is on its way.
  bool is_in_message = false;
};

/// One client's ungrouped entities. Mostly these are only the few that are leaving, which lie within the
/// object.
class UngroupedTable {
 public:
  explicit UngroupedTable(std::size_t parts) : parts_(static_cast<std::uint32_t>(parts)) {}

  Row end() const { return static_cast<Row>(rows_.size()); }
  /// Whether it is not vacant. Any number will do.
  bool has(Row row) const { return row < end() && rows_[row].slot != no_slot; }
  UngroupedEntity& operator[](Row row) { return rows_[row]; }
  const UngroupedEntity& operator[](Row row) const { return rows_[row]; }
  /// By part, the frame as of which the client is known to have it.
  std::span<FrameNumber> acknowledged(Row row) { return {&acknowledged_[std::size_t{row} * parts_], parts_}; }

  Row find(SlotIndex slot) const;
  /// Other entries may move in memory, but keep their rows.
  Row add(const UngroupedEntity& entry, FrameNumber acknowledged_frame);
  void remove(Row row);
  /// Gives back the memory of a burst.
  void trim();

  /// How far ahead a turn can be set, and how many frames `list_due` can cover.
  static constexpr std::uint32_t max_wait = 127;
  void set_turn(Row row, FrameNumber frame) { turns_[row] = static_cast<std::uint8_t>(frame); }
  /// Lists the rows whose turn is in one of the last `frames`.
  void list_due(FrameNumber frame, std::uint32_t frames, std::vector<Row>& due) const;

 private:
  static constexpr std::size_t few = 12;
  static constexpr std::size_t smallest_index = 16;

  std::size_t size() const { return rows_.size() - vacant_.size(); }
  std::size_t home_of(SlotIndex slot) const { return ((slot * golden_gamma) >> 32U) & (index_.size() - 1); }
  std::size_t after(std::size_t place) const { return (place + 1) & (index_.size() - 1); }
  std::size_t place_of(SlotIndex slot) const;
  void make_index(std::size_t places);

  std::uint32_t parts_;
  /// The lowest byte of the frame in which each is looked at again.
  absl::InlinedVector<std::uint8_t, few> turns_;
  /// A heap. The lowest is used first, so that the table can shrink.
  absl::InlinedVector<Row, few> vacant_;
  /// Open addressing by slot. An entry has the row plus one, and above it the slot's lowest bits.
  absl::InlinedVector<std::uint32_t, smallest_index> index_ = decltype(index_)(smallest_index);
  absl::InlinedVector<FrameNumber, 2 * few> acknowledged_;
  absl::InlinedVector<UngroupedEntity, few> rows_;
};

}  // namespace shardless::gateway
