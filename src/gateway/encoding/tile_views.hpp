#pragma once

#include "gateway/encoding/sent_log.hpp"
#include "gateway/encoding/tile_view.hpp"

namespace shardless::gateway {

/// One client's views of the tiles of one tiling, by phase.
class Series {
 public:
  struct Entry {
    TileIndex tile = no_tile;
    ViewIndex view = 0;
  };

  explicit Series(std::pmr::memory_resource& memory) : entries_(&memory) {}

  bool empty() const { return size_ == 0; }
  /// Calls `visit(entry)`.
  [[gnu::always_inline]] void each(std::uint32_t phase, const auto& visit) const {
    for (const Entry& entry : row(phase)) {
      if (entry.tile == no_tile) return;
      visit(entry);
    }
  }
  void prefetch(std::uint32_t phase) const { prefetch_memory(row(phase).data(), row(phase).size_bytes()); }
  void add(std::uint32_t phase, Entry entry);
  void remove(std::uint32_t phase, ViewIndex view);

  /// Null until it is needed.
  std::shared_ptr<const Tiling> tiling;
  /// How often the first phase has been due.
  std::uint32_t cycles = 0;
  /// Of this round.
  std::uint32_t stretch = 1;

 private:
  std::span<const Entry> row(std::uint32_t phase) const {
    return {entries_.data() + (std::size_t{phase} * stride_), stride_};
  }

  /// So many for each phase, of which the last may be unused.
  std::uint32_t stride_ = 0;
  std::uint32_t size_ = 0;
  std::pmr::vector<Entry> entries_;
};

/// One entity's place in a view.
struct Holding {
  ViewIndex view = 0;
  unsigned seat = 0;
};

/// All of one client's `TileView`s, and what becomes of what is sent of them.
class TileViews {
 public:
  /// What a seat starts with.
  struct Arrival {
    /// 0 if it must be sent whole.
    FrameNumber base = 0;
    bool is_told = false;
  };

  TileViews(const EntityCache& entities, std::pmr::memory_resource& memory)
      : log(memory), entities_(&entities), views_(&memory), spare_(&memory), waiting_(&memory) {}

  TileView& operator[](ViewIndex index) { return views_[index]; }
  const TileView& operator[](ViewIndex index) const { return views_[index]; }
  /// One past the highest so far. Some below it hold nothing.
  ViewIndex end() const { return static_cast<ViewIndex>(views_.size()); }
  const Tiling::SharedTile& tile_of(const TileView& view) const {
    return (*series[view.series].tiling)[view.tile];
  }

  /// Calls `visit(holding)` for those of one series.
  void each_holding(const Series& in, SlotIndex slot, const auto& visit) const {
    if (in.empty()) return;
    const Seat seat = in.tiling->seat_of(slot);
    const Seat vacated = in.tiling->vacated_by(slot);
    in.each(in.tiling->phase_of(slot), [&](Series::Entry entry) {
      for (const Seat own : {seat, vacated}) {
        if (entry.tile == own.tile && (views_[entry.view].held & seat_bit(own.index)) != 0)
          visit(Holding{entry.view, own.index});
      }
    });
  }
  /// The entity must have a seat in the tiling. Other views may move in memory.
  Holding hold(std::uint16_t series_index, SlotIndex slot, const Delivery& delivery, Arrival arrival,
               bool is_alone = false);
  void release(Holding holding);
  /// Has all be sent whole again.
  void forget_baselines();

  /// Has it served in the next round that can be.
  void hurry(ViewIndex index) {
    if (!views_[index].is_waiting) waiting_.push_back(index);
    views_[index].is_waiting = true;
  }
  /// Calls `visit(index)` for those that wait, which then do so no more.
  void take_waiting(const auto& visit) {
    for (const ViewIndex index : waiting_) {
      if (!views_[index].is_waiting) continue;
      views_[index].is_waiting = false;
      visit(index);
    }
    waiting_.clear();
  }

  /// What is on its way about who has these seats no longer counts.
  void unconfirm(ViewIndex index, SeatMask seats);
  void on_acknowledged(const SentSeats& entry);
  void on_lost(const SentSeats& entry);

  /// They keep their places for as long as they hold anything.
  absl::InlinedVector<Series, 6> series;
  SentLog log;

 private:
  /// Calls `change(entry)` for what is on its way of the view.
  void amend_log(ViewIndex index, const auto& change);
  ViewIndex add_view(std::uint16_t series_index, TileIndex tile, const Delivery& delivery);

  const EntityCache* entities_;
  std::pmr::vector<TileView> views_;
  std::pmr::vector<ViewIndex> spare_;
  std::pmr::vector<ViewIndex> waiting_;
};

}  // namespace shardless::gateway
