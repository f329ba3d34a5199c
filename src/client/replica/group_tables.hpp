#pragma once

#include "protocol/format/message_kinds.hpp"

namespace shardless::client_side {

/// The handle of each member of each group, for reading packed runs.
class GroupTables {
 public:
  /// Takes note, unless a later section has reassigned the index.
  void announce(std::size_t group, std::size_t member_index, std::uint32_t handle, std::uint64_t tick) {
    if (group >= groups_.size()) groups_.resize(group + 1);
    std::vector<Entry>& members = groups_[group];
    if (member_index >= members.size()) members.resize(member_index + 1);
    if (tick > members[member_index].tick) members[member_index] = {tick, handle};
  }

  /// None if it has been announced only since that tick, or never.
  std::optional<std::uint32_t> handle_at(std::size_t group, std::size_t member_index,
                                         std::uint64_t tick) const {
    if (group >= groups_.size() || member_index >= groups_[group].size()) return std::nullopt;
    const Entry& taken = groups_[group][member_index];
    return taken.tick != 0 && taken.tick < tick ? std::optional{taken.handle} : std::nullopt;
  }

 private:
  struct Entry {
    std::uint64_t tick = 0;
    std::uint32_t handle = 0;
  };

  std::vector<std::vector<Entry>> groups_;
};

}  // namespace shardless::client_side
