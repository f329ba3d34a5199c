#include "persistence/journal/joined_segments.hpp"

#include "persistence/storage/history.hpp"

#include <algorithm>

namespace shardless::persistence {
namespace {

/// Damage to a segment costs all its ticks, and a reader holds one whole.
constexpr std::size_t most_joined_segments = 256;
constexpr std::size_t most_joined_bytes = std::size_t{128} << 10U;

std::optional<Segment> open_if_sound(const StoredSegment& stored) {
  try {
    return open_segment(stored);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// Returns false, and changes nothing, unless `next` follows on and was run in the same way.
bool extend_segment(Segment& segment, Segment next) {
  if (next.first_tick != segment.last_tick + 1 || next.build != segment.build) return false;
  segment.last_tick = next.last_tick;
  segment.has_faults = segment.has_faults || next.has_faults;
  std::ranges::move(next.inputs, std::back_inserter(segment.inputs));
  std::ranges::move(next.gateways, std::back_inserter(segment.gateways));
  segment.hashes.merge(next.hashes);
  segment.resumed_before.merge(next.resumed_before);
  return true;
}

}  // namespace

std::vector<StoredSegment> join_segments(std::span<const StoredSegment> journal) {
  std::vector<StoredSegment> joined;
  while (!journal.empty()) {
    std::optional<Segment> segment = open_if_sound(journal.front());
    std::size_t count = 1;
    for (std::size_t bytes = journal.front().sealed.size();
         segment && count < std::min(journal.size(), most_joined_segments); ++count) {
      bytes += journal[count].sealed.size();
      std::optional<Segment> next = bytes <= most_joined_bytes ? open_if_sound(journal[count]) : std::nullopt;
      if (!next || !extend_segment(*segment, std::move(*next))) break;
    }
    joined.push_back(segment && count > 1 ? seal_segment(*segment) : journal.front());
    journal = journal.subspan(count);
  }
  return joined;
}

}  // namespace shardless::persistence
