#include "gateway/interest/subscription_counts.hpp"

namespace shardless::gateway {
namespace {

void add_placeless(const ReplicationSchema& replication_schema, const CompiledInterest::Node& node,
                   std::vector<SubscriptionKey>& wants) {
  if (node.kind == NodeKind::everything) wants.push_back({SubscriptionKey::Kind::everything});
  if (node.kind == NodeKind::entity) wants.push_back({SubscriptionKey::Kind::entity, 0, node.value});
  if (node.kind == NodeKind::has) wants.push_back({SubscriptionKey::Kind::component, 0, node.component});
  if (node.kind == NodeKind::equals || node.kind == NodeKind::same)
    wants.push_back({SubscriptionKey::Kind::component, 0, replication_schema.components[node.component]});
}

}  // namespace

void SubscriptionCounts::add(const SubscriptionKey& want) {
  if (counts_[want]++ == 0) changes_.emplace_back(want, true);
}

void SubscriptionCounts::remove(const SubscriptionKey& want) {
  const auto entry = counts_.find(want);
  if (--entry->second != 0) return;
  counts_.erase(entry);
  changes_.emplace_back(want, false);
}

void SubscriptionCounts::rewind() {
  changes_.clear();
  for (const auto& [want, count] : counts_) changes_.emplace_back(want, true);
}

void SubscriptionCounts::withdraw(Share& share) {
  for (const SubscriptionKey& want : std::exchange(share.wants, {})) remove(want);
}

double SubscriptionCounts::add_tiles(const Position& centre, double radius,
                                     std::vector<SubscriptionKey>& wants) const {
  // The workers hear of a move a few ticks late.
  const double padding = std::max(radius / 4, replication_schema_->plan.world.reach / 2);
  const double padded = radius + padding;
  const unsigned level = std::max(protocol::width_of(static_cast<std::uint64_t>(padded)), 3U) - 2;
  replication_schema_->each_image(centre, padded, [&](DVec2 image) {
    const auto tile = [&](int axis, double shift) {
      const Box& bounds = replication_schema_->plan.domain.bounds();
      const bool wraps = replication_schema_->wrap_sides[axis] != 0;
      const double overhang = replication_schema_->plan.world.attachment_reach;
      return SubscriptionKey::tile_of(
          std::clamp(image[axis] + shift, (wraps ? bounds.min[axis] : -max_coordinate) - overhang,
                     (wraps ? bounds.max[axis] : max_coordinate) + overhang),
          level);
    };
    for (std::int64_t x = tile(0, -padded); x <= tile(0, padded); ++x) {
      for (std::int64_t y = tile(1, -padded); y <= tile(1, padded); ++y)
        wants.push_back(SubscriptionKey::tile(level, x, y));
    }
  });
  return padding;
}

void SubscriptionCounts::follow(const Viewer& viewer, Share& share) {
  const std::optional<Position>& origin = viewer.origin();
  if (share.version == viewer.version() && share.origin.has_value() == origin.has_value()) {
    const DVec3 move = origin ? replication_schema_->offset(*share.origin, *origin) : DVec3{};
    if (dot(move, move) <= share.slack * share.slack) return;
  }
  std::vector<SubscriptionKey> wants;
  std::optional<double> around;
  for (const CompiledInterest::Watch& watch : viewer.compiled_interest().watches) {
    for (const CompiledInterest::Cover& cover : watch.covers) {
      const CompiledInterest::Node& node = cover.node;
      const double radius = node.outer_radius() + (node.margin * (node.kind == NodeKind::box ? 2 : 1));
      if (node.is_shape() && node.is_relative) around = std::max(around, {radius + length(node.centre.xy())});
      if (node.is_shape() && !node.is_relative) add_tiles(node.centre, radius, wants);
      add_placeless(*replication_schema_, node, wants);
    }
  }
  for (const auto& [id, field] : viewer.references()) wants.push_back({SubscriptionKey::Kind::entity, 0, id});
  share.slack = around && origin ? add_tiles(*origin, *around, wants) / 2 : HUGE_VAL;
  share.version = viewer.version();
  share.origin = origin;
  if (wants == share.wants) return;
  for (const SubscriptionKey& want : wants) add(want);
  withdraw(share);
  share.wants = std::move(wants);
}

}  // namespace shardless::gateway
