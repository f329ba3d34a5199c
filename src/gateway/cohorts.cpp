#include "gateway/cohorts.hpp"

#include "connection/huge_pool.hpp"

namespace shardless::gateway {
namespace {

/// The processor follows a longer list by itself.
void fetch_start_of(std::span<const Member> members) {
  fetch_ahead(members.data(), std::min(members.size_bytes(), 12 * cache_line));
}

/// Without a branch, which would be guessed wrong half the time.
std::ptrdiff_t members_below(std::span<const Member> members, SlotIndex slot) {
  fetch_start_of(members);
  if (members.empty()) return 0;
  std::size_t first = 0;
  for (std::size_t count = members.size(); count > 1; count -= count / 2)
    first += members[first + (count / 2)].slot < slot ? count / 2 : 0;
  return static_cast<std::ptrdiff_t>(first) + (members[first].slot < slot ? 1 : 0);
}

}  // namespace

const Member* Cohort::find(SlotIndex slot) const {
  const auto place = members.begin() + members_below(members, slot);
  return place != members.end() && place->slot == slot ? &*place : nullptr;
}

void Cohort::add(Member member) {
  // The client has it from no sooner than it has the others.
  if (member.base >= latest && acknowledged != 0 && !members.empty()) member.joined = 0;
  if (members.size() == members.capacity())
    members.reserve(connection::HugePool::rounded((members.size() + 1) * sizeof member) / sizeof member);
  members.insert(members.begin() + members_below(members, member.slot), member);
}

void Cohort::remove(SlotIndex slot) {
  members.erase(members.begin() + members_below(members, slot));
  if (members.capacity() > 4 * (members.size() + 4)) members = {members, members.get_allocator()};
}

void Cohorts::clear() {
  cohorts_.clear();
  is_full_ = false;
  pressing_.clear();
  series_.clear();
  turns_.clear();
}

std::optional<CohortIndex> Cohorts::index_for(SlotIndex slot, PartMask parts, std::uint32_t period) {
  for (const Series& series : series_) {
    if (series.period == period && series.parts == parts) return series.index_of(slot);
  }
  if (period > max_period) return std::nullopt;
  if (series_.size() == max_series || cohorts_.size() + period > max_cohorts) {
    is_full_ = true;
    return std::nullopt;
  }
  const Series series{parts, period, static_cast<CohortIndex>(cohorts_.size())};
  series_.insert(std::ranges::upper_bound(series_, period, {}, &Series::period), series);
  cohorts_.reserve(cohorts_.size() + period);
  for (std::uint32_t phase = 0; phase < period; ++phase)
    cohorts_.push_back({std::pmr::vector<Member>{cohorts_.get_allocator()}, parts, period});
  return series.index_of(slot);
}

std::optional<std::pair<CohortIndex, Member>> Cohorts::find(SlotIndex slot, FrameNumber except) const {
  for (const Series& series : series_) {
    const CohortIndex index = series.index_of(slot);
    if (cohorts_[index].latest == except) continue;
    if (const Member* member = cohorts_[index].find(slot)) return std::pair{index, *member};
  }
  return std::nullopt;
}

bool Cohorts::begin_turn(CohortIndex index, FrameNumber frame) {
  Cohort& cohort = cohorts_[index];
  if (cohort.latest == frame) return false;
  cohort.covered = std::exchange(cohort.is_pressing, false) ? 0 : cohort.latest;
  cohort.latest = frame;
  cohort.relies_on_earlier = false;
  turns_.push_back({frame, index});
  return true;
}

void Cohorts::end_turns(FrameNumber frame) {
  pressing_.clear();
  for (auto turn = turns_.rbegin(); turn != turns_.rend() && turn->frame == frame; ++turn) {
    Cohort& cohort = cohorts_[turn->cohort];
    turn->is_complete = cohort.covered == 0 || !cohort.relies_on_earlier;
    if (turn->is_complete) cohort.complete = frame;
  }
}

void Cohorts::on_lost(FrameNumber frame) {
  for (Turn& turn : std::ranges::equal_range(turns_, frame, {}, &Turn::frame)) turn.is_lost = true;
}

void Cohorts::on_settled(FrameNumber frame) {
  auto* turn = turns_.begin();
  for (; turn != turns_.end() && turn->frame < frame; ++turn) {
    Cohort& cohort = cohorts_[turn->cohort];
    cohort.is_broken = turn->is_lost || (cohort.is_broken && !turn->is_complete);
    if (!cohort.is_broken) cohort.acknowledged = turn->frame;
    // A complete turn that is on its way makes up for it.
    if (turn->is_lost && cohort.complete <= turn->frame && !std::exchange(cohort.is_pressing, true))
      pressing_.push_back(turn->cohort);
  }
  turns_.erase(turns_.begin(), turn);
}

void Cohorts::fetch_cohorts(const Beat& beat) const {
  each_due(beat, [&](CohortIndex index) { fetch_ahead(&cohorts_[index]); });
  for (const Turn& turn : std::span{turns_.data(), std::min(turns_.size(), series_.size())})
    fetch_ahead(&cohorts_[turn.cohort]);
}

void Cohorts::fetch_members(const Beat& beat) const {
  each_due(beat, [&](CohortIndex index) { fetch_start_of(cohorts_[index].members); });
}

void Cohorts::fetch_cohorts_of(SlotIndex slot) const {
  for (const Series& series : series_) fetch_ahead(&cohorts_[series.index_of(slot)]);
}

}  // namespace shardless::gateway
