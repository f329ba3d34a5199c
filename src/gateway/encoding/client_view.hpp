#pragma once

#include "gateway/encoding/packed_runs.hpp"
#include "gateway/interest/due_lists.hpp"

namespace shardless::gateway {

/// What one thread works with while it serves clients.
struct SendScratch {
  SendScratch(const ReplicationSchema& schema, const EntityCache& entities) : encoder(schema, entities) {}

  Encoder encoder;
  SectionWriter writer{encoder};
  PackedRuns packed_runs{encoder};
  /// Of ungrouped entities. Those of group members go straight to the packed runs or the writer.
  std::vector<Update> updates;
  std::vector<Row> due;
  /// The group members that the fast path could not settle.
  std::vector<GroupPosition> slow_members;
  SearchResults search_results;
  SectionLog log;
  /// Counts for `OmissionLog`.
  std::uint64_t beyond_view = 0;
  std::uint64_t messages_dropped = 0;
};

/// What one client is served with in one send round.
struct ViewPass {
  const Viewer& viewer;
  SendRound round;
  SendScratch& scratch;
};

/// What one client has of the world, what it has acknowledged of that, and what it lacks. An entity in view
/// is looked at only when its turn comes. It is a member of a group if it can be. It is ungrouped while it
/// leaves, or if its parts have several rates, or it is large, or the connection is congested.
class ClientView {
 public:
  ClientView(const ReplicationSchema& schema, const EntityCache& entities, std::pmr::memory_resource& memory)
      : entities_(&entities), handles_(memory), groups_(memory), ungrouped_(schema.layout.parts.size()) {}
  ClientView(const ClientView&) = delete;
  ClientView& operator=(const ClientView&) = delete;
  ~ClientView();

  const Handles& handles() const { return handles_; }
  const AckGroups& groups() const { return groups_; }
  /// By handle, and `no_slot` for one that is not in use.
  std::vector<SlotIndex> slots() const;
  /// One that leaves in this frame still counts.
  bool has(SlotIndex slot) const;
  /// Calls `visit(slot)` for all that it `has`.
  void each_slot(const auto& visit) const {
    for (Row row = 0; row < ungrouped_.end(); ++row) {
      if (ungrouped_.has(row) && counts(ungrouped_[row])) visit(ungrouped_[row].slot);
    }
    for (const AckGroup& group : groups_.all())
      group.each_member([&](MemberIndex /*member_index*/, const GroupMember& member) { visit(member.slot); });
  }

  /// Finds what the client lacks. All that members lack must be sent; each of `scratch.updates` is then
  /// either sent or deferred.
  void plan(const DueLists& lists, const ViewPass& pass);
  /// Once the writer knows the width of the handles.
  void write_packed_runs(SendScratch& scratch) { scratch.packed_runs.write(groups_, scratch.writer); }
  /// Not all can be sent. What members lack is added to `scratch.updates`, so that it can wait.
  void plan_ungrouped(const ViewPass& pass);
  /// Keeps entities out of groups until that frame, so that only what is lost or deferred is sent again.
  void set_congested_until(FrameNumber frame) { congested_until_ = frame; }
  void on_sent(const Update& update, bool is_in_message = false);
  void on_deferred(Row row);
  /// For a section that was sent in `frame`.
  void on_acknowledged(LogView log, FrameNumber frame, bool was_in_message = false);
  void on_lost(LogView log, FrameNumber frame, FrameNumber next_plan);
  /// All that was sent before this frame has been acknowledged or given up.
  void on_settled(FrameNumber frame);
  /// Has all be sent whole again.
  void forget_baselines();
  void trim() { ungrouped_.trim(); }

 private:
  bool counts(const UngroupedEntity& entry) const {
    return entry.stage != UngroupedEntity::Stage::leaving || entry.since == entities_->frame();
  }
  void evaluate_candidate(SlotIndex slot, const ViewPass& pass);

  // For ungrouped entities.
  struct StaleParts;
  /// Also brings what is acknowledged up to date.
  StaleParts find_stale_parts(Row row, PartMask due);
  void evaluate(Row row, const ViewPass& pass);
  void leave(Row row, SendScratch& scratch);
  void restart(UngroupedEntity& entry, UngroupedEntity::Stage stage, PartMask parts) const;
  void acknowledge(Row row, Run run, PartMask parts, FrameNumber frame);
  void drop(Row row);
  /// The frame of the last update, if that is known to have arrived, and else 0.
  FrameNumber arrived(const UngroupedEntity& entry) const {
    return entry.is_covered && !entry.is_in_message && entry.sent < unsettled_from_ ? entry.sent : 0;
  }
  /// Whether the acknowledgement of such a run is left for each entity's next turn to find, which spares a
  /// cache miss.
  bool is_left_for_later(const RunLog& run, FrameNumber sent) const {
    return run.is_complete && run.interval > entities_->frame() - sent && run.run == Run::update;
  }

  // For members.
  void take_turns(const ViewPass& pass);
  void take_turn(AckGroupIndex index, const ViewPass& pass);
  void evaluate(GroupPosition place, const ViewPass& pass);
  /// Returns whether there is a group for it. If its turn is now, it is sent.
  bool join(GroupMember member, const Relevance& relevance, const ViewPass& pass);
  Row ungroup(const AckGroup& group, const GroupMember& member);
  /// Takes all members out of their groups, and returns their rows.
  std::vector<Row> ungroup_all();

  const EntityCache* entities_;
  FrameNumber unsettled_from_ = 0;
  FrameNumber congested_until_ = 0;
  Handles handles_;
  AckGroups groups_;
  UngroupedTable ungrouped_;
};

}  // namespace shardless::gateway
