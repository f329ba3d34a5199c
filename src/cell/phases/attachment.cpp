#include "cell/phases/attachment.hpp"

#include "cell/phases/commit.hpp"
#include "cell/spaces.hpp"

#include <fmt/format.h>

namespace shardless {
namespace {

template <class Component>
const Component* component_at(const CellData& cell, Location entity, TypeIndex component) {
  const Column* column = cell.store.table(entity.table).rows().find(component);
  return column != nullptr ? &column->as<Component>()[entity.row] : nullptr;
}

EntityId id_at(const CellData& cell, Location entity) {
  return cell.store.table(entity.table).rows().ids()[entity.row];
}

EntityId space_of(const CellData& cell, Location entity) {
  return space_at(spaces_of(cell.store.table(entity.table).rows()), entity.row);
}

/// An attached entity counts even without a position, since it is about to get one.
std::optional<Location> find_parent(const CellData& cell, EntityId parent) {
  const auto found = cell.store.find(parent);
  const bool fit =
      found && cell.store.table(found->table).components().has_any({position_component, attached_component});
  return fit ? found : std::nullopt;
}

void each_with(const CellData& cell, TypeIndex component, const auto& visit) {
  for (const auto& table : cell.store.tables()) {
    for (std::uint32_t row = 0; table->components().has(component) && row < table->size(); ++row)
      visit(Location{table->index(), row});
  }
}

void detach(Location child, std::vector<Change>& changes) {
  changes.push_back({child, 0, Change::Kind::remove, attached_component});
  changes.push_back({child, 1, Change::Kind::remove, anchor_component});
}

void orphan(const CellData& cell, Location child, std::vector<Change>& changes) {
  if (component_at<Attached>(cell, child, attached_component)->without_parent == WithoutParent::despawn) {
    changes.push_back({child, 0, Change::Kind::despawn});
  } else {
    detach(child, changes);
  }
}

bool needs_parent(const CellData& cell, Location child) {
  if (component_at<Attached>(cell, child, attached_component)->without_parent == WithoutParent::despawn)
    return true;
  ComponentSet detached = cell.store.table(child.table).components();
  detached.remove(attached_component);
  detached.remove(anchor_component);
  return !cell.plan().gets_position(detached);
}

UnresolvedLink link_at(const CellData& cell, Location child) {
  return {.child = id_at(cell, child),
          .parent = component_at<Attached>(cell, child, attached_component)->parent,
          .is_new = component_at<Anchor>(cell, child, anchor_component) == nullptr,
          .needs_parent = needs_parent(cell, child)};
}

/// Walks each chain of parents once, and places its entities from the top down.
class Placer {
 public:
  explicit Placer(CellData& cell) : cell_(cell), transforms_(cell.tables.size()) {
    for (const auto& table : cell.store.tables()) {
      if (table->components().has(attached_component)) transforms_[table->index()].resize(table->size());
    }
  }

  void run() {
    each_with(cell_, attached_component, [&](Location child) { place_chain(child); });
    apply_changes(cell_, changes_);
  }

 private:
  struct Transform {
    bool visited = false;
    /// Whether its chain ends at an entity of this cell that is attached to nothing.
    bool rooted = false;
    ChainRoot root{};
    Position position{};
    Orientation orientation{};
  };

  const Attached* link_of(Location entity) const {
    return component_at<Attached>(cell_, entity, attached_component);
  }

  void place_chain(Location start) {
    std::optional<Location> next = start;
    for (; next && link_of(*next) != nullptr && !transforms_[next->table][next->row].visited;
         next = find_parent(cell_, link_of(*next)->parent)) {
      transforms_[next->table][next->row].visited = true;
      chain_.push_back(*next);
    }
    Transform above;
    if (next && link_of(*next) != nullptr) {
      // On a cycle this is an entity of the same chain, which is not rooted.
      above = transforms_[next->table][next->row];
    } else if (next) {
      const Position& position = *component_at<Position>(cell_, *next, position_component);
      const auto* orientation = component_at<Orientation>(cell_, *next, orientation_component);
      above = {true,
               true,
               {position, space_of(cell_, *next)},
               position,
               orientation != nullptr ? *orientation : Orientation{}};
    }
    for (; !chain_.empty(); chain_.pop_back()) {
      const Location child = chain_.back();
      if (above.rooted) {
        above = transforms_[child.table][child.row] = place(child, above);
      } else {
        mark_unresolved(child);
      }
    }
  }

  Transform place(Location child, const Transform& parent) {
    const Attached& link = *link_of(child);
    Transform transform{true, true, parent.root, parent.position + parent.orientation.rotate(link.offset),
                        parent.orientation * link.turn};
    keep_within_reach(child, transform);
    keep_within_limit(child, transform);
    set(child, position_component, transform.position, positions_);
    set(child, anchor_component, Anchor{link.parent, transform.root.position}, anchors_);
    if (space_of(cell_, child) != transform.root.space)
      set(child, in_space_component, InSpace{transform.root.space}, spaces_);
    const auto* orientation = component_at<Orientation>(cell_, child, orientation_component);
    if (orientation != nullptr) overwrite(child, orientation_component, *orientation, transform.orientation);
    return transform;
  }

  /// Farther out it would miss neighbours on some layouts.
  void keep_within_reach(Location child, Transform& transform) {
    const double reach = cell_.plan().world.attachment_reach;
    bool is_reported = false;
    for (int axis = 0; axis < 3; ++axis) {
      const double offset = transform.position[axis] - transform.root.position[axis];
      if (std::abs(offset) <= reach) continue;
      transform.position[axis] =
          transform.root.position[axis] + (std::isnan(offset) ? 0 : std::copysign(reach, offset));
      // Rounding alone can put an entity that is meant to be at the reach just beyond it.
      if (std::abs(offset) <= (reach * (1 + 1e-5)) + 1e-6) continue;
      if (std::exchange(is_reported, true)) continue;
      cell_.report(child, {&cell_.plan().engine.attachment,
                           {},
                           std::isnan(offset)
                               ? "its offset, or an Orientation above it, is not a number"
                               : fmt::format("it is not within {} of the top of its chain along {}; raise "
                                             "WorldOptions::attachment_reach",
                                             reach, "xyz"[axis])});
    }
  }

  /// A saved world with such a position would not open.
  void keep_within_limit(Location child, Transform& transform) {
    const Domain& domain = cell_.plan().domain;
    if (domain.valid(transform.position)) return;
    cell_.report(child, {&cell_.plan().engine.attachment, {}, domain.problem(transform.position)});
    for (int axis = 0; axis < 3; ++axis)
      transform.position[axis] = std::clamp(transform.position[axis], -max_coordinate, max_coordinate);
  }

  /// Writes only what differs, so that what stands still stays unchanged.
  template <class Component>
  void overwrite(Location child, TypeIndex component, const Component& old, const Component& value) {
    using Image = std::array<std::byte, sizeof(Component)>;
    if (std::bit_cast<Image>(old) != std::bit_cast<Image>(value))
      cell_.store.table(child.table).write(component, child.row, child.row + 1).assign(child.row, &value);
  }

  template <class Component>
  void set(Location child, TypeIndex component, const Component& value, Column& added) {
    if (const auto* old = component_at<Component>(cell_, child, component))
      return overwrite(child, component, *old, value);
    changes_.push_back(
        {child, component, Change::Kind::add, component, &added, static_cast<std::uint32_t>(added.size())});
    added.append_copies(&value, 1);
  }

  void mark_unresolved(Location child) {
    if (!cell_.unresolved_links.emplace_back(link_at(cell_, child)).is_new)
      changes_.push_back({child, 0, Change::Kind::remove, anchor_component});
  }

  CellData& cell_;
  /// By table and row.
  std::vector<std::vector<Transform>> transforms_;
  std::vector<Location> chain_;
  std::vector<Change> changes_;
  Column positions_{detail::value_type<Position>};
  Column anchors_{detail::value_type<Anchor>};
  Column spaces_{detail::value_type<InSpace>};
};

}  // namespace

void add_further_orphans(std::vector<UnresolvedLink>& orphans, std::span<const UnresolvedLink> others) {
  if (std::ranges::none_of(orphans, &UnresolvedLink::needs_parent)) return;
  // Each parent's children form a list. Its links count from 1, so that 0 ends it.
  absl::flat_hash_map<std::uint64_t, std::size_t> first_child(others.size());
  std::vector<std::size_t> next_child;
  for (const UnresolvedLink& link : others)
    next_child.push_back(std::exchange(first_child[link.parent.value], next_child.size() + 1));
  for (std::size_t done = 0; done < orphans.size(); ++done) {
    const auto children = first_child.find(orphans[done].child.value);
    if (!orphans[done].needs_parent || children == first_child.end()) continue;
    for (std::size_t child = children->second; child != 0; child = next_child[child - 1])
      orphans.push_back(others[child - 1]);
  }
}

bool drop_broken_links(CellData& cell) {
  std::vector<Change> changes;
  std::vector<UnresolvedLink> orphans;
  std::vector<Location> held;
  each_with(cell, anchor_component, [&](Location child) {
    const auto* link = component_at<Attached>(cell, child, attached_component);
    if (link == nullptr || link->parent != component_at<Anchor>(cell, child, anchor_component)->parent) {
      changes.push_back({child, 0, Change::Kind::remove, anchor_component});
    } else if (find_parent(cell, link->parent)) {
      held.push_back(child);
    } else {
      orphans.push_back(link_at(cell, child));
    }
  });
  if (!orphans.empty()) {
    std::vector<UnresolvedLink> others;
    for (const Location child : held) others.push_back(link_at(cell, child));
    add_further_orphans(orphans, others);
  }
  for (const UnresolvedLink& link : orphans) orphan(cell, cell.store.find(link.child).value(), changes);
  apply_changes(cell, changes);
  return !changes.empty();
}

void place_attached(CellData& cell) { Placer{cell}.run(); }

std::optional<ChainRoot> root_of(const CellData& cell, EntityId entity) {
  const auto found = find_parent(cell, entity);
  if (!found) return std::nullopt;
  if (const auto* anchor = component_at<Anchor>(cell, *found, anchor_component))
    return ChainRoot{anchor->root, space_of(cell, *found)};
  if (component_at<Attached>(cell, *found, attached_component) != nullptr) return std::nullopt;
  return ChainRoot{*component_at<Position>(cell, *found, position_component), space_of(cell, *found)};
}

void apply_resolutions(CellData& cell, std::span<const LinkResolution> resolutions) {
  std::vector<Change> changes;
  Column anchors{detail::value_type<Anchor>};
  Column spaces{detail::value_type<InSpace>};
  for (const auto& [id, kind, root] : resolutions) {
    const Location child = cell.store.find(id).value();
    const Anchor anchor{component_at<Attached>(cell, child, attached_component)->parent, root.position};
    if (kind == LinkResolution::Kind::accepted) {
      changes.push_back({child, 0, Change::Kind::add, anchor_component, &anchors,
                         static_cast<std::uint32_t>(anchors.size())});
      anchors.append_copies(&anchor, 1);
      if (space_of(cell, child) == root.space) continue;
      changes.push_back({child, 1, Change::Kind::add, in_space_component, &spaces,
                         static_cast<std::uint32_t>(spaces.size())});
      const InSpace in_space{root.space};
      spaces.append_copies(&in_space, 1);
    } else if (kind == LinkResolution::Kind::no_parent) {
      orphan(cell, child, changes);
    } else {
      detach(child, changes);
      cell.report(child, {&cell.plan().engine.attachment,
                          {},
                          fmt::format("attaching it to {} was refused, since that makes a cycle",
                                      to_string(anchor.parent))});
    }
  }
  apply_changes(cell, changes);
}

}  // namespace shardless
