#pragma once

#include "gateway/encoding/tile_views.hpp"
#include "gateway/interest/tile_search.hpp"

namespace shardless::gateway {

/// A view that is to be served in this round.
struct DueView {
  ViewIndex index = 0;
  /// Whether its seats have been checked against the interest in this round.
  bool is_checked = false;
};

/// What one thread works with while it finds what clients lack.
struct PlanScratch {
  /// One tile in one scan.
  struct Visit {
    SeatMask held = 0;
    /// Into `links`, plus one.
    std::uint32_t first_link = 0;
  };
  struct Link {
    const TileView* view = nullptr;
    std::uint32_t next = 0;
  };

  PlanScratch(const ReplicationSchema& schema, const EntityCache& entities, Tilings& shared)
      : tilings(&shared), matcher(schema, entities), search(entities, shared, matcher) {}

  void begin_frame() {
    matcher.begin_frame();
    search.begin_frame();
  }

  Tilings* tilings;
  TileMatcher matcher;
  EntitySearch search;
  IndexSet tiles;
  std::vector<Visit> visits;
  /// They chain the views of each tile.
  std::vector<Link> links;
  /// The entities that may be held otherwise than the interest asks.
  IndexSet doubtful;
  /// Those that the scans have found, while their memory is on its way into the CPU's cache.
  std::vector<SlotIndex> differing;
  /// Each series with the phases that it has scanned.
  std::vector<std::pair<std::uint16_t, std::uint64_t>> scanned;
  /// The outcome.
  std::vector<DueView> due;
  /// For `OmissionLog`.
  std::uint64_t beyond_view = 0;
};

/// What one client has of the world: masks over the tiles that all clients share. A round compares the masks
/// of the tiles that are due with the interest, and looks at single entities only where the two differ.
class ClientView {
 public:
  struct Departure {
    SlotIndex slot = no_slot;
    /// 0 if it is sent again.
    FrameNumber frame = 0;
  };

  ClientView(const EntityCache& entities, std::pmr::memory_resource& memory)
      : views(entities, memory), departures(&memory), entities_(&entities), memory_(&memory) {}
  ClientView(const ClientView&) = delete;
  ClientView& operator=(const ClientView&) = delete;
  ~ClientView();

  std::size_t size() const { return size_; }
  /// One that leaves in this frame still counts, until that is sent.
  bool has(SlotIndex slot) const;
  /// Calls `visit(slot, delivery)` once for each entity.
  void each_held(const auto& visit) const {
    for (ViewIndex index = 0; index < views.end(); ++index) {
      const TileView& view = views[index];
      const PartMask first_part = view.delivery.wanted & (0 - view.delivery.wanted);
      if ((view.delivery.parts & first_part) == 0) continue;
      each_seat(view.held, [&](unsigned seat) { visit(views.tile_of(view).slot(seat), view.delivery); });
    }
  }
  /// Calls `visit(slot)` for all that it `has`.
  void each_slot(const auto& visit) const {
    each_held([&](SlotIndex slot, const Delivery& /*delivery*/) { visit(slot); });
    for (const Departure& departure : departures) {
      if (departure.frame == entities_->frame()) visit(departure.slot);
    }
  }

  /// Brings the masks up to date, and lists in `scratch.due` the views that may have something to send.
  void plan(Viewer& viewer, const SendRound& round, PlanScratch& scratch);
  /// Returns those of the seats that the interest still asks for. The next plan looks at the others.
  SeatMask check(const TileView& view, SeatMask seats, TileMatcher& matcher);
  /// Whether the client must still be told. If not, the entity is back, and the departure is done with.
  bool is_still_gone(SlotIndex slot);
  /// For each that is new.
  void note_holding(Holding holding) {
    if (views[holding.view].delivery.weight == Delivery::avatar_weight) avatar_view_ = holding.view;
  }
  void on_settled(const SentSeats& entry, bool is_acknowledged);

  // These bring into the CPU's cache what a round will need. The second needs what the first has fetched.
  void prefetch_lists() const;
  void prefetch_views() const;

  TileViews views;
  /// Those that are yet to be sent. Each keeps its slot pinned until it is acknowledged.
  std::pmr::vector<Departure> departures;

 private:
  using Holdings = absl::InlinedVector<Holding, 4>;

  void take_interest(const CompiledInterest& interest, PlanScratch& scratch);
  /// Gives it its tiling, if it has none yet.
  Series& series_for(const CompiledInterest& interest, std::size_t scan, PlanScratch& scratch);
  void scan_series(const Viewer& viewer, std::size_t scan, const SendRound& round, PlanScratch& scratch);
  void scan_phase(const Viewer& viewer, const CompiledInterest::Scan& scan, const Series& series,
                  std::uint32_t phase, PlanScratch& scratch) const;
  void doubt_vacated(const Series& series, std::uint32_t phase, IndexSet& doubtful) const;
  void prefetch_entity(SlotIndex slot) const;
  void list_due(PlanScratch& scratch);

  Holdings holdings_of(SlotIndex slot) const;
  /// Makes the masks of up to 64 entities what the interest asks for.
  void reconcile(const Viewer& viewer, std::span<const SlotIndex> slots, PlanScratch& scratch);
  void reconcile_class(const CompiledInterest& interest, std::span<const SlotIndex> slots, SeatMask seats,
                       std::span<const TileMatcher::AtRate> rates, PlanScratch& scratch);
  struct Target;
  void reconcile_entity(SlotIndex slot, std::span<const Target> targets, bool is_admitted,
                        PlanScratch& scratch);
  void leave(SlotIndex slot, const Holdings& holdings);

  const EntityCache* entities_;
  std::pmr::memory_resource* memory_;
  std::uint32_t size_ = 0;
  /// It may have been given to other entities since.
  ViewIndex avatar_view_ = 0;
  /// By scan of the interest.
  absl::InlinedVector<std::uint16_t, 8> series_of_scan_;
  /// Those that `check` has left out.
  std::vector<SlotIndex> doubtful_;
};

}  // namespace shardless::gateway
