#pragma once

#include "gateway/encoding/sent_log.hpp"
#include "gateway/encoding/tile_view.hpp"

namespace shardless::gateway {

/// One client's views of the tiles of one tiling, by phase. A phase gets its views in groups, so that they
/// lie side by side and have numbers that are short to send.
class Series {
 public:
  static constexpr ViewIndex group_size = 1U << protocol::near_tile_bits;
  static constexpr ViewIndex no_view = UINT32_MAX;

  struct Entry {
    TileIndex tile = no_tile;
    /// With no tile, a spare one of a group that the phase has.
    ViewIndex view = no_view;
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
  /// Calls `visit(view)`. It has no branch for each entry, which would mostly be guessed wrong.
  [[gnu::always_inline]] void each_of(TileIndex tile, std::uint32_t phase, const auto& visit) const {
    const Entry* const entries = row(phase).data();
    for (std::uint32_t first = 0; first < stride_; first += protocol::tile_seats) {
      std::uint64_t found = 0;
      for (std::uint32_t place = std::min(stride_ - first, protocol::tile_seats); place > 0; place -= step) {
        for (std::uint32_t back = 1; back <= step; ++back)
          found += found + std::uint64_t{entries[first + place - back].tile == tile};
      }
      each_seat(found, [&](unsigned place) { visit(entries[first + place].view); });
    }
  }
  void prefetch(std::uint32_t phase) const { prefetch_memory(row(phase).data(), row(phase).size_bytes()); }
  std::optional<ViewIndex> first(std::uint32_t phase) const {
    return stride_ != 0 && row(phase).front().tile != no_tile ? std::optional{row(phase).front().view}
                                                              : std::nullopt;
  }
  /// Returns the tile's view. `new_group()` is asked for the first of a group if the phase has none to spare.
  ViewIndex add(std::uint32_t phase, TileIndex tile, detail::FunctionRef<ViewIndex()> new_group);
  /// Returns whether that has freed the view's whole group.
  bool remove(std::uint32_t phase, ViewIndex view);

  /// Null until it is needed.
  std::shared_ptr<const Tiling> tiling;
  /// How often the first phase has been due.
  std::uint32_t cycles = 0;
  /// Of this round.
  std::uint32_t stretch = 1;

 private:
  /// It divides the stride.
  static constexpr std::uint32_t step = cache_line / sizeof(Entry);

  std::span<const Entry> row(std::uint32_t phase) const {
    return {entries_.data() + (std::size_t{phase} * stride_), stride_};
  }

  void widen();

  /// So many for each phase: first those with a tile, then the spare views, then none.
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
      : log(memory), entities_(&entities), chunks_(&memory), spare_(&memory), waiting_(&memory) {}
  TileViews(const TileViews&) = delete;
  TileViews& operator=(const TileViews&) = delete;
  ~TileViews();

  TileView& operator[](ViewIndex index) { return (*chunks_[index / chunk_size])[index % chunk_size]; }
  const TileView& operator[](ViewIndex index) const {
    return (*chunks_[index / chunk_size])[index % chunk_size];
  }
  /// One past the highest so far. Some below it hold nothing.
  ViewIndex end() const { return end_; }
  const Tiling::SharedTile& tile_of(const TileView& view) const {
    return (*series[view.series].tiling)[view.tile];
  }

  /// Calls `visit(holding)` for those of one series.
  void each_holding(const Series& in, SlotIndex slot, const auto& visit) const {
    if (in.empty()) return;
    const Seat seat = in.tiling->seat_of(slot);
    const Seat vacated = in.tiling->vacated_by(slot);
    for (const Seat own : {seat, vacated}) {
      if (own.tile == no_tile) continue;
      in.each_of(own.tile, in.tiling->phase_of(slot), [&](ViewIndex index) {
        if (((*this)[index].held & seat_bit(own.index)) != 0) visit(Holding{index, own.index});
      });
    }
  }
  /// Brings into the CPU's cache the views that `each_holding` or `hold` would read.
  void prefetch_views_of(const Series& in, SlotIndex slot) const {
    const TileIndex tile = in.tiling->seat_of(slot).tile;
    if (tile == no_tile) return;
    in.each_of(tile, in.tiling->phase_of(slot),
               [&](ViewIndex index) { prefetch_memory(&(*this)[index], sizeof(TileView)); });
  }
  /// The entity must have a seat in the tiling.
  Holding hold(std::uint16_t series_index, SlotIndex slot, const Delivery& delivery, Arrival arrival,
               bool is_alone = false);
  void release(Holding holding);
  /// Has all be sent whole again.
  void forget_baselines();

  void prefetch_table() const {
    prefetch_memory(chunks_.data(), chunks_.size() * sizeof(void*));
    prefetch_memory(spare_.data());
    prefetch_memory(waiting_.data());
  }

  /// Has it served in the next round that can be.
  void hurry(ViewIndex index) {
    if (!(*this)[index].is_waiting) waiting_.push_back(index);
    (*this)[index].is_waiting = true;
  }
  /// Calls `visit(index)` for those that wait, which then do so no more.
  void take_waiting(const auto& visit) {
    for (const ViewIndex index : waiting_) {
      if (!(*this)[index].is_waiting) continue;
      (*this)[index].is_waiting = false;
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
  /// One array would outgrow the pieces that come in huge pages.
  static constexpr ViewIndex chunk_size = 32;
  using Chunk = std::array<TileView, chunk_size>;

  /// Calls `change(entry)` for what is on its way of the view.
  void amend_log(ViewIndex index, const auto& change);
  ViewIndex take_group();

  const EntityCache* entities_;
  ViewIndex end_ = 0;
  std::pmr::vector<Chunk*> chunks_;
  /// The first of each group.
  std::pmr::vector<ViewIndex> spare_;
  std::pmr::vector<ViewIndex> waiting_;
};

}  // namespace shardless::gateway
