// A shot takes three steps, each a message: a probe to all that were near its line, their grazes to the
// shooter, and a hit for the nearest. None of them depends on where cell borders run.

#include <shardless/core/error.hpp>
#include <shardless/gateway/serve.hpp>
#include <shardless/shooter/effects.hpp>

#include "shooter/hit_history.hpp"
#include "shooter/systems.hpp"

#include <fmt/core.h>

namespace shardless::shooter {
namespace {

struct Graze {
  static constexpr std::string_view shardless_name = "ShotGraze";

  std::uint64_t shot = 0;
  Hit hit{};

  static void describe(auto& field) {
    field("shot", &Graze::shot);
    field("hit", &Graze::hit);
  }
};

/// The asset of the systems in this file.
struct Ballistics {
  Geometry geometry;
};

void check_shape(const HitShape& shape, const Hitscan& hitscan) {
  const bool is_sound = shape.kind <= HitShape::Kind::capsule && min(shape.half, Vec3{}) == Vec3{};
  if (is_sound && size_of(shape) <= hitscan.options().max_size) return;
  throw UsageError(fmt::format(
      "its HitShape reaches {} from its position; it may be from 0 to HitscanOptions::max_size, which is {}",
      size_of(shape), hitscan.options().max_size));
}

void record_poses(Query<const Position, const HitShape, Optional<const Orientation>,
                        Optional<const Teleports>, Optional<HitHistory>>
                      targets,
                  Query<With<HitHistory>, Without<HitShape>> former, const Hitscan& hitscan,
                  const Ballistics& ballistics, const Time& time) {
  const std::uint64_t ended = time.tick - 1;
  const std::uint64_t oldest = ended - std::min(ended, static_cast<std::uint64_t>(hitscan.max_lag()) + 1);
  HitHistory fresh;
  for (auto [target, position, shape, orientation, teleports, kept] : targets) {
    HitHistory& history = kept != nullptr ? *kept : fresh;
    const Pose pose{position, orientation != nullptr ? *orientation : Orientation{}, shape};
    const std::uint8_t count = teleports != nullptr ? teleports->count : 0;
    const bool has_teleported = std::exchange(history.teleports, count) != count;
    const Pose* last = history.empty() ? nullptr : &history.latest.pose;
    if (last != nullptr && *last == pose) continue;
    if (last == nullptr || last->shape != shape) check_shape(shape, hitscan);
    const Position from = last != nullptr ? ballistics.geometry.beside(last->position, position) : position;
    const bool is_too_quick =
        distance(from.xyz(), position.xyz()) > 2 * hitscan.options().max_speed * time.step;
    history.add({ended, pose, has_teleported || is_too_quick}, oldest, ballistics.geometry);
    if (kept == nullptr) target.add(std::exchange(fresh, {}));
  }
  for (auto [entity] : former) entity.remove<HitHistory>();
}

void test_shots(Inbox<Probe, const HitHistory> probes, const Ballistics& ballistics) {
  const Geometry& geometry = ballistics.geometry;
  for (auto [probe, target, history] : probes) {
    const Shot& shot = probe->shot;
    const EntityId shooter = probe.sender().entity;
    if (shooter == target.id() || !history.is_passed_by(shot, geometry)) continue;
    const double back = std::ceil(shot.lag);
    if (back > static_cast<double>(probe.sent_tick())) continue;
    const auto pose =
        history.at(probe.sent_tick() - static_cast<std::uint64_t>(back), back - shot.lag, geometry);
    std::optional<Hit> hit = pose ? geometry.hit(shot, *pose) : std::nullopt;
    if (!hit) continue;
    hit->shooter = shooter;
    hit->target = target.id();
    hit->fired_tick = probe.sent_tick();
    target.send(shooter, Graze{probe->id, *hit});
  }
}

/// In order of shot.
std::map<std::uint64_t, Hit> nearest_hits(const auto& grazes) {
  std::map<std::uint64_t, Hit> nearest;
  for (const auto graze : grazes) {
    Hit& hit = nearest.try_emplace(graze->shot, graze->hit).first->second;
    if (is_nearer(graze->hit, hit)) hit = graze->hit;
  }
  return nearest;
}

void land_shots(Inbox<Graze, Optional<const Avatar>> grazes) {
  EntityId last;
  for (auto [graze, shooter, avatar] : grazes) {
    if (std::exchange(last, shooter.id()) == shooter.id()) continue;
    for (const auto& [shot, hit] : nearest_hits(grazes.of(shooter))) {
      shooter.send(hit.target, hit);
      if (avatar != nullptr)
        shooter.send(client_of(avatar->user), Effect<Hit>{hit.shooter, hit.fired_tick, hit});
    }
  }
}

/// A shooter that has gone meanwhile still hits.
void land_last_shots(Background worker, Mail<Unclaimed<Graze>> grazes) {
  for (const auto& [shot, hit] : nearest_hits(grazes)) worker.send(hit.target, hit);
}

void require_of_hitscan(std::string_view name, double value, double most) {
  if (!(value >= 0 && value <= most))
    throw UsageError(fmt::format("HitscanOptions::{} is {}; it must be from 0 to {}", name, value, most));
}

}  // namespace

Hitscan::Hitscan(const HitscanOptions& options, double tick_hz) : options_(options), tick_hz_(tick_hz) {
  require_of_hitscan("max_rewind_seconds", options.max_rewind_seconds, 2);
  require_of_hitscan("max_speed", options.max_speed, max_reach);
  require_of_hitscan("max_size", options.max_size, max_reach);
}

void Hitscan::shoot(const Entity& shooter, Shot shot) const {
  shot.lag = shot.lag > 0 ? std::min(shot.lag, static_cast<float>(max_lag())) : 0;
  const double radius = options_.max_size + (options_.max_speed * std::ceil(shot.lag) / tick_hz_);
  shooter.send(Ray{shot.from, shot.to, radius}, Probe{shooter.random().bits(), shot});
}

void add_hitscan(Game& game, const HitscanOptions& options) {
  detail::GameDefinition& definition = game.definition();
  const WorldOptions& world = definition.world;
  game.asset(
      Hitscan{options, world.tick_hz},
      content_hash(encode(std::array{options.max_rewind_seconds, options.max_speed, options.max_size})));
  game.asset(Ballistics{{world.dimensions, world.edges == Edges::wrap ? world.bounds : Box{}}}, 0);
  // Shots are bounded by the game's rate of fire, and none may be lost.
  constexpr MessageOptions unlimited{.inbox_limit = UINT32_MAX};
  game.message<Probe>(unlimited).message<Graze>(unlimited).message<Hit>(unlimited);
  // A world with no clients may have avatars all the same.
  definition.client_bound.push_back(&detail::value_type<Effect<Hit>>);
  definition.max_client_bound = ProtocolOptions{}.max_message;
  game.system("record poses", record_poses).system("test shots", test_shots).system("land shots", land_shots);
  game.background("land last shots", land_last_shots);
}

}  // namespace shardless::shooter
