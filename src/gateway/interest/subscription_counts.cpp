#include "gateway/interest/subscription_counts.hpp"

namespace shardless::gateway {
namespace {

void add_placeless(const ReplicationSchema& schema, const CompiledInterest::Node& node,
                   std::vector<SubscriptionKey>& keys) {
  if (node.kind == NodeKind::everything) keys.push_back({SubscriptionKey::Kind::everything});
  if (node.kind == NodeKind::entity) keys.push_back({SubscriptionKey::Kind::entity, 0, node.value});
  if (node.kind == NodeKind::has) keys.push_back({SubscriptionKey::Kind::component, 0, node.component});
  if (node.kind == NodeKind::equals || node.kind == NodeKind::same)
    keys.push_back({SubscriptionKey::Kind::component, 0, schema.components[node.component]});
}

}  // namespace

void SubscriptionCounts::note_change(const KeyInSpace& changed, bool is_subscribed) {
  const auto& [key, space] = changed;
  if (space) changes_.emplace_back(SubscriptionKey{SubscriptionKey::Kind::space, 0, space.value}, true);
  changes_.emplace_back(key, is_subscribed);
}

void SubscriptionCounts::add(const SubscriptionKey& key, EntityId space) {
  if (counts_[key_in(key, space)]++ == 0) note_change(key_in(key, space), true);
}

void SubscriptionCounts::remove(const SubscriptionKey& key, EntityId space) {
  const auto entry = counts_.find(key_in(key, space));
  if (--entry->second != 0) return;
  note_change(entry->first, false);
  counts_.erase(entry);
}

void SubscriptionCounts::rewind() {
  changes_.clear();
  for (const auto& [key, count] : counts_) note_change(key, true);
}

void SubscriptionCounts::withdraw(ClientKeys& client) {
  for (const SubscriptionKey& key : std::exchange(client.keys, {})) remove(key, client.space);
}

double SubscriptionCounts::add_tiles(const Position& centre, double radius,
                                     std::vector<SubscriptionKey>& keys) const {
  // The workers hear of a move a few ticks late.
  const double padding = std::max(radius / 4, schema_->plan.world.reach / 2);
  const double padded = radius + padding;
  const unsigned level = std::max(protocol::width_of(static_cast<std::uint64_t>(padded)), 3U) - 2;
  schema_->each_image(centre, padded, [&](DVec2 image) {
    const auto tile = [&](int axis, double shift) {
      const Box& bounds = schema_->plan.domain.bounds();
      const bool wraps = schema_->wrap_sides[axis] != 0;
      const double overhang = schema_->plan.world.attachment_reach;
      return SubscriptionKey::tile_of(
          std::clamp(image[axis] + shift, (wraps ? bounds.min[axis] : -max_coordinate) - overhang,
                     (wraps ? bounds.max[axis] : max_coordinate) + overhang),
          level);
    };
    for (std::int64_t x = tile(0, -padded); x <= tile(0, padded); ++x) {
      for (std::int64_t y = tile(1, -padded); y <= tile(1, padded); ++y)
        keys.push_back(SubscriptionKey::tile(level, x, y));
    }
  });
  return padding;
}

bool SubscriptionCounts::must_follow(const Viewer& viewer, const ClientKeys& client) const {
  const std::optional<Position>& origin = viewer.origin();
  if (client.version != viewer.version() || client.origin.has_value() != origin.has_value()) return true;
  const DVec3 move = origin ? schema_->offset(*client.origin, *origin) : DVec3{};
  return dot(move, move) > client.slack * client.slack;
}

void SubscriptionCounts::follow(const Viewer& viewer, ClientKeys& client) {
  const std::optional<Position>& origin = viewer.origin();
  std::vector<SubscriptionKey> keys;
  std::optional<double> around;
  for (const CompiledInterest::Watch& watch : viewer.interest().watches) {
    for (const CompiledInterest::Node& node : watch.sources) {
      const double radius = node.outer_radius() + (node.margin * (node.kind == NodeKind::box ? 2 : 1));
      if (node.is_shape() && node.is_relative) around = std::max(around, {radius + length(node.centre.xy())});
      if (node.is_shape() && !node.is_relative) add_tiles(node.centre, radius, keys);
      add_placeless(*schema_, node, keys);
    }
  }
  for (const auto& [id, field] : viewer.references()) keys.push_back({SubscriptionKey::Kind::entity, 0, id});
  // The gateway itself subscribes to those of the open world.
  if (viewer.space()) keys.push_back({SubscriptionKey::Kind::component, 0, schema_->always_component});
  client.slack = around && origin ? add_tiles(*origin, *around, keys) / 2 : HUGE_VAL;
  client.version = viewer.version();
  client.origin = origin;
  if (keys == client.keys && viewer.space() == client.space) return;
  for (const SubscriptionKey& key : keys) add(key, viewer.space());
  withdraw(client);
  client.keys = std::move(keys);
  client.space = viewer.space();
}

}  // namespace shardless::gateway
