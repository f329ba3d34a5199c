#pragma once

#include "workload.hpp"

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <mutex>

namespace crowd {

/// Holds what clients decode against what the server had in that tick. Threads may use it at the same time.
class Referee {
 public:
  explicit Referee(double side) : side_(side) {}

  /// After each tick, before it is sent.
  void record(const World& world) {
    std::vector<Pose> poses;
    const std::scoped_lock lock{mutex_};
    world.each<const Position, const Heading>(
        [&](EntityId id, const Position& position, const Heading& heading) {
          const std::size_t index = indices_.try_emplace(id, indices_.size()).first->second;
          poses.resize(indices_.size());
          poses[index] = {position, heading.radians};
        });
    ticks_.push_back(std::move(poses));
    last_tick_ = world.tick();
    if (ticks_.size() > kept_ticks) ticks_.pop_front();
  }

  void watch(Client& client) {
    client.on_enter([this](const RemoteEntity& entity) { check(entity); });
    client.on_change([this](const RemoteEntity& entity) { check(entity); });
  }

  /// Whatever is well within the client's interest must be there and recent, and nothing far beyond it.
  void check_view(const Client& client) {
    // Two players part by 20 m between two of the slowest updates, and one of those may be lost.
    constexpr double slack = 25;
    constexpr std::uint64_t oldest = 90;
    const std::scoped_lock lock{mutex_};
    const std::vector<Pose>* poses = poses_at(client.tick());
    if (poses == nullptr || !client.avatar()) return count(false);
    for (const auto& [id, index] : indices_) {
      const DVec2 offset =
          (*poses)[index].position.xy() - (*poses)[indices_.at(client.avatar())].position.xy();
      const double distance = std::hypot(std::remainder(offset.x, side_), std::remainder(offset.y, side_));
      const auto entity = client.find(id);
      count(entity ? distance < outer_radius + slack && entity->tick() + oldest > client.tick()
                   : distance > outer_radius - slack);
    }
  }

  std::uint64_t checked = 0;
  std::uint64_t mismatches = 0;

 private:
  static constexpr std::size_t kept_ticks = 300;

  struct Pose {
    Position position;
    float heading = 0;
  };

  const std::vector<Pose>* poses_at(std::uint64_t tick) const {
    return last_tick_ - tick < ticks_.size() ? &ticks_[ticks_.size() - 1 - (last_tick_ - tick)] : nullptr;
  }

  void count(bool is_right) {
    ++checked;
    mismatches += is_right ? 0 : 1;
  }

  void check(const RemoteEntity& entity) {
    const Position position = entity.get<Position>().value();
    const float heading = entity.get<Heading>().value().radians;
    const std::scoped_lock lock{mutex_};
    const std::vector<Pose>* poses = poses_at(entity.tick());
    if (poses == nullptr) return count(false);
    const Pose& pose = poses->at(indices_.at(entity.id()));
    count(std::abs(position.x - pose.position.x) < 0.00501 &&
          std::abs(position.y - pose.position.y) < 0.00501 &&
          std::abs(std::remainder(heading - pose.heading, full_turn)) < full_turn / 511);
  }

  double side_;
  std::mutex mutex_;
  absl::flat_hash_map<EntityId, std::size_t, std::hash<EntityId>> indices_;
  std::deque<std::vector<Pose>> ticks_;
  std::uint64_t last_tick_ = 0;
};

}  // namespace crowd
