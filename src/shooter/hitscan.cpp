// A shot takes three steps, each a message: a query to all that are near its line, their contacts to the
// background worker, and a hit for the nearest. A target that has left the line too far behind gets no query,
// so the background worker tests its history in the second step. None of this depends on cell borders.

#include <shardless/core/error.hpp>
#include <shardless/gateway/serve.hpp>
#include <shardless/shooter/effects.hpp>

#include "cell/systems/system_run.hpp"
#include "shooter/systems.hpp"

#include <fmt/format.h>

namespace shardless::shooter {
namespace {

struct ShotContact {
  static constexpr std::string_view shardless_name = "ShotGraze";

  std::uint64_t shot = 0;
  Hit hit{};

  static void describe(auto& field) {
    field("shot", &ShotContact::shot);
    field("hit", &ShotContact::hit);
  }
};

/// Tells the shooter, who alone knows its user.
struct ShotImpact {
  static constexpr std::string_view shardless_name = "shardless.ShotLanding";

  Hit hit{};

  static void describe(auto& field) { field("hit", &ShotImpact::hit); }
};

std::optional<ShotContact> contact_of(const Message<ShotQuery>& query, EntityId target,
                                      const HitHistory& history, const Geometry& geometry) {
  const Shot& shot = query->shot;
  const EntityId shooter = query.sender().entity;
  if (shooter == target || query->space != history.space || !history.is_passed_by(shot, geometry))
    return std::nullopt;
  const double back = std::ceil(shot.lag);
  if (!(back >= 0 && back <= static_cast<double>(query.sent_tick()))) return std::nullopt;
  const auto pose =
      history.at(query.sent_tick() - static_cast<std::uint64_t>(back), back - shot.lag, geometry);
  std::optional<Hit> hit = pose ? geometry.hit(shot, *pose) : std::nullopt;
  if (!hit) return std::nullopt;
  hit->shooter = shooter;
  hit->target = target;
  hit->fired_tick = query.sent_tick();
  return ShotContact{query->id, *hit};
}

void test_shots(Inbox<ShotQuery, const HitHistory> queries, const Ballistics& ballistics) {
  for (auto [query, target, history] : queries) {
    if (const auto contact = contact_of(query, target.id(), history, ballistics.geometry))
      target.send(background_worker, *contact);
  }
}

/// Worlds of release 0.1 hold contacts that are on their way to the shooter, and so come as `unclaimed`.
void land_shots(Background worker, Mail<ShotContact> contacts, Mail<Unclaimed<ShotContact>> unclaimed,
                Mail<ShotQuery> queries, Mail<FastTarget> fast_targets, const Ballistics& ballistics) {
  std::map<std::uint64_t, Hit> nearest;
  const auto note = [&](const ShotContact& contact) {
    Hit& hit = nearest.try_emplace(contact.shot, contact.hit).first->second;
    if (is_nearer(contact.hit, hit)) hit = contact.hit;
  };
  for (const auto contact : contacts) note(*contact);
  for (const auto contact : unclaimed) note(*contact);
  for (const auto target : fast_targets) {
    for (const auto query : queries) {
      if (const auto contact =
              contact_of(query, target.sender().entity, target->history, ballistics.geometry))
        note(*contact);
    }
  }
  for (const auto& [shot, hit] : nearest) {
    worker.send(hit.target, hit);
    if (hit.shooter) worker.send(hit.shooter, ShotImpact{hit});
  }
}

void confirm_hits(Inbox<ShotImpact, Optional<const Avatar>> impacts) {
  for (auto [impact, shooter, avatar] : impacts) {
    const Hit& hit = impact->hit;
    if (avatar != nullptr)
      shooter.send(client_of(avatar->user), Effect<Hit>{hit.shooter, hit.fired_tick, hit});
  }
}

/// All within `radius` of the shot's line, and maybe more.
Destination destination_of(const Shot& shot, double radius) {
  const Domain& domain = Task::current().run.cell().plan().domain;
  const DVec3 path = shot.to.xyz() - shot.from.xyz();
  bool is_too_wide = false;
  bool is_too_long = false;
  for (int axis = 0; axis < domain.dimensions(); ++axis) {
    if (!domain.wraps(axis)) continue;
    const double side = domain.bounds().max[axis] - domain.bounds().min[axis];
    is_too_wide = is_too_wide || std::abs(path[axis]) + radius > side;
    is_too_long = is_too_long || std::abs(path[axis]) > side;
  }
  // A ray that would meet itself round a wrapping world is refused, which is right only if the shot does.
  if (is_too_wide && !is_too_long) return Sphere{shot.from + (path / 2.0), (length(path) / 2) + radius};
  return Ray{shot.from, shot.to, radius};
}

void require_of_hitscan(std::string_view name, double value, double most) {
  if (!(value >= 0 && value <= most))
    throw UsageError(fmt::format("HitscanOptions::{} is {}; it must be from 0 to {}", name, value, most));
}

}  // namespace

Hitscan::Hitscan(const HitscanOptions& options, double tick_hz) : options_(options), tick_hz_(tick_hz) {
  require_of_hitscan("max_rewind_seconds", options.max_rewind_seconds, longest_rewind_seconds);
  require_of_hitscan("max_speed", options.max_speed, max_reach);
  require_of_hitscan("max_size", options.max_size, max_reach);
}

void Hitscan::shoot(const Entity& shooter, Shot shot) const {
  shot.lag = shot.lag > 0 ? std::min(shot.lag, static_cast<float>(max_lag())) : 0;
  const double radius = options_.max_size + (options_.max_speed * std::ceil(shot.lag) / tick_hz_);
  const ShotQuery query{shooter.random().bits(), shot, shooter.space()};
  shooter.send(destination_of(shot, radius), query);
  // It arrives with the contacts, and with the histories of fast targets.
  shooter.send_after(2, background_worker, query);
}

void add_hitscan(Game& game, const HitscanOptions& options) {
  detail::GameDefinition& definition = game.definition();
  const WorldOptions& world = definition.world;
  game.asset(
      Hitscan{options, world.tick_hz},
      content_hash(encode(std::array{options.max_rewind_seconds, options.max_speed, options.max_size})));
  game.asset(Ballistics{{world.dimensions, world.edges == Edges::wrap ? world.bounds : Box{}}}, 0);
  // A shot may meet nothing, or a wall that reads no hits, and its shooter may have gone.
  constexpr MessageOptions optional{.needs_reader = false};
  game.message<ShotQuery>(optional).message<Hit>(optional).message<ShotImpact>(optional);
  // A world with no clients may have avatars all the same.
  definition.client_bound.push_back(&detail::value_type<Effect<Hit>>);
  definition.max_client_bound = ProtocolOptions{}.max_message;
  add_pose_recording(game);
  game.system("test shots", test_shots).system("confirm hits", confirm_hits);
  game.background("land shots", land_shots);
}

}  // namespace shardless::shooter
