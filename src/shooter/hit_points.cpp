#include <shardless/shooter/hit_points.hpp>

#include "shooter/systems.hpp"

namespace shardless::shooter {
namespace {

void queue_health_changes(Inbox<HealthChange, With<HitPoints>> messages, Inbox<Hit, With<HitPoints>> hits,
                          Events<HealthChange> queue) {
  for (auto [change, entity] : messages) queue.push(entity, *change);
  for (auto [hit, entity] : hits) queue.push(entity, {-std::max(hit->damage, -INT32_MAX), hit->shooter});
}

void apply_health_changes(Drain<HealthChange, HitPoints> queue) {
  for (auto [change, entity, points] : queue) {
    if (points.value <= 0) continue;
    const std::int64_t changed = std::int64_t{points.value} + change.amount;
    points.value =
        static_cast<std::int32_t>(std::clamp<std::int64_t>(changed, 0, std::max(points.max, points.value)));
    if (points.value == 0) entity.send(entity.id(), Died{change.by});
  }
}

}  // namespace

void add_hit_points(Game& game) {
  game.message<HealthChange>().message<Died>({.needs_reader = false});
  game.system("queue health changes", queue_health_changes)
      .system("apply health changes", apply_health_changes);
  // It must wait for all that push, and they may read HitPoints.
  game.definition().systems.back().is_last = true;
}

}  // namespace shardless::shooter
