// The calls of `View` for the entities that are in cohorts.

#include "gateway/view.hpp"

namespace shardless::gateway {
namespace {

/// Returns false if it is too large to go with the others.
bool send_member(Cohort& cohort, const Member& member, Workbench& bench) {
  const Encoder::Record record = bench.encoder.news(
      bench.encoder.style_for({cohort.parts, cohort.base_of(member), cohort.sent_of(member), cohort.period}),
      member.slot);
  if (record.is_written()) bench.writer.add_member(member.handle, record);
  if (record.format == Encoder::on_its_way) cohort.relies_on_earlier = true;
  return record.format != Encoder::too_large;
}

/// Fills `bench.recalled`. A member's is `unknown` unless it plainly stays in its band, and another client
/// has needed the same record. Nearly all of a crowd's updates pass through this loop, so it has no branch
/// and no store to a place that depends on a load: either would keep the processor from overlapping the
/// members.
void recall_records(const Cohort& cohort, const Mirror& mirror, const Look& look) {
  const Viewer& viewer = look.viewer;
  const Catalogue& catalogue = viewer.catalogue();
  const Lens::Ring ring = viewer.origin() ? viewer.lens().ring_of(cohort.period) : Lens::Ring{};
  const PartMask watched = ring.parts & ~catalogue.layout.owner_parts;
  const Position origin = viewer.origin().value_or(Position{});
  const UserId user = viewer.user();
  const PartMask parts = cohort.parts;
  const FrameNumber acknowledged = cohort.acknowledged;
  Encoder& encoder = look.bench.encoder;
  const Encoder::Style style =
      encoder.style_for({parts, acknowledged, std::max(acknowledged, cohort.covered), cohort.period});
  Encoder::Record* recalled = look.bench.recalled.data();
  for (const Member& member : cohort.members) {
    const Mirror::Outline& entity = mirror[member.slot];
    const DVec3 offset = catalogue.offset(origin, entity.position);
    const double squared_distance = dot(offset, offset);
    const int doubts = int{squared_distance <= ring.inner} | int{squared_distance > ring.outer} |
                       int{!entity.is_plain} | int{entity.owner == user} |
                       int{(entity.parts & watched) != parts} | int{member.joined > acknowledged};
    *recalled = encoder.recall(style, member.slot);
    recalled->format |= static_cast<std::uint32_t>(-doubts);
    ++recalled;
  }
}

}  // namespace

void View::take_turns(const Look& look) {
  Workbench& bench = look.bench;
  bench.stragglers.clear();
  cohorts_.each_due(look.beat, [&](CohortIndex index) {
    if (!cohorts_[index].members.empty() && cohorts_.begin_turn(index, look.beat.frame))
      take_turn(index, look);
  });
  if (!look.viewer.has_jumped()) return;
  for (CohortIndex index = 0; index < cohorts_.all().size(); ++index) {
    for (const Member& member : cohorts_[index].members) {
      if (!bench.findings.is_known(member.slot)) bench.stragglers.emplace_back(index, member);
      bench.findings.set_known(member.slot);
    }
  }
}

void View::take_turn(CohortIndex index, const Look& look) {
  Cohort& cohort = cohorts_[index];
  Workbench& bench = look.bench;
  const std::span<const Member> members{cohort.members};
  for (const Member& member : members) bench.findings.set_known(member.slot);
  if (!look.viewer.lens().is_rings) {
    for (const Member& member : members) {
      fetch_ahead(&(*mirror_)[member.slot]);
      bench.stragglers.emplace_back(index, member);
    }
    return;
  }
  recall_records(cohort, *mirror_, look);
  for (std::size_t place = 0; place < members.size(); ++place) {
    const Encoder::Record& record = bench.recalled[place];
    if (record.is_written()) [[likely]] {
      bench.writer.add_member(members[place].handle, record);
    } else if (record.format >= Encoder::too_large) {
      mirror_->fetch_values(members[place].slot);
      cohorts_.fetch_cohorts_of(members[place].slot);
      bench.stragglers.emplace_back(index, members[place]);
    } else if (record.format == Encoder::on_its_way) {
      cohort.relies_on_earlier = true;
    }
  }
}

void View::look_at(CohortIndex index, const Member& member, const Look& look) {
  Cohort& cohort = cohorts_[index];
  const Verdict verdict = look.viewer.judge(member.slot, true, look.beat);
  if (cohort.suits(verdict) && (cohort.latest != look.beat.frame || send_member(cohort, member, look.bench)))
    return;
  cohort.remove(member.slot);
  const FrameNumber base = verdict.wanted == cohort.parts ? cohort.base_of(member) : 0;
  if (!join({member.slot, member.handle, base}, verdict, look))
    look_at(make_holding(cohorts_[index], member), look);
}

bool View::join(Member member, const Verdict& verdict, const Look& look) {
  const FrameNumber frame = look.beat.frame;
  // One that the client lacks cannot wait for the cohort's turn.
  if (verdict.wanted == 0 || !verdict.is_even || frame < strained_until_ ||
      (member.base == 0 && verdict.due == 0))
    return false;
  const std::optional<CohortIndex> index = cohorts_.index_for(member.slot, verdict.wanted, verdict.period);
  if (!index || cohorts_[*index].members.size() == Cohort::max_members) return false;
  // An empty one has let its turn pass.
  if (verdict.due != 0) cohorts_.begin_turn(*index, frame);
  Cohort& cohort = cohorts_[*index];
  member.joined = frame;
  if (cohort.latest == frame && !send_member(cohort, member, look.bench)) return false;
  cohort.add(member);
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
  for (const Cohort& cohort : cohorts_.all()) {
    for (const Member& member : cohort.members) rows.push_back(make_holding(cohort, member));
  }
  cohorts_.clear();
  return rows;
}

}  // namespace shardless::gateway
