#include "gateway/interest/due_lists.hpp"

namespace shardless::gateway {
namespace {

bool names_entities(const CompiledInterest::Node& node) {
  return node.kind == NodeKind::self || node.kind == NodeKind::entity || node.kind == NodeKind::referenced;
}

SlotGrid::Sector sector_of(const Viewer& viewer, const CompiledInterest::Node& shape) {
  if (shape.kind != NodeKind::cone || viewer.replication_schema().plan.world.dimensions != 2 ||
      viewer.self() == no_slot)
    return {};
  return {DVec2{viewer.direction_of(shape)}, shape.cosine};
}

}  // namespace

void DueLists::begin(const SendRound& beat) {
  beat_ = beat;
  by_key_.clear();
  always_relevant_.clear();
  for (SlotIndex slot = 0; entity_cache_->has_always_relevant() && slot < entity_cache_->slots(); ++slot) {
    if ((*entity_cache_)[slot].is_always_relevant) always_relevant_.push_back(slot);
  }
}

void DueLists::prepare(const Viewer& viewer) {
  const CompiledInterest& compiled_interest = viewer.compiled_interest();
  const bool needs_due = std::exchange(compiled_interest.listed_in, beat_.frame) != beat_.frame;
  const bool needs_full = (viewer.has_jumped() || compiled_interest.has_nearest) &&
                          std::exchange(compiled_interest.fully_listed_in, beat_.frame) != beat_.frame;
  if (!needs_due && !needs_full) return;
  for (const CompiledInterest::Watch& watch : compiled_interest.watches) {
    for (const CompiledInterest::Cover& cover : watch.covers) {
      if (names_entities(cover.node)) continue;
      if (needs_due) cover.due_list = list_for(cover.node, watch.period);
      if (needs_due && !entity_cache_->urgent().empty()) cover.urgent_list = list_for(cover.node, urgent);
      if (needs_full) cover.full_list = list_for(cover.node, 1);
    }
  }
}

void DueLists::pick_slots(std::uint32_t period) {
  picked_.clear();
  if (period == urgent) return picked_.assign(entity_cache_->urgent().begin(), entity_cache_->urgent().end());
  for (std::uint32_t phase = 0; phase < std::min(beat_.frames, period); ++phase) {
    for (SlotIndex slot = (phase + period - (beat_.frame % period)) % period; slot < entity_cache_->slots();
         slot += period) {
      if ((*entity_cache_)[slot].fate == EntityCache::Fate::present) picked_.push_back(slot);
    }
  }
}

std::optional<std::uint64_t> DueLists::value_in(const CompiledInterest::Node& node, SlotIndex slot) const {
  const EntityCache::Outline& entity = (*entity_cache_)[slot];
  if (node.kind == NodeKind::everything) return 0;
  if (node.kind == NodeKind::owned)
    return entity.owner != UserId{} ? std::optional{entity.owner.value} : std::nullopt;
  if (node.kind == NodeKind::has)
    return entity.kind->components.has(static_cast<TypeIndex>(node.component)) ? std::optional{0}
                                                                               : std::nullopt;
  const TrackedValue* tracks = entity_cache_->tracks(slot, node.component);
  return tracks != nullptr ? std::optional{node.compared(tracks[node.leaf].value())} : std::nullopt;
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
        period == urgent ? entity_cache_->teleport_origins() : std::span<const EntityCache::Origin>{};
    // Between a half and the whole of the radius.
    list.grid.build(*entity_cache_, picked_, origins, std::ldexp(0.5, static_cast<int>(level)));
    return entry->second;
  }
  list.by_value.clear();
  for (const SlotIndex slot : picked_) {
    if (const auto value = value_in(node, slot)) list.by_value.emplace_back(*value, slot);
    if (node.kind == NodeKind::owned && (*entity_cache_)[slot].has_second_owner)
      list.by_value.emplace_back(entity_cache_->second_owner(slot).value, slot);
  }
  if (!std::ranges::is_sorted(list.by_value)) std::ranges::sort(list.by_value);
  return entry->second;
}

void DueLists::search(const Viewer& viewer, const CompiledInterest::Node& node, std::uint32_t list,
                      bool leaving_too, SearchResults& found) const {
  const auto add = [&](std::uint64_t id) {
    if (const SlotIndex slot = entity_cache_->find({id}); slot != no_slot) found.add(slot);
  };
  if (node.is_shape()) {
    const std::optional<Position> centre = viewer.centre_of(node);
    // Rounding must not hide what lies just on the edge.
    const double radius = (node.outer_radius() + (leaving_too ? 2 * node.margin : 0)) * (1 + 1e-9);
    const SlotGrid::Sector sector = leaving_too ? SlotGrid::Sector{} : sector_of(viewer, node);
    if (centre)
      replication_schema_->each_image(
          *centre, radius, [&](DVec2 image) { lists_[list].grid.find(image, radius, sector, found); });
  } else if (node.kind == NodeKind::entity) {
    add(node.value);
  } else if (node.kind == NodeKind::referenced) {
    for (const auto& [id, field] : viewer.references()) add(id);
  } else if (node.kind != NodeKind::self) {
    std::optional<std::uint64_t> value = node.kind == NodeKind::owned ? viewer.user().value : 0;
    if (node.kind == NodeKind::equals || node.kind == NodeKind::same) value = viewer.value_of(node);
    if (!value) return;
    for (const auto& [same, slot] : std::ranges::equal_range(lists_[list].by_value, *value, {},
                                                             &std::pair<std::uint64_t, SlotIndex>::first))
      found.add(slot);
  }
}

void DueLists::search(const Viewer& viewer, SearchResults& found) const {
  if (viewer.self() != no_slot) found.add(viewer.self());
  for (const SlotIndex slot : always_relevant_) found.add(slot);
  for (const SlotIndex slot : viewer.nearest_changes) found.add(slot);
  const CompiledInterest& compiled_interest = viewer.compiled_interest();
  for (const CompiledInterest::Watch& watch : compiled_interest.watches) {
    if (watch.nearest != 0) {
      for (const SlotIndex slot : viewer.nearest[&watch - compiled_interest.watches.data()]) found.add(slot);
      continue;
    }
    for (const CompiledInterest::Cover& cover : watch.covers) {
      search(viewer, cover.node, viewer.has_jumped() ? cover.full_list : cover.due_list, false, found);
      if (!entity_cache_->urgent().empty() && !names_entities(cover.node))
        search(viewer, cover.node, cover.urgent_list, true, found);
    }
  }
}

void DueLists::choose_nearest(Viewer& viewer, std::size_t watch_index, bool is_anew,
                              SearchResults& scratch) const {
  const CompiledInterest::Watch& watch = viewer.compiled_interest().watches[watch_index];
  const std::vector<SlotIndex> former = std::exchange(viewer.nearest[watch_index], {});
  scratch.begin(entity_cache_->slots());
  for (const SlotIndex slot : former) scratch.add(slot);
  for (const CompiledInterest::Cover& cover : watch.covers)
    search(viewer, cover.node, is_anew ? cover.full_list : cover.urgent_list, true, scratch);

  // Ids settle ties, since slots depend on the layout.
  std::vector<std::tuple<double, EntityId, SlotIndex>> ranked;
  for (const SlotIndex slot : scratch.found()) {
    const EntityCache::Outline& entity = (*entity_cache_)[slot];
    if (viewer.origin() && entity.is_placed && entity.fate == EntityCache::Fate::present &&
        viewer.matches(watch.nodes.data(), slot, std::ranges::binary_search(former, slot)))
      ranked.emplace_back(length(replication_schema_->offset(*viewer.origin(), entity.position)),
                          entity_cache_->id(slot), slot);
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
  const auto is_urgent = [&](SlotIndex slot) { return (*entity_cache_)[slot].is_urgent; };
  for (std::size_t index = 0; index < viewer.nearest.size(); ++index) {
    const CompiledInterest::Watch& watch = viewer.compiled_interest().watches[index];
    if (watch.nearest == 0) continue;
    const bool is_anew = viewer.has_jumped() || beat_.phase(viewer.self(), watch.period) < beat_.frames ||
                         std::ranges::any_of(viewer.nearest[index], is_urgent);
    if (is_anew || !entity_cache_->urgent().empty()) choose_nearest(viewer, index, is_anew, scratch);
  }
  std::ranges::sort(viewer.nearest_changes);
}

}  // namespace shardless::gateway
