#pragma once

#include "gateway/lists.hpp"
#include "gateway/rolls.hpp"

namespace shardless::gateway {

/// What one thread works with while it serves clients.
struct Workbench {
  Workbench(const Catalogue& catalogue, const Mirror& mirror) : encoder(catalogue, mirror) {}

  Encoder encoder;
  SectionWriter writer{encoder};
  Rolls rolls{encoder};
  /// Of holdings. Those of members go straight to the rolls or the writer.
  std::vector<Update> updates;
  std::vector<Row> due;
  /// The members that need a look of their own.
  std::vector<Place> stragglers;
  Findings findings;
  SectionLog log;
  /// Counts for `Omissions`.
  std::uint64_t beyond_view = 0;
  std::uint64_t messages_dropped = 0;
};

/// One client's beat.
struct Look {
  const Viewer& viewer;
  Beat beat;
  Workbench& bench;
};

/// What one client has of the world, what it has acknowledged of that, and what it lacks. An entity in view
/// is looked at only when its turn comes. It is a member of a cohort if it can be. It is a holding while it
/// leaves, or if its parts have several rates, or it is large, or the connection is strained.
class View {
 public:
  View(const Catalogue& catalogue, const Mirror& mirror, std::pmr::memory_resource& memory)
      : mirror_(&mirror), handles_(memory), cohorts_(memory), holdings_(catalogue.layout.parts.size()) {}
  View(const View&) = delete;
  View& operator=(const View&) = delete;
  ~View();

  const Handles& handles() const { return handles_; }
  const Cohorts& cohorts() const { return cohorts_; }
  /// By handle, and `no_slot` for one that is not in use.
  std::vector<SlotIndex> slots() const;
  /// One that leaves in this frame still counts.
  bool has(SlotIndex slot) const;
  /// Calls `visit(slot)` for all that it `has`.
  void each_slot(const auto& visit) const {
    for (Row row = 0; row < holdings_.end(); ++row) {
      if (holdings_.has(row) && counts(holdings_[row])) visit(holdings_[row].slot);
    }
    for (const Cohort& cohort : cohorts_.all())
      cohort.each_member([&](SeatIndex /*seat*/, const Member& member) { visit(member.slot); });
  }

  /// Finds what the client lacks. All that members lack must be sent; each of `bench.updates` is then either
  /// sent or kept back.
  void plan(const Lists& lists, const Look& look);
  /// Once the writer knows the width of the handles.
  void write_rolls(Workbench& bench) { bench.rolls.write(cohorts_, bench.writer); }
  /// Not all can be sent. What members lack is added to `bench.updates`, so that it can wait.
  void plan_singly(const Look& look);
  /// Keeps entities apart until that frame, so that only what is lost or kept back is sent again.
  void strain_until(FrameNumber frame) { strained_until_ = frame; }
  void on_sent(const Update& update, bool is_in_message = false);
  void on_kept_back(Row row);
  /// For a section that was sent in `frame`.
  void on_acknowledged(LogView log, FrameNumber frame, bool was_in_message = false);
  void on_lost(LogView log, FrameNumber frame, FrameNumber next_plan);
  /// All that was sent before this frame has been acknowledged or given up.
  void on_settled(FrameNumber frame);
  /// Has all be sent whole again.
  void forget_baselines();
  void trim() { holdings_.trim(); }

 private:
  bool counts(const Holding& holding) const {
    return holding.stage != Holding::Stage::leaving || holding.since == mirror_->frame();
  }
  void look_for(SlotIndex slot, const Look& look);

  // For holdings.
  struct Lack;
  /// Also brings what is acknowledged up to date.
  Lack find_lack(Row row, PartMask due);
  void look_at(Row row, const Look& look);
  void leave(Row row, Workbench& bench);
  void restart(Holding& holding, Holding::Stage stage, PartMask parts) const;
  void acknowledge(Row row, Run run, PartMask parts, FrameNumber frame);
  void drop(Row row);
  /// The frame of the last update, if that is known to have arrived, and else 0.
  FrameNumber arrived(const Holding& holding) const {
    return holding.is_covered && !holding.is_in_message && holding.sent < unsettled_from_ ? holding.sent : 0;
  }
  /// Whether the acknowledgement of such a run is left for each entity's next turn to find, which spares a
  /// cache miss.
  bool is_left_for_later(const RunLog& run, FrameNumber sent) const {
    return run.is_complete && run.pace > mirror_->frame() - sent && run.run == Run::update;
  }

  // For members.
  void take_turns(const Look& look);
  void take_turn(CohortIndex index, const Look& look);
  void look_at(Place place, const Look& look);
  /// Returns whether there is a cohort for it. If its turn is now, it is sent.
  bool join(Member member, const Verdict& verdict, const Look& look);
  Row make_holding(const Cohort& cohort, const Member& member);
  /// Makes holdings of all members, and returns those.
  std::vector<Row> disband();

  const Mirror* mirror_;
  FrameNumber unsettled_from_ = 0;
  FrameNumber strained_until_ = 0;
  Handles handles_;
  Cohorts cohorts_;
  Holdings holdings_;
};

}  // namespace shardless::gateway
