// The common case of `View::look_at`, for bands: an entity that the client has, whose turn it is, and that
// stays in view. It goes in passes whose stores have known addresses, so that the processor can overlap their
// cache misses.

#include "gateway/view.hpp"

namespace shardless::gateway {

void View::find_rings(const Viewer& viewer, FrameNumber frame, std::span<Glance> glances) const {
  const Catalogue& catalogue = viewer.catalogue();
  const std::span<const Lens::Watch> rings{viewer.lens().watches};
  const PartMask watched = rings.front().parts & ~catalogue.layout.owner_parts;
  const Position origin = *viewer.origin();
  const UserId user = viewer.user();
  for (Glance& glance : glances) {
    const Mirror::Outline& entity = (*mirror_)[glance.slot];
    const DVec3 offset = catalogue.offset(origin, entity.position);
    const double squared_distance = dot(offset, offset);
    const Lens::Watch* ring = rings.data();
    for (const Lens::Watch& inner : rings.first(rings.size() - 1))
      ring += squared_distance > inner.squared_radius[1] ? 1 : 0;
    const bool is_plain = entity.fate == Mirror::Fate::present && entity.is_placed &&
                          !entity.is_always_relevant && entity.owner != user &&
                          (entity.parts & watched) == glance.parts;
    glance.period = ring->period;
    glance.weight = ring->weight;
    glance.is_steady = glance.is_steady && is_plain && squared_distance <= ring->squared_radius[1];
  }
  for (Glance& glance : glances)
    glance.is_steady = glance.is_steady && (glance.slot + frame) % glance.period == 0;
}

void View::find_stale_parts(FrameNumber frame, std::span<Glance> glances) {
  for (Glance& glance : glances) {
    if (!glance.is_steady) continue;
    Holding& holding = *glance.holding;
    const FrameNumber* changes = mirror_->changes(glance.slot);
    const FrameNumber known = arrived(holding);
    PartMask stale = 0;
    FrameNumber base = frame;
    FrameNumber newest = 0;
    replicate::each_part(glance.parts, [&](unsigned part) {
      const FrameNumber acknowledged = std::max(holding.acknowledged()[part], known);
      const auto is_stale = static_cast<FrameNumber>(changes[part] > acknowledged);
      const FrameNumber as_of = std::max(acknowledged, frame * (1 - is_stale));
      holding.acknowledged()[part] = as_of;
      stale |= PartMask{is_stale} << part;
      base = std::min(base, as_of);
      newest = std::max(newest, changes[part]);
    });
    glance.parts = newest > holding.sent || !holding.is_covered ? stale : 0;
    glance.base = base;
  }
}

void View::look_at_steady(const Viewer& viewer, FrameNumber frame, Workbench& bench) {
  if (bench.glances.size() < bench.due.size()) bench.glances.resize(bench.due.size());
  const auto glances = std::span{bench.glances}.first(bench.due.size());
  for (std::size_t index = 0; index < glances.size(); ++index) {
    Holding& holding = holdings_[bench.due[index]];
    Glance& glance = glances[index];
    glance.holding = &holding;
    glance.parts = holding.parts;
    // A vacant one is looked at for nothing, as the avatar.
    glance.slot = holding.slot != no_slot ? holding.slot : viewer.self();
    glance.is_steady =
        holding.stage == Holding::Stage::held && !holding.is_pressing && !holding.is_in_message;
  }
  find_rings(viewer, frame, glances);
  find_stale_parts(frame, glances);

  bench.updates.resize(glances.size());
  Update* update = bench.updates.data();
  Handle* other = bench.due.data();
  for (std::size_t index = 0; index < glances.size(); ++index) {
    const Glance& glance = glances[index];
    const Handle handle = bench.due[index];
    if (!glance.is_steady) {
      *other++ = handle;
      continue;
    }
    bench.visited[glance.slot] = bench.visit;
    holdings_.set_turn(handle, frame + std::min(glance.period, Holdings::max_wait));
    if (glance.parts == 0) continue;
    update->record = bench.encoder.record(glance.slot, glance.parts, glance.base, glance.period);
    update->handle = handle;
    update->is_complete = true;
    update->priority = glance.weight;
    ++update;
  }
  bench.updates.resize(update - bench.updates.data());
  bench.due.resize(other - bench.due.data());
}

}  // namespace shardless::gateway
