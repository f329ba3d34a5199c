#pragma once

#include <cstdint>
#include <set>
#include <string_view>

namespace shardless {

/// How many answers one entity remembers. Past it, those whose requests time out first are forgotten.
inline constexpr std::size_t max_remembered_answers = std::size_t{1} << 16U;

/// The answers that an entity has given or got, until their requests time out. The background worker has the
/// same as a global. Only games in which a request can be answered in more than one tick or layer have it.
struct AnsweredRequests {
  static constexpr std::string_view shardless_name = "shardless.AnsweredRequests";

  /// The request's deadline, and a hash of what the answer is to.
  using Entry = std::pair<std::uint64_t, std::uint64_t>;

  std::set<Entry> entries{};

  /// Call it after adding.
  void prune(std::uint64_t tick) {
    while (!entries.empty() && (entries.begin()->first < tick || entries.size() > max_remembered_answers))
      entries.erase(entries.begin());
  }

  static void describe(auto& field) { field("entries", &AnsweredRequests::entries); }
};

}  // namespace shardless
