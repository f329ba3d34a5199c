#pragma once

#include "gateway/lists.hpp"
#include "gateway/section_writer.hpp"

namespace shardless::gateway {

/// What the passes of `View::look_at_steady` have found of one entity.
struct Glance {
  Holding* holding;
  /// Those that the client has, and in the end those to send.
  PartMask parts;
  SlotIndex slot;
  std::uint32_t period;
  FrameNumber base;
  float weight;
  bool is_steady;
};

/// What one thread works with while it serves clients.
struct Workbench {
  Workbench(const Catalogue& catalogue, const Mirror& mirror) : encoder(catalogue, mirror) {}

  Encoder encoder;
  SectionWriter writer{encoder};
  std::vector<Update> updates;
  /// Of the client that is being served, and of the next.
  std::vector<Handle> due;
  std::vector<Handle> next_due;
  std::vector<Glance> glances;
  std::vector<SlotIndex> found;
  /// By slot, the last `visit` in which it was looked at.
  std::vector<std::uint32_t> visited;
  std::uint32_t visit = 0;

  std::uint32_t begin_visit() {
    if (visit == UINT32_MAX) std::ranges::fill(visited, visit = 0);
    return ++visit;
  }
};

/// What one client has of the world, what it has acknowledged of that, and what it lacks. An entity in view
/// is looked at only when its turn comes.
class View {
 public:
  View(const Mirror& mirror, Holdings::Space& space) : mirror_(&mirror), holdings_(space) {}
  View(const View&) = delete;
  View& operator=(const View&) = delete;
  ~View();

  Handle handles() const { return holdings_.end(); }
  std::size_t size() const { return holdings_.size(); }
  SlotIndex slot_of(Handle handle) { return holdings_[handle].slot; }
  std::vector<SlotIndex> slots();
  /// One that leaves in this frame still counts.
  bool has(SlotIndex slot);

  // A view has left the cache since its last beat. These bring parts of it back, each some time before it is
  // needed.
  void fetch_turns() const { holdings_.fetch_turns(); }
  void fetch(const SectionLog& log, FrameNumber frame);

  /// The entities whose turn it is, which it also fetches.
  void list_due(const Viewer& viewer, const Beat& beat, std::vector<Handle>& due) const;
  /// Starts from `bench.due`, and lists what the client lacks in `bench.updates`. Each is then either sent or
  /// kept back.
  void plan(const Viewer& viewer, const Lists& lists, const Beat& beat, Workbench& bench);
  void on_sent(const Update& update, bool is_in_message = false);
  void on_kept_back(Handle handle);
  /// For a section that was sent in `frame`.
  void on_acknowledged(const SectionLog& log, FrameNumber frame, bool was_in_message = false);
  void on_lost(const SectionLog& log, FrameNumber frame, FrameNumber next_plan);
  /// All that was sent before this frame has been acknowledged or given up.
  void on_settled(FrameNumber frame) { unsettled_from_ = frame; }
  /// Has all be sent whole again.
  void forget_baselines();

 private:
  /// Does what `look_at` would for the plainest of the due, and leaves the others in the list.
  void look_at_steady(const Viewer& viewer, FrameNumber frame, Workbench& bench);
  void find_rings(const Viewer& viewer, FrameNumber frame, std::span<Glance> glances) const;
  void find_stale_parts(FrameNumber frame, std::span<Glance> glances);
  /// The frame of the last update, if that is known to have arrived, and else 0.
  FrameNumber arrived(const Holding& holding) const {
    return holding.sent * static_cast<FrameNumber>(holding.is_covered & !holding.is_in_message &
                                                   (holding.sent < unsettled_from_));
  }
  void look_at(Handle handle, const Viewer& viewer, const Beat& beat, Workbench& bench);
  void look_for(SlotIndex slot, const Viewer& viewer, const Beat& beat, Workbench& bench);
  void leave(Handle handle, Workbench& bench);
  void restart(Holding& holding, Holding::Stage stage, PartMask parts) const;
  void acknowledge(Handle handle, Run run, PartMask parts, FrameNumber frame);
  void drop(Handle handle);

  /// Whether the acknowledgement of such a run is left for each entity's next turn to find, which spares a
  /// cache miss.
  bool is_left_for_later(const RunLog& run, FrameNumber sent) const {
    return run.is_complete && run.pace > mirror_->frame() - sent && run.run == Run::update;
  }

  const Mirror* mirror_;
  FrameNumber unsettled_from_ = 0;
  Holdings holdings_;
};

}  // namespace shardless::gateway
