#include "world/exchange/attachment_resolver.hpp"

#include <set>

namespace shardless {

void AttachmentResolver::announce(WorkerState& worker) {
  for (const auto& owned_cell : worker.owned_cells) {
    for (const UnresolvedLink& link : std::exchange(owned_cell->data.loose_links, {}))
      encode(worker.round.note(RecordKind::loose_links), link);
  }
}

bool AttachmentResolver::listen(const WorkerState& worker) {
  links_.clear();
  worker.round.each_record(RecordKind::loose_links, [&](ByteReader& in, WorkerIndex) {
    const auto link = decode<UnresolvedLink>(in);
    links_[link.child] = link;
  });
  return !links_.empty();
}

void AttachmentResolver::answer(WorkerState& worker) const {
  std::set<EntityId> parents;
  for (const auto& [child, link] : links_) parents.insert(link.parent);
  for (const EntityId parent : parents) {
    const OwnedCell* owned_cell = worker.post.directory.owned_cell_of(parent);
    const auto root = owned_cell != nullptr ? root_position(owned_cell->data, parent) : std::nullopt;
    if (root) encode(worker.round.note(RecordKind::roots), std::pair{parent, *root});
  }
}

/// Of a cycle, the links that were made in this tick are refused.
std::vector<LinkResolution> AttachmentResolver::refusals() const {
  std::vector<LinkResolution> verdicts;
  std::map<EntityId, EntityId> reached_from;
  for (const auto& [start, link] : links_) {
    if (!links_.contains(link.parent) && !roots_.contains(link.parent))
      verdicts.push_back({start, LinkResolution::Kind::no_parent});
    EntityId next = start;
    while (links_.contains(next) && reached_from.try_emplace(next, start).second)
      next = links_.at(next).parent;
    const bool closes_cycle =
        reached_from.at(start) == start && links_.contains(next) && reached_from.at(next) == start;
    if (!closes_cycle) continue;
    EntityId member = next;
    do {
      if (links_.at(member).is_new) verdicts.push_back({member, LinkResolution::Kind::cycle});
      member = links_.at(member).parent;
    } while (member != next);
  }
  return verdicts;
}

std::vector<LinkResolution> AttachmentResolver::joins() {
  std::vector<LinkResolution> verdicts;
  for (const auto& [start, link] : links_) {
    const std::size_t first = verdicts.size();
    EntityId next = start;
    for (; !roots_.contains(next); next = links_.at(next).parent)
      verdicts.push_back({next, LinkResolution::Kind::joins});
    for (LinkResolution& verdict : std::span{verdicts}.subspan(first))
      verdict.root = roots_[verdict.child] = roots_.at(next);
  }
  return verdicts;
}

bool AttachmentResolver::resolve(WorkerState& worker) {
  roots_.clear();
  worker.round.each_record(RecordKind::roots, [&](ByteReader& in, WorkerIndex) {
    roots_.insert(decode<std::pair<EntityId, Position>>(in));
  });
  std::vector<LinkResolution> verdicts = refusals();
  const bool all_hold = verdicts.empty();
  if (all_hold) verdicts = joins();

  absl::flat_hash_map<const OwnedCell*, std::vector<LinkResolution>> by_owned_cell;
  for (const LinkResolution& verdict : verdicts)
    by_owned_cell[worker.post.directory.owned_cell_of(verdict.child)].push_back(verdict);
  worker.each_owned_cell_in_parallel([&](OwnedCell& owned_cell) {
    if (const auto own = by_owned_cell.find(&owned_cell); own != by_owned_cell.end())
      apply_resolutions(owned_cell.data, own->second);
  });
  return all_hold;
}

}  // namespace shardless
