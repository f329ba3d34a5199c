#include "gateway/cohorts.hpp"

#include "connection/huge_pool.hpp"

namespace shardless::gateway {
namespace {

/// The processor follows a longer list by itself.
void fetch_start_of(std::span<const Member> members) {
  fetch_ahead(members.data(), std::min(members.size_bytes(), 16 * cache_line));
}

/// Leaves no seat vacant. The client may pass over what comes late for a seat that has changed hands, so all
/// join anew.
void close_ranks(Cohort& cohort, FrameNumber frame) {
  std::pmr::vector<Member> seats{cohort.seats.get_allocator()};
  seats.reserve(cohort.size);
  cohort.each_member([&](SeatIndex /*seat*/, const Member& member) {
    seats.push_back({member.slot, member.handle, cohort.base_of(member), frame});
  });
  cohort.seats = std::move(seats);
}

}  // namespace

SeatIndex Cohort::vacant_seat() const {
  if (size == seats.size()) return size;
  return static_cast<SeatIndex>(std::ranges::find(seats, no_slot, &Member::slot) - seats.begin());
}

void Cohort::add(SeatIndex seat, Member member) {
  // The client has it from no sooner than it has the others.
  if (member.base >= latest && acknowledged != 0 && size != 0) member.joined = 0;
  if (seat == seats.capacity())
    seats.reserve(connection::HugePool::rounded((seats.size() + 1) * sizeof member) / sizeof member);
  if (seat == seats.size()) seats.emplace_back();
  seats[seat] = member;
  ++size;
}

void Cohort::remove(SeatIndex seat) {
  seats[seat] = {};
  --size;
  while (!seats.empty() && seats.back().slot == no_slot) seats.pop_back();
  if (seats.capacity() > 4 * (seats.size() + 4)) seats = {seats, seats.get_allocator()};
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
  if (series_.size() == max_series || cohorts_.size() + period > replicate::max_rosters) {
    is_full_ = true;
    return std::nullopt;
  }
  const Series series{parts, period, static_cast<CohortIndex>(cohorts_.size())};
  series_.insert(std::ranges::upper_bound(series_, period, {}, &Series::period), series);
  cohorts_.reserve(cohorts_.size() + period);
  for (std::uint32_t phase = 0; phase < period; ++phase)
    cohorts_.push_back({.seats = std::pmr::vector<Member>{cohorts_.get_allocator()},
                        .parts = parts,
                        .period = static_cast<std::uint8_t>(period)});
  return series.index_of(slot);
}

std::optional<Place> Cohorts::find(SlotIndex slot, FrameNumber except) const {
  for (const Series& series : series_) {
    const CohortIndex index = series.index_of(slot);
    if (cohorts_[index].latest == except) continue;
    const std::span<const Member> seats{cohorts_[index].seats};
    fetch_start_of(seats);
    if (const auto found = std::ranges::find(seats, slot, &Member::slot); found != seats.end())
      return Place{index, static_cast<SeatIndex>(found - seats.begin())};
  }
  return std::nullopt;
}

bool Cohorts::begin_turn(CohortIndex index, FrameNumber frame) {
  Cohort& cohort = cohorts_[index];
  if (cohort.latest == frame) return false;
  if (cohort.seats.size() > std::size_t{3} * (cohort.size + 4U)) close_ranks(cohort, frame);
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
    if (!turn->is_lost) continue;
    for (Member& member : cohort.seats) {
      if (member.announced == turn->frame) member.announced = Member::never;
    }
    // A complete turn that is on its way makes up for it.
    if (cohort.complete <= turn->frame && !std::exchange(cohort.is_pressing, true))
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
  each_due(beat, [&](CohortIndex index) { fetch_start_of(cohorts_[index].seats); });
}

void Cohorts::fetch_cohorts_of(SlotIndex slot) const {
  for (const Series& series : series_) fetch_ahead(&cohorts_[series.index_of(slot)]);
}

}  // namespace shardless::gateway
