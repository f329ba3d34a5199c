#pragma once

#include "gateway/encoding/ack_groups.hpp"
#include "gateway/encoding/section_writer.hpp"

namespace shardless::gateway {

/// Those updates of one group's turn that have the common format. They are sent in the members' order, so
/// that one bit stands for each handle.
struct PackedRun {
  /// One word of `present` covers so many members.
  static constexpr std::size_t block = 64;

  void add(MemberIndex member_index, std::uint64_t content) {
    present[member_index / block] |= std::uint64_t{1} << (member_index % block);
    if (member_index >= contents.size()) contents.resize(member_index + 1);
    contents[member_index] = content;
  }

  AckGroupIndex group = 0;
  /// That of the members who have had its acknowledged turn.
  Encoder::PreparedRequest prepared{};
  std::array<std::uint64_t, protocol::max_group_size / block> present{};
  /// Of the records, by member index.
  std::vector<std::uint64_t> contents{};
};

/// The packed runs of one client's round. Each thread has one.
class PackedRuns {
 public:
  explicit PackedRuns(Encoder& encoder) : encoder_(&encoder) {}

  void clear() { used_ = 0; }
  /// For a group whose turn has just begun. Other packed runs may move in memory.
  PackedRun& open(AckGroupIndex index, const AckGroup& group);
  PackedRun& of(AckGroupIndex index) { return packed_runs_[places_[index]]; }

  /// After the plan and `writer.begin`.
  void write(AckGroups& groups, SectionWriter& writer);
  /// Calls `visit(member, record)` for those that are in a packed run and not in the writer's buckets.
  void each_written(const AckGroups& groups, const auto& visit) const {
    for (const PackedRun& packed_run : std::span{packed_runs_}.first(used_)) {
      groups.all()[packed_run.group].each_member([&](MemberIndex member_index, const GroupMember& member) {
        if (((packed_run.present[member_index / PackedRun::block] >> (member_index % PackedRun::block)) &
             1U) != 0)
          visit(member, record_of(packed_run, member_index));
      });
    }
  }

 private:
  /// Some members of one block. The lowest bit of `present` is set, and stands for `first`.
  struct MemberRange {
    std::size_t first;
    std::uint64_t present;
  };

  static Encoder::Record record_of(const PackedRun& packed_run, std::size_t member_index) {
    return {packed_run.contents[member_index], packed_run.prepared.width_model->bits(),
            packed_run.prepared.common};
  }
  void write(PackedRun& packed_run, AckGroup& group, MemberRange range, SectionWriter& writer) const;
  void write_run(const PackedRun& packed_run, AckGroup& group, MemberRange range, unsigned handle_bits,
                 BitWriter& out) const;

  Encoder* encoder_;
  /// Those beyond `used_` only keep their memory.
  std::vector<PackedRun> packed_runs_;
  std::size_t used_ = 0;
  /// Into `packed_runs_`, by group.
  std::array<std::uint16_t, protocol::max_groups> places_{};
};

}  // namespace shardless::gateway
