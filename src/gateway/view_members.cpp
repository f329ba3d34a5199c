// The calls of `View` for the entities that are in cohorts.

#include "gateway/view.hpp"

namespace shardless::gateway {
namespace {

/// Returns false if it is too large to go with the others.
bool send_member(Cohort& cohort, Place place, const Member& member, Workbench& bench) {
  Roll& roll = bench.rolls.of(place.cohort);
  const Encoder::Need& usual = roll.style.need;
  const Encoder::Need own{cohort.parts, cohort.base_of(member), cohort.sent_of(member), cohort.period};
  Encoder::Record record{.format = Encoder::unknown};
  // What suits a client that is further behind will do.
  if (usual.base != 0 && own.base >= usual.base) record = bench.encoder.news(roll.style, member.slot);
  if (record.format == roll.style.usual) {
    roll.add(place.seat, record.content);
    return true;
  }
  if (record.format == Encoder::unknown || member.joined > cohort.acknowledged)
    record = bench.encoder.news(bench.encoder.style_for(own), member.slot);
  if (record.is_written()) bench.writer.add_member(member.handle, record);
  if (record.format == Encoder::on_its_way) cohort.relies_on_earlier = true;
  return record.format != Encoder::too_large;
}

/// Masks of the seats in one block.
struct Sorting {
  /// Those who may not belong in the cohort any more, or have not had its acknowledged turn.
  std::uint64_t doubtful = 0;
  /// Of the rest, those whose usual record another client has needed.
  std::uint64_t usual = 0;
  /// The others, unless they are known not to have changed.
  std::uint64_t unusual = 0;
};

/// Nearly all of a crowd's updates pass through this loop, so it has no branch and no store to a place that
/// depends on a load: either would keep the processor from overlapping the members.
Sorting sort_block(const Cohort& cohort, std::size_t first, const Mirror& mirror, const Look& look,
                   Roll& roll) {
  const Viewer& viewer = look.viewer;
  const Catalogue& catalogue = viewer.catalogue();
  const Lens::Ring ring = viewer.origin() ? viewer.lens().ring_of(cohort.period) : Lens::Ring{};
  const PartMask watched = ring.parts & ~catalogue.layout.owner_parts;
  const Position origin = viewer.origin().value_or(Position{});
  const UserId user = viewer.user();
  const PartMask parts = cohort.parts;
  const FrameNumber acknowledged = cohort.acknowledged;
  const SlotIndex last_slot = mirror.slots() - 1;
  const Encoder::Style style = roll.style;
  const Encoder& encoder = look.bench.encoder;
  const Member* const members = &cohort.seats[first];
  std::uint64_t* const contents = &roll.contents[first];
  std::uint64_t taken = 0;
  std::uint64_t doubtful = 0;
  std::uint64_t usual = 0;
  std::uint64_t unchanged = 0;
  for (std::size_t seat = std::min(Roll::block, cohort.seats.size() - first); seat-- > 0;) {
    const SlotIndex slot = std::min(members[seat].slot, last_slot);
    const Mirror::Outline& entity = mirror[slot];
    const DVec3 offset = catalogue.offset(origin, entity.position);
    const double squared_distance = dot(offset, offset);
    const int doubts = int{squared_distance <= ring.inner} | int{squared_distance > ring.outer} |
                       int{!entity.is_plain} | int{entity.owner == user} |
                       int{(entity.parts & watched) != parts} | int{members[seat].joined > acknowledged};
    const Encoder::Record record = encoder.recall(style, slot);
    contents[seat] = record.content;
    taken += taken + std::uint64_t{members[seat].slot != no_slot};
    doubtful += doubtful + static_cast<std::uint64_t>(doubts);
    usual += usual + std::uint64_t{record.format == style.usual};
    unchanged += unchanged + std::uint64_t{record.format == Encoder::unchanged};
  }
  const std::uint64_t plain = taken & ~doubtful;
  return {taken & doubtful, plain & usual, plain & ~usual & ~unchanged};
}

void each_seat(std::size_t first, std::uint64_t mask, const auto& visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<SeatIndex>(first + std::countr_zero(mask)));
}

}  // namespace

void View::take_turns(const Look& look) {
  Workbench& bench = look.bench;
  bench.stragglers.clear();
  bench.rolls.clear();
  cohorts_.each_due(look.beat, [&](CohortIndex index) {
    if (cohorts_[index].size != 0 && cohorts_.begin_turn(index, look.beat.frame)) take_turn(index, look);
  });
  if (!look.viewer.has_jumped()) return;
  for (CohortIndex index = 0; index < cohorts_.all().size(); ++index) {
    cohorts_[index].each_member([&](SeatIndex seat, const Member& member) {
      if (!bench.findings.is_known(member.slot)) bench.stragglers.push_back({index, seat});
      bench.findings.set_known(member.slot);
    });
  }
}

void View::take_turn(CohortIndex index, const Look& look) {
  Cohort& cohort = cohorts_[index];
  Workbench& bench = look.bench;
  Roll& roll = bench.rolls.open(index, cohort);
  const SlotIndex none = mirror_->slots();
  for (const Member& member : cohort.seats) bench.findings.set_known(std::min(member.slot, none));
  if (!look.viewer.lens().is_rings) {
    return cohort.each_member([&](SeatIndex seat, const Member& member) {
      fetch_ahead(&(*mirror_)[member.slot]);
      bench.stragglers.push_back({index, seat});
    });
  }
  for (std::size_t first = 0; first < cohort.seats.size(); first += Roll::block) {
    const Sorting sorting = sort_block(cohort, first, *mirror_, look, roll);
    roll.present[first / Roll::block] = sorting.usual;
    each_seat(first, sorting.doubtful | sorting.unusual, [&](SeatIndex seat) {
      mirror_->fetch_values(cohort.seats[seat].slot);
      if (((sorting.doubtful >> (seat - first)) & 1U) != 0)
        cohorts_.fetch_cohorts_of(cohort.seats[seat].slot);
      bench.stragglers.push_back({index, seat});
    });
  }
}

void View::look_at(Place place, const Look& look) {
  Cohort& cohort = cohorts_[place.cohort];
  const Member member = cohorts_[place];
  const Verdict verdict = look.viewer.judge(member.slot, true, look.beat);
  // A teleport does not wait for the cohort's turn.
  const bool may_wait = verdict.due != 0 || !(*mirror_)[member.slot].has_teleported;
  if (may_wait && cohort.suits(verdict) &&
      (cohort.latest != look.beat.frame || send_member(cohort, place, member, look.bench)))
    return;
  cohort.remove(place.seat);
  const FrameNumber base = verdict.wanted == cohort.parts ? cohort.base_of(member) : 0;
  if (!may_wait || !join({member.slot, member.handle, base}, verdict, look))
    look_at(make_holding(cohorts_[place.cohort], member), look);
}

bool View::join(Member member, const Verdict& verdict, const Look& look) {
  const FrameNumber frame = look.beat.frame;
  // One that the client lacks cannot wait for the cohort's turn.
  if (verdict.wanted == 0 || !verdict.is_even || frame < strained_until_ ||
      (member.base == 0 && verdict.due == 0))
    return false;
  const std::optional<CohortIndex> index = cohorts_.index_for(member.slot, verdict.wanted, verdict.period);
  if (!index || cohorts_[*index].is_full()) return false;
  Cohort& cohort = cohorts_[*index];
  // An empty one has let its turn pass.
  if (verdict.due != 0 && cohorts_.begin_turn(*index, frame)) look.bench.rolls.open(*index, cohort);
  const Place place{*index, cohort.vacant_seat()};
  member.joined = frame;
  if (cohort.latest == frame && !send_member(cohort, place, member, look.bench)) return false;
  cohort.add(place.seat, member);
  return true;
}

Row View::make_holding(const Cohort& cohort, const Member& member) {
  const FrameNumber base = cohort.base_of(member);
  return holdings_.add({.parts = cohort.parts,
                        .slot = member.slot,
                        .handle = member.handle,
                        .since = mirror_->frame(),
                        .sent = std::max(cohort.latest, base),
                        .stage = base == 0 ? Holding::Stage::entering : Holding::Stage::held,
                        // It will not hear what becomes of the cohort's turns.
                        .is_pressing = cohort.latest > base},
                       base);
}

std::vector<Row> View::disband() {
  std::vector<Row> rows;
  for (const Cohort& cohort : cohorts_.all())
    cohort.each_member(
        [&](SeatIndex /*seat*/, const Member& member) { rows.push_back(make_holding(cohort, member)); });
  cohorts_.clear();
  return rows;
}

}  // namespace shardless::gateway
