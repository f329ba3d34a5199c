#include "space/space_runs.hpp"

#include <absl/container/flat_hash_map.h>

namespace shardless {

void SpaceRows::gather(std::span<const Position> all, std::vector<std::uint32_t>& rows,
                       std::vector<Position>& positions) const {
  rows.clear();
  positions.clear();
  for (const SlotRange run : runs) {
    for (std::uint32_t row = run.first; row < run.last; ++row)
      positions.push_back(all[rows.emplace_back(row)]);
  }
}

std::vector<SpaceRows> rows_by_space(const InSpace* spaces, std::uint32_t count) {
  std::vector<SpaceRows> all;
  absl::flat_hash_map<std::uint64_t, std::size_t> places;
  each_space_run(spaces, {0, count}, [&](EntityId space, SlotRange rows) {
    const auto [place, is_new] = places.try_emplace(space.value, all.size());
    SpaceRows& own = is_new ? all.emplace_back(SpaceRows{space}) : all[place->second];
    own.count += rows.last - rows.first;
    own.runs.push_back(rows);
  });
  return all;
}

}  // namespace shardless
