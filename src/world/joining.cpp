#include "world/joining.hpp"

#include <set>

namespace shardless {

void Joining::announce(WorkerState& worker) {
  for (const auto& site : worker.sites) {
    for (const LooseLink& link : std::exchange(site->data.loose_links, {}))
      encode(worker.round.note(Section::loose_links), link);
  }
}

bool Joining::listen(const WorkerState& worker) {
  links_.clear();
  worker.round.each_record(Section::loose_links, [&](ByteReader& in, WorkerIndex) {
    const auto link = decode<LooseLink>(in);
    links_[link.child] = link;
  });
  return !links_.empty();
}

void Joining::answer(WorkerState& worker) const {
  std::set<EntityId> parents;
  for (const auto& [child, link] : links_) parents.insert(link.parent);
  for (const EntityId parent : parents) {
    const Site* site = worker.post.directory.site_of(parent);
    const auto root = site != nullptr ? root_position(site->data, parent) : std::nullopt;
    if (root) encode(worker.round.note(Section::roots), std::pair{parent, *root});
  }
}

/// Of a cycle, the links that were made in this tick are refused.
std::vector<Verdict> Joining::refusals() const {
  std::vector<Verdict> verdicts;
  std::map<EntityId, EntityId> reached_from;
  for (const auto& [start, link] : links_) {
    if (!links_.contains(link.parent) && !roots_.contains(link.parent))
      verdicts.push_back({start, Verdict::Kind::no_parent});
    EntityId next = start;
    while (links_.contains(next) && reached_from.try_emplace(next, start).second)
      next = links_.at(next).parent;
    const bool closes_cycle =
        reached_from.at(start) == start && links_.contains(next) && reached_from.at(next) == start;
    if (!closes_cycle) continue;
    EntityId member = next;
    do {
      if (links_.at(member).is_new) verdicts.push_back({member, Verdict::Kind::cycle});
      member = links_.at(member).parent;
    } while (member != next);
  }
  return verdicts;
}

std::vector<Verdict> Joining::joins() {
  std::vector<Verdict> verdicts;
  for (const auto& [start, link] : links_) {
    const std::size_t first = verdicts.size();
    EntityId next = start;
    for (; !roots_.contains(next); next = links_.at(next).parent)
      verdicts.push_back({next, Verdict::Kind::joins});
    for (Verdict& verdict : std::span{verdicts}.subspan(first))
      verdict.root = roots_[verdict.child] = roots_.at(next);
  }
  return verdicts;
}

bool Joining::resolve(WorkerState& worker) {
  roots_.clear();
  worker.round.each_record(Section::roots, [&](ByteReader& in, WorkerIndex) {
    roots_.insert(decode<std::pair<EntityId, Position>>(in));
  });
  std::vector<Verdict> verdicts = refusals();
  const bool all_hold = verdicts.empty();
  if (all_hold) verdicts = joins();

  absl::flat_hash_map<const Site*, std::vector<Verdict>> by_site;
  for (const Verdict& verdict : verdicts)
    by_site[worker.post.directory.site_of(verdict.child)].push_back(verdict);
  worker.each_site_in_parallel([&](Site& site) {
    if (const auto own = by_site.find(&site); own != by_site.end()) apply_verdicts(site.data, own->second);
  });
  return all_hold;
}

}  // namespace shardless
