#pragma once

#include "protocol/format/message_kinds.hpp"

namespace shardless::client_side {

/// The handles that the member indices of a gateway's packed runs stand for.
class GroupTables {
 public:
  /// Takes note, unless a later section has given the member index away.
  void announce(std::size_t group_table, std::size_t member_index, std::uint32_t handle, std::uint64_t tick) {
    if (group_table >= group_tables_.size()) group_tables_.resize(group_table + 1);
    std::vector<Entry>& member_indices = group_tables_[group_table];
    if (member_index >= member_indices.size()) member_indices.resize(member_index + 1);
    if (tick > member_indices[member_index].tick) member_indices[member_index] = {tick, handle};
  }

  /// None if it has been announced only since that tick, or never.
  std::optional<std::uint32_t> handle_at(std::size_t group_table, std::size_t member_index,
                                         std::uint64_t tick) const {
    if (group_table >= group_tables_.size() || member_index >= group_tables_[group_table].size())
      return std::nullopt;
    const Entry& taken = group_tables_[group_table][member_index];
    return taken.tick != 0 && taken.tick < tick ? std::optional{taken.handle} : std::nullopt;
  }

 private:
  struct Entry {
    std::uint64_t tick = 0;
    std::uint32_t handle = 0;
  };

  std::vector<std::vector<Entry>> group_tables_;
};

}  // namespace shardless::client_side
