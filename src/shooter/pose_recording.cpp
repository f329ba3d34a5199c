// Keeps each target's `HitHistory`.

#include <shardless/core/error.hpp>
#include <shardless/gateway/serve.hpp>

#include "cell/systems/system_run.hpp"
#include "shooter/systems.hpp"

#include <fmt/format.h>

namespace shardless::shooter {
namespace {

std::optional<std::string> problem_with(const HitShape& shape, double max_size) {
  if (shape.kind > HitShape::Kind::capsule) {
    return fmt::format("its HitShape is of kind {}, which is no sphere, box or capsule",
                       static_cast<int>(shape.kind));
  }
  if (!(shape.half.x >= 0 && shape.half.y >= 0 && shape.half.z >= 0)) {
    return fmt::format("its HitShape has a half of {}, {}, {}; each must be a number from 0 up", shape.half.x,
                       shape.half.y, shape.half.z);
  }
  if (size_of(shape) <= max_size) return std::nullopt;
  return fmt::format(
      "its HitShape reaches {} from its position; it may be from 0 to HitscanOptions::max_size, which is {}",
      size_of(shape), max_size);
}

/// For one tick.
class PoseRecorder {
 public:
  PoseRecorder(const Hitscan& hitscan, const Geometry& geometry, std::uint64_t tick)
      : environment_(&Task::current().run.cell().environment),
        geometry_(&geometry),
        max_size_(hitscan.options().max_size),
        longest_step_(hitscan.options().max_speed / environment_->plan.world.tick_hz),
        remembered_(static_cast<std::uint64_t>(hitscan.max_lag()) + 1),
        ended_(tick - 1) {}

  void record(HitHistory& history, Pose pose, std::uint8_t teleports) const {
    const bool has_teleported = std::exchange(history.teleports, teleports) != teleports;
    const Pose* last = history.empty() ? nullptr : &history.latest.pose;
    if (last == nullptr || last->shape != pose.shape || history.bad_shape != 0)
      pose.shape = usable_shape(history, pose.shape);
    if (last != nullptr && *last == pose) return;
    const double step = last != nullptr ? geometry_->distance_between(last->position, pose.position) : 0;
    if (step > longest_step_) history.fast_until = ended_ + remembered_;
    history.add({ended_, pose, has_teleported || step > longest_glide()}, oldest(), *geometry_);
  }

  /// Whether a shot at where it was could fail to reach it.
  bool has_outrun_shots(const HitHistory& history) const {
    return ended_ < history.fast_until &&
           history.was_beyond(oldest(), ended_, max_size_, longest_step_, *geometry_);
  }

 private:
  std::uint64_t oldest() const { return ended_ - std::min(ended_, remembered_); }
  double longest_glide() const {
    const Plan& plan = environment_->plan;
    return plan.prediction.teleport_distance != 0 ? plan.prediction.teleport_distance : plan.world.reach;
  }

  /// The last good one stands in for a bad one, which is a fault just once. A fault takes back all that its
  /// tick has noted, so a world that outlives it throws in the tick after the one that finds the shape.
  HitShape usable_shape(HitHistory& history, const HitShape& shape) const {
    const std::optional<std::string> problem = problem_with(shape, max_size_);
    if (!problem) {
      history.bad_shape = 0;
      return shape;
    }
    if (!environment_->settings.survives_faults ||
        (history.bad_shape != 0 && history.bad_shape_tick == ended_))
      throw UsageError(*problem);
    const std::uint64_t hash = content_hash(encode(shape)) | 1U;
    if (std::exchange(history.bad_shape, hash) != hash) history.bad_shape_tick = ended_ + 1;
    return history.empty() ? HitShape{.groups = 0} : history.latest.pose.shape;
  }

  const Environment* environment_;
  const Geometry* geometry_;
  double max_size_;
  double longest_step_;
  std::uint64_t remembered_;
  std::uint64_t ended_;
};

/// Counts the teleports of all that an entity rides on, which are in its cell. It follows each link once.
class TeleportsAbove {
 public:
  TeleportsAbove(Query<const Anchor> riders, Query<const Teleports> teleporters)
      : riders_(riders), teleporters_(teleporters) {}

  std::uint8_t of(const Anchor& start) {
    std::optional<std::uint8_t> count = 0;
    for (const Anchor* anchor = &start; anchor != nullptr;) {
      const auto [entry, is_new] = by_parent_.try_emplace(anchor->parent.value);
      if (!is_new) {
        count = entry->second;
        break;
      }
      path_.push_back(anchor->parent);
      const auto rider = riders_.local(anchor->parent);
      anchor = rider ? &rider->get<Anchor>() : nullptr;
    }
    for (; !path_.empty(); path_.pop_back()) {
      if (const auto parent = teleporters_.local(path_.back()); parent && count)
        *count += parent->get<Teleports>().count;
      by_parent_[path_.back().value] = count;
    }
    return count.value_or(0);
  }

 private:
  Query<const Anchor> riders_;
  Query<const Teleports> teleporters_;
  /// None on a chain that an edit has closed.
  absl::flat_hash_map<std::uint64_t, std::optional<std::uint8_t>> by_parent_;
  std::vector<EntityId> path_;
};

void record_poses(Query<const Position, const HitShape, Optional<const Orientation>,
                        Optional<const Teleports>, Optional<const Anchor>, Optional<HitHistory>>
                      targets,
                  Query<With<HitHistory>, Without<HitShape>> former, Query<const Anchor> riders,
                  Query<const Teleports> teleporters, const Hitscan& hitscan, const Ballistics& ballistics,
                  const Time& time) {
  const PoseRecorder recorder{hitscan, ballistics.geometry, time.tick};
  TeleportsAbove teleports_above{riders, teleporters};
  HitHistory fresh;
  for (auto [target, position, shape, orientation, teleports, anchor, kept] : targets) {
    HitHistory& history = kept != nullptr ? *kept : fresh;
    history.enter(target.space());
    std::uint8_t count = teleports != nullptr ? teleports->count : 0;
    if (anchor != nullptr) count += teleports_above.of(*anchor);
    recorder.record(history, {position, orientation != nullptr ? *orientation : Orientation{}, shape}, count);
    if (recorder.has_outrun_shots(history)) target.send(background_worker, FastTarget{history});
    if (kept == nullptr) target.add(std::exchange(fresh, {}));
  }
  for (auto [entity] : former) entity.remove<HitHistory>();
}

}  // namespace

void add_pose_recording(Game& game) { game.system("record poses", record_poses); }

}  // namespace shardless::shooter
