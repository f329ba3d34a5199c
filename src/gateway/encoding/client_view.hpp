#pragma once

#include "gateway/encoding/packed_runs.hpp"
#include "gateway/interest/due_lists.hpp"

namespace shardless::gateway {

/// What one thread works with while it serves clients.
struct SendScratch {
  SendScratch(const ReplicationSchema& replication_schema, const EntityCache& entity_cache)
      : encoder(replication_schema, entity_cache) {}

  Encoder encoder;
  SectionWriter writer{encoder};
  PackedRuns packed_runs{encoder};
  /// Of holdings. Those of members go straight to the packed runs or the writer.
  std::vector<Update> updates;
  std::vector<Row> due;
  /// The members that need a look of their own.
  std::vector<GroupPosition> stragglers;
  SearchResults search_results;
  SectionLog log;
  /// Counts for `OmissionLog`.
  std::uint64_t beyond_view = 0;
  std::uint64_t messages_dropped = 0;
};

/// One client's beat.
struct ViewPass {
  const Viewer& viewer;
  SendRound beat;
  SendScratch& bench;
};

/// What one client has of the world, what it has acknowledged of that, and what it lacks. An entity in view
/// is looked at only when its turn comes. It is a member of a group if it can be. It is a holding while it
/// leaves, or if its parts have several rates, or it is large, or the connection is strained.
class ClientView {
 public:
  ClientView(const ReplicationSchema& replication_schema, const EntityCache& entity_cache,
             std::pmr::memory_resource& memory)
      : entity_cache_(&entity_cache),
        handles_(memory),
        groups_(memory),
        holdings_(replication_schema.layout.parts.size()) {}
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
    for (Row row = 0; row < holdings_.end(); ++row) {
      if (holdings_.has(row) && counts(holdings_[row])) visit(holdings_[row].slot);
    }
    for (const AckGroup& group : groups_.all())
      group.each_member([&](MemberIndex /*member_index*/, const GroupMember& member) { visit(member.slot); });
  }

  /// Finds what the client lacks. All that members lack must be sent; each of `bench.updates` is then either
  /// sent or kept back.
  void plan(const DueLists& lists, const ViewPass& look);
  /// Once the writer knows the width of the handles.
  void write_packed_runs(SendScratch& bench) { bench.packed_runs.write(groups_, bench.writer); }
  /// Not all can be sent. What members lack is added to `bench.updates`, so that it can wait.
  void plan_singly(const ViewPass& look);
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
  bool counts(const UngroupedEntity& holding) const {
    return holding.stage != UngroupedEntity::Stage::leaving || holding.since == entity_cache_->frame();
  }
  void look_for(SlotIndex slot, const ViewPass& look);

  // For holdings.
  struct Shortfall;
  /// Also brings what is acknowledged up to date.
  Shortfall find_lack(Row row, PartMask due);
  void look_at(Row row, const ViewPass& look);
  void leave(Row row, SendScratch& bench);
  void restart(UngroupedEntity& holding, UngroupedEntity::Stage stage, PartMask parts) const;
  void acknowledge(Row row, Run run, PartMask parts, FrameNumber frame);
  void drop(Row row);
  /// The frame of the last update, if that is known to have arrived, and else 0.
  FrameNumber arrived(const UngroupedEntity& holding) const {
    return holding.is_covered && !holding.is_in_message && holding.sent < unsettled_from_ ? holding.sent : 0;
  }
  /// Whether the acknowledgement of such a run is left for each entity's next turn to find, which spares a
  /// cache miss.
  bool is_left_for_later(const RunLog& run, FrameNumber sent) const {
    return run.is_complete && run.pace > entity_cache_->frame() - sent && run.run == Run::update;
  }

  // For members.
  void take_turns(const ViewPass& look);
  void take_turn(AckGroupIndex index, const ViewPass& look);
  void look_at(GroupPosition place, const ViewPass& look);
  /// Returns whether there is a group for it. If its turn is now, it is sent.
  bool join(GroupMember member, const Relevance& verdict, const ViewPass& look);
  Row make_holding(const AckGroup& group, const GroupMember& member);
  /// Makes holdings of all members, and returns those.
  std::vector<Row> disband();

  const EntityCache* entity_cache_;
  FrameNumber unsettled_from_ = 0;
  FrameNumber strained_until_ = 0;
  Handles handles_;
  AckGroups groups_;
  UngroupedTable holdings_;
};

}  // namespace shardless::gateway
