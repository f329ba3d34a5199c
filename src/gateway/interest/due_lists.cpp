#include "gateway/interest/due_lists.hpp"

namespace shardless::gateway {
namespace {

bool names_entities(const CompiledInterest::Node& node) {
  return node.kind == NodeKind::self || node.kind == NodeKind::entity || node.kind == NodeKind::referenced;
}

SlotGrid::Sector sector_of(const Viewer& viewer, const CompiledInterest::Node& shape) {
  if (shape.kind != NodeKind::cone || viewer.schema().plan.world.dimensions != 2 || viewer.self() == no_slot)
    return {};
  return {DVec2{viewer.direction_of(shape)}, shape.cosine};
}

}  // namespace

void DueLists::begin(const SendRound& round) {
  round_ = round;
  by_key_.clear();
  always_relevant_.clear();
  for (SlotIndex slot = 0; entities_->has_always_relevant() && slot < entities_->slots(); ++slot) {
    if ((*entities_)[slot].is_always_relevant) always_relevant_.add(*entities_, slot, 0);
  }
  always_relevant_.sort();
}

void DueLists::prepare(const Viewer& viewer) {
  const CompiledInterest& interest = viewer.interest();
  const bool needs_due = std::exchange(interest.listed_in, round_.frame) != round_.frame;
  const bool needs_full = (viewer.needs_full_scan() || interest.has_nearest) &&
                          std::exchange(interest.fully_listed_in, round_.frame) != round_.frame;
  if (!needs_due && !needs_full) return;
  for (const CompiledInterest::Watch& watch : interest.watches) {
    for (const CompiledInterest::CandidateSource& source : watch.sources) {
      if (names_entities(source.node)) continue;
      if (needs_due) source.due_list = list_for(source.node, watch.period);
      if (needs_due && !entities_->urgent().empty()) source.urgent_list = list_for(source.node, urgent);
      if (needs_full) source.full_list = list_for(source.node, 1);
    }
  }
}

void DueLists::pick_slots(std::uint32_t period) {
  picked_.clear();
  if (period == urgent) return picked_.assign(entities_->urgent().begin(), entities_->urgent().end());
  for (std::uint32_t phase = 0; phase < std::min(round_.frames, period); ++phase) {
    for (SlotIndex slot = (phase + period - (round_.frame % period)) % period; slot < entities_->slots();
         slot += period) {
      if ((*entities_)[slot].state == EntityCache::State::present) picked_.push_back(slot);
    }
  }
}

std::optional<std::uint64_t> DueLists::value_in(const CompiledInterest::Node& node, SlotIndex slot) const {
  const EntityCache::Entry& entity = (*entities_)[slot];
  if (node.kind == NodeKind::everything) return 0;
  if (node.kind == NodeKind::owned)
    return entity.owner != UserId{} ? std::optional{entity.owner.value} : std::nullopt;
  if (node.kind == NodeKind::has)
    return entity.archetype->components.has(static_cast<TypeIndex>(node.component)) ? std::optional{0}
                                                                                    : std::nullopt;
  const TrackedValue* leaf_values = entities_->leaf_values(slot, node.component);
  return leaf_values != nullptr ? std::optional{node.compared(leaf_values[node.leaf].value())} : std::nullopt;
}

std::uint32_t DueLists::list_for(const CompiledInterest::Node& node, std::uint32_t period) {
  const std::uint32_t level = protocol::width_of(static_cast<std::uint64_t>(node.outer_radius()));
  const auto key = node.is_shape() ? std::tuple{period, NodeKind::sphere, level, 0U}
                                   : std::tuple{period, node.kind, node.component, node.leaf};
  const auto [entry, is_new] = by_key_.try_emplace(key, static_cast<std::uint32_t>(by_key_.size()));
  if (!is_new) return entry->second;
  if (lists_.size() < by_key_.size()) lists_.emplace_back();
  List& list = lists_[entry->second];
  pick_slots(period);
  if (node.is_shape()) {
    const auto origins =
        period == urgent ? entities_->teleport_origins() : std::span<const EntityCache::Origin>{};
    // Between a half and the whole of the radius.
    list.grid.build(*entities_, picked_, origins, std::ldexp(0.5, static_cast<int>(level)));
    return entry->second;
  }
  list.by_value.clear();
  for (const SlotIndex slot : picked_) {
    if (const auto value = value_in(node, slot)) list.by_value.add(*entities_, slot, *value);
    if (node.kind == NodeKind::owned && (*entities_)[slot].has_second_owner)
      list.by_value.add(*entities_, slot, entities_->second_owner(slot).value);
  }
  list.by_value.sort();
  return entry->second;
}

void DueLists::search(const Viewer& viewer, const CompiledInterest::Node& node, std::uint32_t list,
                      bool leaving_too, SearchResults& found) const {
  const auto add = [&](std::uint64_t id) {
    if (const SlotIndex slot = entities_->find({id}); slot != no_slot) found.add(slot);
  };
  if (node.is_shape()) {
    const std::optional<Position> centre = viewer.centre_of(node);
    // Rounding must not hide what lies just on the edge.
    const double radius = (node.outer_radius() + (leaving_too ? 2 * node.margin : 0)) * (1 + 1e-9);
    const SlotGrid::Sector sector = leaving_too ? SlotGrid::Sector{} : sector_of(viewer, node);
    if (centre)
      schema_->each_image(*centre, radius, [&](DVec2 image) {
        lists_[list].grid.find(viewer.space(), image, radius, sector, found);
      });
  } else if (node.kind == NodeKind::entity) {
    add(node.value);
  } else if (node.kind == NodeKind::referenced) {
    for (const auto& [id, field] : viewer.references()) add(id);
  } else if (node.kind != NodeKind::self) {
    std::optional<std::uint64_t> value = node.kind == NodeKind::owned ? viewer.user().value : 0;
    if (node.kind == NodeKind::equals || node.kind == NodeKind::same) value = viewer.value_of(node);
    if (value) lists_[list].by_value.find(viewer.space(), *value, found);
  }
}

void DueLists::search(const Viewer& viewer, SearchResults& found) const {
  if (viewer.self() != no_slot) found.add(viewer.self());
  always_relevant_.find(viewer.space(), 0, found);
  for (const auto& [former, slot] : entities_->changes_from(viewer.space())) found.add(slot);
  for (const SlotIndex slot : viewer.nearest_changes) found.add(slot);
  const CompiledInterest& interest = viewer.interest();
  for (const CompiledInterest::Watch& watch : interest.watches) {
    if (watch.nearest != 0) {
      for (const SlotIndex slot : viewer.nearest[&watch - interest.watches.data()]) found.add(slot);
      continue;
    }
    for (const CompiledInterest::CandidateSource& source : watch.sources) {
      search(viewer, source.node, viewer.needs_full_scan() ? source.full_list : source.due_list, false,
             found);
      if (!entities_->urgent().empty() && !names_entities(source.node))
        search(viewer, source.node, source.urgent_list, true, found);
    }
  }
}

void DueLists::choose_nearest(Viewer& viewer, std::size_t watch_index, bool from_scratch,
                              SearchResults& scratch) const {
  const CompiledInterest::Watch& watch = viewer.interest().watches[watch_index];
  const std::vector<SlotIndex> former = std::exchange(viewer.nearest[watch_index], {});
  scratch.begin(entities_->slots());
  for (const SlotIndex slot : former) scratch.add(slot);
  for (const CompiledInterest::CandidateSource& source : watch.sources)
    search(viewer, source.node, from_scratch ? source.full_list : source.urgent_list, true, scratch);

  // Ids settle ties, since slots depend on the layout.
  std::vector<std::tuple<double, EntityId, SlotIndex>> ranked;
  for (const SlotIndex slot : scratch.found()) {
    const EntityCache::Entry& entity = (*entities_)[slot];
    if (viewer.origin() && entity.is_placed && entity.state == EntityCache::State::present &&
        entities_->is_seen_from(viewer.space(), slot) &&
        viewer.matches(watch.nodes.data(), slot, std::ranges::binary_search(former, slot)))
      ranked.emplace_back(length(schema_->offset(*viewer.origin(), entity.position)), entities_->id(slot),
                          slot);
  }
  const auto count = static_cast<std::ptrdiff_t>(std::min<std::size_t>(watch.nearest, ranked.size()));
  std::ranges::nth_element(ranked, ranked.begin() + count);
  std::vector<SlotIndex>& chosen = viewer.nearest[watch_index];
  for (const auto& [distance, id, slot] : std::span{ranked}.first(count)) chosen.push_back(slot);
  std::ranges::sort(chosen);
  std::ranges::set_symmetric_difference(former, chosen, std::back_inserter(viewer.nearest_changes));
}

void DueLists::choose_nearest(Viewer& viewer, SearchResults& scratch) const {
  viewer.nearest_changes.clear();
  const auto is_urgent = [&](SlotIndex slot) { return (*entities_)[slot].is_urgent; };
  for (std::size_t index = 0; index < viewer.nearest.size(); ++index) {
    const CompiledInterest::Watch& watch = viewer.interest().watches[index];
    if (watch.nearest == 0) continue;
    const bool from_scratch = viewer.needs_full_scan() ||
                              round_.phase(viewer.self(), watch.period) < round_.frames ||
                              std::ranges::any_of(viewer.nearest[index], is_urgent);
    if (from_scratch || !entities_->urgent().empty()) choose_nearest(viewer, index, from_scratch, scratch);
  }
  std::ranges::sort(viewer.nearest_changes);
}

}  // namespace shardless::gateway
