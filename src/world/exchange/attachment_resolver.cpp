#include "world/exchange/attachment_resolver.hpp"

#include <set>

namespace shardless {

void AttachmentResolver::send_links(WorkerState& worker) {
  for (const auto& cell : worker.owned_cells) {
    for (const UnresolvedLink& link : std::exchange(cell->data.unresolved_links, {}))
      encode(worker.round.note(RecordKind::unresolved_links), link);
  }
}

bool AttachmentResolver::receive_links(const WorkerState& worker) {
  links_.clear();
  worker.round.each_record(RecordKind::unresolved_links, [&](ByteReader& in, WorkerIndex) {
    const auto link = decode<UnresolvedLink>(in);
    links_[link.child] = link;
  });
  return !links_.empty();
}

void AttachmentResolver::send_roots(WorkerState& worker) const {
  std::set<EntityId> parents;
  for (const auto& [child, link] : links_) parents.insert(link.parent);
  for (const EntityId parent : parents) {
    const OwnedCell* cell = worker.messaging.directory.owned_cell_of(parent);
    const auto root = cell != nullptr ? root_of(cell->data, parent) : std::nullopt;
    if (root) encode(worker.round.note(RecordKind::roots), std::pair{parent, *root});
  }
}

std::vector<LinkResolution> AttachmentResolver::orphaned_links() const {
  std::vector<UnresolvedLink> orphans;
  std::vector<UnresolvedLink> others;
  for (const auto& [child, link] : links_)
    (links_.contains(link.parent) || roots_.contains(link.parent) ? others : orphans).push_back(link);
  add_further_orphans(orphans, others);
  std::vector<LinkResolution> resolutions;
  for (const UnresolvedLink& link : orphans)
    resolutions.push_back({link.child, LinkResolution::Kind::no_parent});
  return resolutions;
}

/// Of a cycle, the links that were made in this tick are refused.
std::vector<LinkResolution> AttachmentResolver::refused_links() const {
  std::vector<LinkResolution> resolutions = orphaned_links();
  absl::flat_hash_map<EntityId, EntityId> reached_from;
  for (const auto& [start, link] : links_) {
    EntityId next = start;
    while (links_.contains(next) && reached_from.try_emplace(next, start).second)
      next = links_.at(next).parent;
    const bool closes_cycle =
        reached_from.at(start) == start && links_.contains(next) && reached_from.at(next) == start;
    if (!closes_cycle) continue;
    EntityId member = next;
    do {
      if (links_.at(member).is_new) resolutions.push_back({member, LinkResolution::Kind::cycle});
      member = links_.at(member).parent;
    } while (member != next);
  }
  return resolutions;
}

std::vector<LinkResolution> AttachmentResolver::accepted_links() {
  std::vector<LinkResolution> resolutions;
  for (const auto& [start, link] : links_) {
    const std::size_t first = resolutions.size();
    EntityId next = start;
    for (; !roots_.contains(next); next = links_.at(next).parent)
      resolutions.push_back({next, LinkResolution::Kind::accepted});
    const ChainRoot root = roots_.at(next);
    for (LinkResolution& resolution : std::span{resolutions}.subspan(first))
      resolution.root = roots_[resolution.child] = root;
  }
  return resolutions;
}

bool AttachmentResolver::resolve(WorkerState& worker) {
  roots_.clear();
  worker.round.each_record(RecordKind::roots, [&](ByteReader& in, WorkerIndex) {
    roots_.insert(decode<std::pair<EntityId, ChainRoot>>(in));
  });
  std::vector<LinkResolution> resolutions = refused_links();
  const bool all_hold = resolutions.empty();
  if (all_hold) resolutions = accepted_links();

  absl::flat_hash_map<const OwnedCell*, std::vector<LinkResolution>> by_cell;
  for (const LinkResolution& resolution : resolutions)
    by_cell[worker.messaging.directory.owned_cell_of(resolution.child)].push_back(resolution);
  worker.each_cell_in_parallel([&](OwnedCell& cell) {
    if (const auto own = by_cell.find(&cell); own != by_cell.end()) apply_resolutions(cell.data, own->second);
  });
  return all_hold;
}

}  // namespace shardless
